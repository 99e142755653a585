#include "libpp/sources/source_text.h"

#include "libutil++/bfd/demangle.h"
#include "libutil++/debug/md5.h"

namespace op {
namespace {

/// "push" for "stack<int>::push<long>".
std::string unqualified_name(const std::string& system_name)
{
    std::string name;
    int depth = 0;
    for (const char c : demangle(std::string(origin_of_part(system_name)), demangling::smart, false)) {
        depth += c == '<' ? 1 : 0;
        if (depth == 0 && (c == ':' || c == '.'))
            name.clear();
        else if (depth == 0)
            name += c;
        depth -= c == '>' && depth > 0 ? 1 : 0;
    }
    return name.substr(0, name.find('@'));
}

} // namespace

std::optional<source_file> read_source(const named_file& file)
{
    constexpr u64 largest_source = 64 << 20;
    const u64 size = file ? size_of(file.fd.get()) : 0;
    // The size is 0 for files under /proc, which may never end.
    if (size == 0 || size > largest_source)
        return std::nullopt;
    source_file source{.path = file.path,
                       .text = read_at(file.fd.get(), 0, static_cast<size_t>(size)),
                       .mtime = nanoseconds(status_of(file.fd.get()).st_mtim)};
    for (std::string_view rest = source.text; !rest.empty();)
        source.lines.emplace_back(take_line(rest));
    return source;
}

bool has_checksum(const source_file& file, const std::string& md5)
{
    const bool ends_last_line = file.text.ends_with('\n') || file.text.ends_with('\r');
    const auto fits_with = [&](const char* line_end) {
        return md5_of(join(file.lines, line_end) + (ends_last_line ? line_end : "")) == md5;
    };
    return md5_of(file.text) == md5 || fits_with("\n") || fits_with("\r\n");
}

bool names_function_at(const source_file& file, const std::string& system_name, u32 line)
{
    constexpr u32 longest_heading = 12; // lines
    if (line > file.lines.size())
        return false;
    const std::string name = unqualified_name(system_name);
    const auto last = file.lines.begin() + line;
    return std::any_of(last - std::min(line, longest_heading), last,
                       [&](auto& text) { return text.find(name) != std::string::npos; });
}

} // namespace op
