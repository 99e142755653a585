#include "libutil++/symbols/kallsyms_table.h"

namespace op {
namespace {

constexpr size_t symbols_in_a_block = 48;
/// Some kernels have one of these before every function, followed by the function's name: its stem.
constexpr std::string_view preambles[] = {"", "__cfi_", "__pfx_"};

/// Reads a block. A symbol is the step in its address; a number that holds its preamble in two bits and,
/// above them, how much of its stem it shares with the one before; and the rest of the stem.
struct packed_symbols {
    byte_reader in;
    u64 address;
    u64 code = 0;
    std::string_view rest;
    std::string stem;

    bool next()
    {
        if (in.done())
            return false;
        address += in.varint();
        code = in.varint();
        rest = in.take(in.varint());
        return true;
    }
    bool next_with_stem()
    {
        if (!next())
            return false;
        stem.erase(static_cast<size_t>(code >> 2)).append(rest);
        return true;
    }
    std::string name() const { return std::string(preambles[code & 3]).append(stem); }
};

/// Lower is better; of equals, the last one listed wins.
auto kallsyms_rank(std::string_view name)
{
    const bool generic = name == "init_module" || name == "cleanup_module";
    return std::tuple(is_section_edge(name), generic, name.find_first_not_of('_'));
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
    if (is_mapping_symbol(line.name) || line.name.starts_with(".L") || line.type == 'a' || line.type == 'A')
        return;
    // Data matters only as the end of the code before it, so of a rising run of data the first is enough.
    const bool code = line.type == 't' || line.type == 'T' || line.type == 'w' || line.type == 'W';
    const bool was_code = std::exchange(after_code_, code);
    if (!code && !was_code && line.owner.empty() && !blocks_.empty() && last_address_ <= line.address)
        return;
    append(line.address, code && !ends_kernel_code(line.name) ? line.name : "");
}

void kallsyms_table::append(u64 address, std::string_view name)
{
    is_sorted_ = is_sorted_ && address >= last_address_;
    if (blocks_.empty() || (in_open_block_ >= symbols_in_a_block && address != last_address_)) {
        close_block();
        blocks_.push_back({last_address_ = address});
    }
    const size_t preamble = name.starts_with(preambles[1]) ? 1 : name.starts_with(preambles[2]) ? 2 : 0;
    const std::string_view stem = name.substr(preambles[preamble].size());
    const auto shared =
        stem == last_stem_
            ? stem.size()
            : static_cast<size_t>(
                  std::mismatch(stem.begin(), stem.end(), last_stem_.begin(), last_stem_.end()).first -
                  stem.begin());
    open_block_.varint(address - std::exchange(last_address_, address))
        .varint(u64{shared} << 2 | preamble)
        .string(stem.substr(shared));
    if (shared != stem.size() || shared != last_stem_.size())
        last_stem_ = stem;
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
    std::vector<std::pair<u64, std::string>> all;
    for (const block& b : blocks_)
        for (packed_symbols s{byte_reader(b.bytes), b.first}; s.next_with_stem();)
            all.emplace_back(s.address, s.name());
    std::stable_sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.first < b.first; });
    *this = {};
    for (const auto& [address, name] : all)
        append(address, name);
    close_block();
}

std::optional<symbol> kallsyms_table::find(u64 address, u64 floor, u64 limit) const
{
    const auto after =
        std::partition_point(blocks_.begin(), blocks_.end(), [&](auto& b) { return b.first <= address; });
    if (after == blocks_.begin())
        return std::nullopt;
    const packed_symbols from_start{byte_reader((after - 1)->bytes), (after - 1)->first};
    u64 start = 0, end = after == blocks_.end() ? limit : std::min(limit, after->first);
    for (packed_symbols s = from_start; s.next(); start = s.address) {
        if (s.address > address) {
            end = std::min(end, s.address);
            break;
        }
    }
    if (start < floor || address >= end || end == UINT64_MAX)
        return std::nullopt;
    strings names;
    for (packed_symbols s = from_start; s.next_with_stem() && s.address <= start;)
        if (std::string name = s.address == start ? s.name() : ""; !name.empty())
            names.push_back(std::move(name));
    if (names.empty())
        return std::nullopt;
    std::reverse(names.begin(), names.end());
    std::stable_sort(names.begin(), names.end(),
                     [](auto& a, auto& b) { return kallsyms_rank(a) < kallsyms_rank(b); });
    return symbol{link_address(start), end - start, names[0], {names.begin() + 1, names.end()}};
}

} // namespace op
