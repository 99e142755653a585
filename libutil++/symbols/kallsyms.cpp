#include "libutil++/symbols/kallsyms.h"

#include "libutil++/error.h"
#include "libutil++/os/file.h"
#include "libutil++/zstd.h"

#include <algorithm>

namespace op {
namespace {

constexpr u32 names_per_block = 512;
constexpr u32 most_kallsyms_lines = 4'000'000;

bool is_code_type(char type)
{
    return type == 't' || type == 'T' || type == 'w' || type == 'W';
}

/// Names that the linker script gives to the edges of sections.
bool is_edge(std::string_view name)
{
    return name == "_text" || name == "_stext" || name == "_sinittext" || name.ends_with("text_start") ||
           name.ends_with("text_end") || name.ends_with("text_begin") || name.starts_with("__start_") ||
           name.starts_with("__stop_") || name == "__init_begin";
}

bool ends_code(std::string_view name)
{
    return name == "_etext" || name == "_einittext";
}

/// Lower is better; of equals, the last one listed wins. `typed` is the type letter and the name.
auto kallsyms_rank(const std::string& typed)
{
    const std::string_view name = std::string_view(typed).substr(1);
    const bool generic = name == "init_module" || name == "cleanup_module";
    return std::tuple(is_edge(name), generic, name.find_first_not_of('_'));
}

} // namespace

std::optional<kallsyms_line> parse_kallsyms_line(std::string_view line)
{
    // As the kernel writes a line of its own, it can be cut at its two spaces without a look at each
    // character.
    const size_t gap = line.find(' ');
    if (gap != std::string_view::npos && line.size() > gap + 3 && line[gap + 1] > ' ' &&
        line[gap + 2] == ' ' && line.back() > ' ' && line.find(' ', gap + 3) == std::string_view::npos &&
        line.find('\t') == std::string_view::npos)
        if (const auto plain = parse_number(line.substr(0, gap), 16))
            return kallsyms_line{*plain, line[gap + 1], line.substr(gap + 3)};
    const auto address = parse_number(take_word(line), 16);
    const std::string_view type = take_word(line);
    const std::string_view name = take_word(line);
    std::string_view owner = trim(line);
    if (!address || type.size() != 1 || name.empty())
        return std::nullopt;
    if (!owner.empty()) {
        if (owner.size() < 3 || owner.front() != '[' || owner.back() != ']')
            return std::nullopt;
        owner = owner.substr(1, owner.size() - 2);
    }
    return kallsyms_line{*address, type[0], name, owner};
}

void kallsyms_table::add(const kallsyms_line& line)
{
    if (is_mapping_symbol(line.name) || line.name.starts_with(".L") || line.type == 'a' || line.type == 'A')
        return;
    // Data matters only as the end of the code before it, so of a rising run of data the first is enough.
    const bool code = is_code_type(line.type);
    const bool was_code = std::exchange(after_code_, code);
    if (!code && !was_code && line.owner.empty() && !entries_.empty() &&
        entries_.back().address <= line.address)
        return;
    entries_.push_back({line.address, static_cast<u32>(entries_.size())});
    open_block_.append(1, code && !ends_code(line.name) ? line.type : '-')
        .append(code ? line.name : "")
        .append(1, '\n');
    if (entries_.size() % names_per_block == 0)
        close_block();
}

void kallsyms_table::close_block()
{
    blocks_.push_back({zstd_compress(open_block_, -1), open_block_.size()});
    open_block_.clear();
}

void kallsyms_table::finish()
{
    close_block();
    open_block_.shrink_to_fit();
    const auto by_address = [](const entry& a, const entry& b) { return a.address < b.address; };
    if (!std::is_sorted(entries_.begin(), entries_.end(), by_address))
        std::stable_sort(entries_.begin(), entries_.end(), by_address);
}

std::string_view kallsyms_table::typed_name(u32 number) const
{
    if (expanded_block_ != number / names_per_block) {
        expanded_block_ = number / names_per_block;
        expanded_ = zstd_expand(blocks_[expanded_block_].frame, blocks_[expanded_block_].size);
        starts_.assign(1, 0);
        for (size_t at = 0; (at = expanded_.find('\n', at)) != std::string::npos;)
            starts_.push_back(static_cast<u32>(++at));
    }
    const u32 at = number % names_per_block;
    return std::string_view(expanded_).substr(starts_[at], starts_[at + 1] - starts_[at] - 1);
}

std::optional<symbol> kallsyms_table::find(u64 address, u64 floor, u64 limit) const
{
    auto at = std::partition_point(entries_.begin(), entries_.end(),
                                   [&](const entry& e) { return e.address <= address; });
    const u64 end = at == entries_.end() ? limit : std::min(limit, u64{at->address});
    if (at == entries_.begin() || (at - 1)->address < floor || address >= end || end == UINT64_MAX)
        return std::nullopt;
    const u64 start = (at - 1)->address;
    strings typed;
    for (; at != entries_.begin() && (at - 1)->address == start; --at)
        if (const std::string_view name = typed_name((at - 1)->number); name[0] != '-')
            typed.emplace_back(name);
    if (typed.empty())
        return std::nullopt;
    std::stable_sort(typed.begin(), typed.end(),
                     [](auto& a, auto& b) { return kallsyms_rank(a) < kallsyms_rank(b); });
    symbol found{link_address(start), end - start, typed[0].substr(1)};
    for (size_t i = 1; i < typed.size(); ++i)
        found.aliases.push_back(typed[i].substr(1));
    return found;
}

u64 kallsyms::landmark(std::string_view name) const
{
    const auto found = landmarks.find(name);
    return found == landmarks.end() ? 0 : found->second;
}

kallsyms read_kallsyms(int fd, std::string_view name)
{
    kallsyms result;
    u32 number = 0;
    read_lines(fd, name, [&](std::string_view text) {
        const size_t length = text.size() + 1;
        if (++number > most_kallsyms_lines)
            fail("{} has more than the limit of {} lines", name, most_kallsyms_lines);
        if (number == 1 && text.starts_with("\xef\xbb\xbf"))
            text.remove_prefix(3);
        if (trim(text).empty())
            return;
        const auto line = parse_kallsyms_line(text);
        if (!line)
            fail("{}: line {} is malformed; expected 'ADDRESS TYPE NAME [MODULE]', as in /proc/kallsyms",
                 name, number);
        if (line->owner.empty() && result.tagged.empty())
            result.kernel_bytes += length;
        if (line->address == 0)
            return;
        result.hidden = false;
        if (!line->owner.empty()) {
            auto table = result.tagged.find(line->owner);
            if (table == result.tagged.end())
                table = result.tagged.emplace(line->owner, kallsyms_table()).first;
            table->second.add(*line);
            return;
        }
        if (line->name[0] == '_' && (is_edge(line->name) || ends_code(line->name)) &&
            line->name.find("text") != std::string_view::npos)
            result.landmarks.emplace(line->name, line->address);
        result.kernel.add(*line);
    });
    result.kernel.finish();
    for (auto& [owner, table] : result.tagged)
        table.finish();
    return result;
}

} // namespace op
