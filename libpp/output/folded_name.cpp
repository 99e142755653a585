#include "libpp/output/folded_name.h"

#include "libutil++/base/text.h"

namespace op {
namespace {

/// The tools take Unicode's spaces for blanks, and speedscope ends a line at U+2028 and U+2029.
void make_spaces_plain(std::string& name)
{
    const bool is_ascii = std::ranges::all_of(name, [](char byte) { return static_cast<u8>(byte) < 0x80; });
    if (is_ascii)
        return;
    for (const std::string_view space :
         {"\u00a0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006", "\u2007",
          "\u2008", "\u2009", "\u200a", "\u2028", "\u2029", "\u202f", "\u205f", "\u3000"})
        for (size_t at = name.find(space); at != std::string::npos; at = name.find(space, at))
            name.replace(at, space.size(), " ");
}

/// A line that ends in two numbers is read as a comparison of two profiles. Any frame can come last, since
/// the tools can reverse stacks.
void attach_last_number(std::string& name)
{
    const size_t before_number = name.find_last_not_of("0123456789.");
    if (before_number != std::string::npos && name[before_number] == ' ')
        name[before_number] = '_';
}

/// The tools cut off "_[k]", "_[w]", "_[i]" and "_[j]", and colour the frame by the letter.
void disguise_annotation(std::string& name)
{
    for (const std::string_view annotation : {"_[k]", "_[w]", "_[i]", "_[j]"}) {
        if (name.ends_with(annotation)) {
            name[name.rfind('[')] = '(';
            name.back() = ')';
        }
    }
}

} // namespace

std::string folded_name(std::string_view name)
{
    std::string safe(name);
    std::replace(safe.begin(), safe.end(), ';', ':');
    make_spaces_plain(safe);
    safe = std::string(trim(safe));
    attach_last_number(safe);
    disguise_annotation(safe);
    const bool is_divider = safe == "-" || safe == "--";
    const bool is_comment = safe.starts_with("# ");
    return safe.empty() || is_divider || is_comment ? strf("[{}]", safe) : safe;
}

} // namespace op
