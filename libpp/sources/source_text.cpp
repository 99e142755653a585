#include "libpp/sources/source_text.h"

#include "libutil++/bfd/demangle.h"
#include "libutil++/debug/md5.h"

namespace op {
namespace {

std::string without_template_arguments(std::string_view name)
{
    std::string plain;
    int depth = 0;
    for (const char letter : name) {
        if (letter == '<')
            ++depth;
        else if (depth == 0)
            plain += letter;
        else if (letter == '>')
            --depth;
    }
    return plain;
}

/// The name as it stands in the source: "push" for "stack<int>::push<long>", for Go's "stack.push", for the
/// clone "push.isra.0" and for the versioned "push@V1".
std::string unqualified_name(const std::string& system_name)
{
    const std::string origin(origin_of_part(system_name));
    std::string name = without_template_arguments(demangle(origin, demangling::smart, false));
    const size_t end_of_scope = name.find_last_of(":.");
    if (end_of_scope != std::string::npos)
        name.erase(0, end_of_scope + 1);
    return name.substr(0, name.find('@'));
}

std::string with_line_ends(const source_file& file, const char* line_end)
{
    const bool last_line_has_end = file.text.ends_with('\n') || file.text.ends_with('\r');
    return join(file.lines, line_end) + (last_line_has_end ? line_end : "");
}

} // namespace

std::optional<source_file> read_source(const named_file& file)
{
    constexpr u64 largest_source = 64 << 20;
    const u64 size = file ? size_of(file.fd.get()) : 0;
    // A size of 0 also keeps out the files under /proc, which may never end.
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
    return md5_of(file.text) == md5 || md5_of(with_line_ends(file, "\n")) == md5 ||
           md5_of(with_line_ends(file, "\r\n")) == md5;
}

bool names_function_at(const source_file& file, const std::string& system_name, u32 line)
{
    // A function's first instruction belongs to its opening brace, which may be a long parameter list away.
    constexpr u32 most_lines_in_signature = 12;
    if (line > file.lines.size())
        return false;
    const std::string name = unqualified_name(system_name);
    const auto end = file.lines.begin() + line;
    const auto begin = end - std::min(line, most_lines_in_signature);
    return std::any_of(begin, end,
                       [&](const std::string& text) { return text.find(name) != std::string::npos; });
}

} // namespace op
