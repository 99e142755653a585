#include "libutil++/bfd/demangle.h"

#include "libutil++/bfd/demangle_schemes.h"
#include "libutil++/bfd/short_name.h"
#include "libutil++/bfd/symbol_version.h"

#include <algorithm>

namespace op {
namespace {

void replace_all(std::string& text, std::string_view from, std::string_view to)
{
    for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
}

/// The position after the '>' that closes a template argument list. `start` is just after its '<'.
size_t end_of_template_arguments(std::string_view name, size_t start)
{
    size_t end = start;
    for (int depth = 1; depth != 0 && end < name.size(); ++end) {
        if (name[end] == '<')
            ++depth;
        else if (name[end] == '>')
            --depth;
    }
    return end;
}

/// Removes template arguments that are the standard defaults, where they stand last.
void drop_default_arguments(std::string& name)
{
    // The allocator comes first here, since the others stand last only once it is gone.
    for (const std::string_view argument :
         {", std::allocator<", ", std::char_traits<", ", std::default_delete<", ", std::equal_to<",
          ", std::hash<", ", std::less<"}) {
        for (size_t start = name.find(argument); start != std::string::npos;
             start = name.find(argument, start)) {
            size_t end = end_of_template_arguments(name, start + argument.size());
            if (std::string_view(name).substr(end).starts_with(" >"))
                ++end;
            const bool stands_last = end < name.size() && name[end] == '>';
            if (stands_last)
                name.erase(start, end - start);
            else
                ++start;
        }
    }
}

std::string with_short_library_types(std::string name)
{
    replace_all(name, "std::__cxx11::", "std::");
    replace_all(name, "std::__1::", "std::");
    replace_all(name, "[abi:cxx11]", "");
    drop_default_arguments(name);
    for (const std::string kind : {"string", "string_view", "ostream", "istream", "ostringstream",
                                   "istringstream", "stringstream", "streambuf"})
        replace_all(name, "std::basic_" + kind + "<char>", "std::" + kind);
    replace_all(name, "std::", "");
    replace_all(name, " >", ">");
    return name;
}

/// ppc64's older ABI puts a dot before the name of a function's code.
std::string_view without_leading_dot(std::string_view name)
{
    return name.starts_with('.') ? name.substr(1) : name;
}

/// Whether the user typed a whole signature, such as "f(char*)", in which a star is a pointer and no
/// wildcard.
bool is_whole_signature(std::string_view pattern)
{
    const size_t parameters = pattern.find('(');
    if (parameters == std::string_view::npos)
        return false;
    const bool ends_like_signature = pattern.ends_with(')') || pattern.ends_with(") const");
    const bool has_wildcard = pattern.find('*') < parameters || pattern.ends_with("(*)");
    return ends_like_signature && !has_wildcard;
}

/// The suffixes of a part or a clone, such as ".isra.0.cold". libiberty shows them only with the parameters.
std::string clone_suffixes(const std::string& mangled)
{
    constexpr std::string_view mark = " [clone ";
    if (mangled.find('.') == std::string::npos)
        return {};
    const std::string whole =
        demangle_in_scheme(mangled, mangling::evident, /*with_parameters=*/true).value_or("");
    std::string suffixes;
    for (size_t at = whole.find(mark); at != std::string::npos; at = whole.find(mark, at)) {
        at += mark.size();
        suffixes += whole.substr(at, whole.find(']', at) - at);
    }
    return suffixes;
}

/// GCC's DWARF has no mangled name for a template of a local type, but one such as "__sort<main()::<lambda()>
/// >".
bool is_plain_name_of_template(std::string_view name)
{
    const size_t arguments = name.find('<');
    const bool is_unqualified = name.find_first_of(".:; ") > arguments;
    return name.ends_with('>') && arguments != 0 && arguments != std::string_view::npos && is_unqualified;
}

std::optional<std::string> demangle_to_short_name(const std::string& mangled, mangling scheme)
{
    std::optional<std::string> plain = demangle_in_scheme(mangled, scheme, /*with_parameters=*/false);
    if (scheme != mangling::evident)
        return plain;
    if (plain)
        return short_name(*plain) + clone_suffixes(mangled);
    return is_plain_name_of_template(mangled) ? std::optional(short_name(mangled)) : std::nullopt;
}

} // namespace

std::string demangle(const std::string& name, demangling mode, bool with_parameters, mangling scheme)
{
    if (mode == demangling::none)
        return name;
    const std::string_view undotted = without_leading_dot(name);
    const std::string mangled(without_symbol_version(undotted));
    const std::optional<std::string> demangled = mode == demangling::short_names
                                                     ? demangle_to_short_name(mangled, scheme)
                                                     : demangle_in_scheme(mangled, scheme, with_parameters);
    if (!demangled)
        return name;

    std::string result = name.starts_with('.') ? "." : "";
    result += mode == demangling::smart ? with_short_library_types(*demangled) : *demangled;
    result += undotted.substr(mangled.size());
    return result;
}

std::string_view origin_of_part(std::string_view name)
{
    // What GCC, LLVM and BOLT put after a dot, when they split, specialize or rename a function.
    constexpr std::string_view suffixes[] = {"cold",        "eh",       "part", "isra",   "constprop",
                                             "localalias",  "lto_priv", "llvm", "__part", "__uniq",
                                             "specialized", "warm",     "org"};
    for (size_t dot = name.find('.', 1); dot != std::string_view::npos; dot = name.find('.', dot + 1)) {
        std::string_view after_dot = name.substr(dot + 1);
        const std::string_view suffix = take_until(after_dot, '.');
        if (std::ranges::find(suffixes, suffix) != std::end(suffixes))
            return name.substr(0, dot);
    }
    return name;
}

strings split_symbol_list(std::string_view text)
{
    std::string escaped;
    int bracket_depth = 0;
    for (const char character : text) {
        if (character == '(' || character == '<')
            ++bracket_depth;
        else if (character == ')' || character == '>')
            bracket_depth = std::max(0, bracket_depth - 1); // as in "operator>", it may close nothing
        const bool is_comma_within_name = character == ',' && bracket_depth != 0;
        if (is_comma_within_name && !escaped.ends_with('\\'))
            escaped += '\\';
        escaped += character;
    }
    return split_list(escaped);
}

bool names_function(const std::string& pattern, const std::string& name, const strings& aliases,
                    mangling scheme)
{
    const bool is_literal = is_whole_signature(pattern);
    const std::string wanted(without_leading_dot(pattern));
    const auto matches = [&](const std::string& spelling) {
        const std::string given(without_leading_dot(spelling));
        return is_literal ? wanted == given : glob_matches(wanted, given);
    };
    const auto any_spelling_matches = [&](const std::string& raw_name) {
        if (matches(raw_name))
            return true;
        const std::string demangled =
            demangle(raw_name, demangling::normal, /*with_parameters=*/true, scheme);
        if (demangled == raw_name)
            return false;
        return matches(demangled) ||
               matches(demangle(raw_name, demangling::normal, /*with_parameters=*/false, scheme)) ||
               matches(demangle(raw_name, demangling::smart));
    };
    return any_spelling_matches(name) || std::ranges::any_of(aliases, any_spelling_matches);
}

} // namespace op
