#include "libutil++/bfd/demangle.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

namespace op {
namespace {

void replace_all(std::string& text, std::string_view from, std::string_view to)
{
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
}

/// Removes template arguments that are the standard defaults, where they stand last.
void drop_default_arguments(std::string& name)
{
    for (const std::string_view argument :
         {", std::allocator<", ", std::char_traits<", ", std::default_delete<", ", std::equal_to<",
          ", std::hash<", ", std::less<"}) {
        for (size_t at = 0; (at = name.find(argument, at)) != std::string::npos;) {
            size_t end = at + argument.size();
            for (int depth = 1; depth != 0 && end < name.size(); ++end)
                depth += name[end] == '<' ? 1 : name[end] == '>' ? -1 : 0;
            if (name.compare(end, 2, " >") == 0)
                name.erase(at, end + 1 - at);
            else if (name.compare(end, 1, ">") == 0)
                name.erase(at, end - at);
            else
                ++at;
        }
    }
}

std::string shortened(std::string name)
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

} // namespace

std::string demangle(const std::string& name, demangling mode, bool with_parameters)
{
    const size_t start = name.starts_with("._") ? 1 : 0;
    if (mode == demangling::none || (name.compare(start, 2, "_Z") != 0 && name.compare(start, 2, "_R") != 0))
        return name;
    const size_t end = std::min(name.size(), name.find('@'));
    const std::unique_ptr<char, decltype(&std::free)> plain(
        cplus_demangle(name.substr(start, end - start).c_str(),
                       DMGL_AUTO | DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0)),
        std::free);
    if (!plain)
        return name;
    return name.substr(0, start) + (mode == demangling::smart ? shortened(plain.get()) : plain.get()) +
           name.substr(end);
}

std::string_view origin_of_part(std::string_view name)
{
    constexpr std::string_view suffixes[] = {"cold",      "eh",         "part",       "isra",
                                             "constprop", "localalias", "lto_priv",   "llvm",
                                             "__part",    "__uniq",     "specialized"};
    for (size_t dot = 0; (dot = name.find('.', dot + 1)) != std::string_view::npos;) {
        std::string_view rest = name.substr(dot + 1);
        if (std::find(std::begin(suffixes), std::end(suffixes), take_until(rest, '.')) != std::end(suffixes))
            return name.substr(0, dot);
    }
    return name;
}

strings split_symbol_list(std::string_view text)
{
    std::string escaped;
    int depth = 0;
    for (const char c : text) {
        depth = std::max(0, depth + (c == '(' || c == '<' ? 1 : c == ')' || c == '>' ? -1 : 0));
        if (c == ',' && depth != 0 && !escaped.ends_with('\\'))
            escaped += '\\';
        escaped += c;
    }
    return split_list(escaped);
}

bool names_function(const std::string& pattern, const std::string& name, const strings& aliases)
{
    // In "f(char*)" the star is no wildcard, unless the user's text is not a whole signature.
    const bool is_signature = pattern.find('(') != std::string::npos &&
                              (pattern.ends_with(')') || pattern.ends_with(") const")) &&
                              !pattern.ends_with("(*)") && pattern.find('*') > pattern.find('(');
    const auto fits = [&](const std::string& text) {
        const std::string wanted = pattern.starts_with('.') ? pattern.substr(1) : pattern;
        const std::string given = text.starts_with('.') ? text.substr(1) : text;
        return is_signature ? wanted == given : glob_matches(wanted, given);
    };
    const auto matches = [&](const std::string& raw) {
        if (fits(raw))
            return true;
        const std::string plain = demangle(raw, demangling::normal);
        return plain != raw && (fits(plain) || fits(demangle(raw, demangling::normal, false)) ||
                                fits(demangle(raw, demangling::smart)));
    };
    return matches(name) || std::any_of(aliases.begin(), aliases.end(), matches);
}

} // namespace op
