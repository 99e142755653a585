#include "libutil++/symbols/kallsyms_table.h"

namespace op {
namespace {

constexpr size_t symbols_in_a_block = 48;

/// A kernel built with CFI or function padding has a symbol such as __pfx_foo before every function foo. So a
/// name is stored as the number of its prefix in this list, and the stem that follows the prefix.
constexpr std::string_view name_prefixes[] = {"", "__cfi_", "__pfx_"};
constexpr unsigned prefix_number_bits = 2;

size_t prefix_number_of(std::string_view name)
{
    for (size_t number = 1; number < std::size(name_prefixes); ++number)
        if (name.starts_with(name_prefixes[number]))
            return number;
    return 0;
}

size_t common_start_length(std::string_view left, std::string_view right)
{
    if (left == right) // the usual case after a prefixed symbol, and memcmp() is faster
        return left.size();
    return static_cast<size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
}

/// Steps through the symbols of a block. Each is stored as:
/// - a varint: its address minus the previous symbol's;
/// - a varint: how many leading bytes its stem shares with the previous stem, shifted left, and its prefix
///   number in the low bits;
/// - a string: the rest of its stem.
class kallsyms_block_reader {
public:
    kallsyms_block_reader(std::string_view bytes, u64 first_address) : in_(bytes), address_(first_address) {}

    /// Moves to the next symbol; false at the end. After this, name() is not valid for the rest of the block.
    bool next_address()
    {
        if (in_.done())
            return false;
        address_ += in_.varint();
        shared_and_prefix_ = in_.varint();
        rest_of_stem_ = in_.take(in_.varint());
        return true;
    }
    /// The same, but slower, and keeps name() valid.
    bool next_symbol()
    {
        if (!next_address())
            return false;
        stem_.erase(static_cast<size_t>(shared_and_prefix_ >> prefix_number_bits));
        stem_.append(rest_of_stem_);
        return true;
    }
    u64 address() const { return address_; }
    std::string_view prefix() const { return name_prefixes[shared_and_prefix_ % (1U << prefix_number_bits)]; }
    std::string_view stem() const { return stem_; }
    std::string name() const { return std::string(prefix()).append(stem_); }

private:
    byte_reader in_;
    u64 address_;
    u64 shared_and_prefix_ = 0;
    std::string_view rest_of_stem_;
    std::string stem_;
};

/// Lower is better.
auto kallsyms_rank(std::string_view name)
{
    const bool is_module_entry_point = name == "init_module" || name == "cleanup_module";
    const size_t leading_underscores = name.find_first_not_of('_');
    return std::tuple(is_section_edge(name), is_module_entry_point, leading_underscores);
}

/// The names at one address, the best first. Of equally good ones, the last one listed comes first.
strings ranked_names_at(kallsyms_block_reader symbols, u64 address)
{
    strings names;
    while (symbols.next_symbol()) {
        if (symbols.address() > address)
            break;
        if (symbols.address() < address)
            continue;
        std::string name = symbols.name();
        if (!name.empty())
            names.push_back(std::move(name));
    }
    std::ranges::reverse(names);
    std::stable_sort(names.begin(), names.end(), [](const std::string& left, const std::string& right) {
        return kallsyms_rank(left) < kallsyms_rank(right);
    });
    return names;
}

} // namespace

bool is_section_edge(std::string_view name)
{
    return name == "_text" || name == "_stext" || name == "_sinittext" || name.ends_with("text_start") ||
           name.ends_with("text_end") || name.ends_with("text_begin") || name.starts_with("__start_") ||
           name.starts_with("__stop_") || name == "__init_begin";
}

bool ends_kernel_code(std::string_view name)
{
    return name == "_etext" || name == "_einittext";
}

void kallsyms_table::add(const kallsyms_line& line)
{
    // The type letters are those of nm.
    const bool is_absolute = line.type == 'a' || line.type == 'A';
    const bool is_local_label = line.name.starts_with(".L");
    if (is_absolute || is_local_label || is_mapping_symbol(line.name))
        return;
    const bool is_code = line.type == 't' || line.type == 'T' || line.type == 'w' || line.type == 'W';
    const bool follows_code = std::exchange(after_code_, is_code);

    // A data symbol matters only as the end of the code before it. The kernel's own symbols are listed by
    // address, so the first of a run of data symbols is enough there.
    const bool continues_data_run =
        !is_code && !follows_code && !blocks_.empty() && last_address_ <= line.address;
    if (continues_data_run && line.owner.empty())
        return;
    const bool starts_function = is_code && !ends_kernel_code(line.name);
    append(line.address, starts_function ? line.name : "");
}

void kallsyms_table::append(u64 address, std::string_view name)
{
    if (address < last_address_)
        is_sorted_ = false;
    const bool block_can_end = in_open_block_ >= symbols_in_a_block && address != last_address_;
    if (blocks_.empty() || block_can_end) {
        close_block();
        blocks_.push_back({.first = address});
        last_address_ = address;
    }
    const size_t prefix_number = prefix_number_of(name);
    const std::string_view stem = name.substr(name_prefixes[prefix_number].size());
    const size_t shared = common_start_length(stem, last_stem_);
    open_block_.varint(address - last_address_);
    open_block_.varint(u64{shared} << prefix_number_bits | prefix_number);
    open_block_.string(stem.substr(shared));

    const bool is_same_stem = shared == stem.size() && shared == last_stem_.size();
    if (!is_same_stem)
        last_stem_ = stem;
    last_address_ = address;
    ++in_open_block_;
}

void kallsyms_table::close_block()
{
    if (!blocks_.empty())
        blocks_.back().bytes = open_block_.data;
    open_block_.data.clear();
    last_stem_.clear();
    in_open_block_ = 0;
}

void kallsyms_table::finish()
{
    close_block();
    open_block_.data.shrink_to_fit();
    if (is_sorted_)
        return;
    std::vector<std::pair<u64, std::string>> unpacked;
    for (const block& packed : blocks_) {
        kallsyms_block_reader symbols(packed.bytes, packed.first);
        while (symbols.next_symbol())
            unpacked.emplace_back(symbols.address(), symbols.name());
    }
    std::stable_sort(unpacked.begin(), unpacked.end(),
                     [](const auto& left, const auto& right) { return left.first < right.first; });
    *this = {};
    for (const auto& [address, name] : unpacked)
        append(address, name);
    close_block();
}

void kallsyms_table::save(byte_writer& out) const
{
    out.varint(last_address_).varint(blocks_.size());
    for (const block& one : blocks_)
        out.varint(one.first).string(one.bytes);
}

kallsyms_table kallsyms_table::load(byte_reader& in)
{
    kallsyms_table table;
    table.last_address_ = in.varint();
    table.blocks_.resize(in.count());
    for (block& one : table.blocks_)
        one = {in.varint(), in.string()};
    return table;
}

std::optional<symbol> kallsyms_table::find(u64 address, u64 floor, u64 limit) const
{
    const auto next_block = std::ranges::upper_bound(blocks_, address, {}, &block::first);
    if (next_block == blocks_.begin())
        return std::nullopt;
    const block& holder = *std::prev(next_block);

    u64 start = 0;
    u64 end = next_block == blocks_.end() ? limit : std::min(limit, next_block->first);
    kallsyms_block_reader symbols(holder.bytes, holder.first);
    while (symbols.next_address()) {
        if (symbols.address() > address) {
            end = std::min(end, symbols.address());
            break;
        }
        start = symbols.address();
    }
    const bool has_known_end = end != UINT64_MAX;
    if (start < floor || address >= end || !has_known_end)
        return std::nullopt;

    const strings names = ranked_names_at({holder.bytes, holder.first}, start);
    if (names.empty())
        return std::nullopt;
    return symbol{.start = link_address(start),
                  .size = end - start,
                  .name = names.front(),
                  .aliases = {names.begin() + 1, names.end()}};
}

void kallsyms_table::for_each_function_in(size_t block_number,
                                          const std::function<void(u64, std::string_view)>& visit) const
{
    kallsyms_block_reader symbols(blocks_[block_number].bytes, blocks_[block_number].first);
    while (symbols.next_symbol()) {
        const bool is_function = symbols.prefix().empty() && !symbols.stem().empty();
        if (is_function)
            visit(symbols.address(), symbols.stem());
    }
}

void kallsyms_table::add_starts_in(size_t block_number, std::string_view name, std::vector<u64>& starts) const
{
    for_each_function_in(block_number, [&](u64 start, std::string_view found) {
        if (found == name && (starts.empty() || starts.back() != start))
            starts.push_back(start);
    });
}

std::vector<u64> kallsyms_table::starts_of(std::string_view name) const
{
    std::vector<u64> starts;
    for (size_t number = 0; number < blocks_.size(); ++number)
        add_starts_in(number, name, starts);
    return starts;
}

} // namespace op
