#include "libutil++/bfd/demangle_schemes.h"

#include "libutil++/base/text.h"

#include <cstdlib>
#include <memory>

#define HAVE_DECL_BASENAME 1 // or libiberty.h declares a basename() that conflicts with glibc's
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

namespace op {
namespace {

/// libiberty's demangler of D has no limit of its own on how deep it recurses.
constexpr size_t longest_d_name = 8192;

std::optional<std::string> take_demangled(char* text)
{
    const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
    return text ? std::optional<std::string>(text) : std::nullopt;
}

/// "f" for "f(int function(char)) const".
std::string without_last_parameters(const std::string& name)
{
    int depth = 0;
    for (size_t end = name.rfind(')') + 1; end != 0; --end) {
        if (name[end - 1] == ')')
            ++depth;
        else if (name[end - 1] == '(' && --depth == 0)
            return name.substr(0, end - 1);
    }
    return name;
}

/// What the compiler has appended to a part or a clone, such as ".cold", is kept.
std::optional<std::string> demangle_d(const std::string& name, bool with_parameters)
{
    const std::string function = name.substr(0, name.find('.'));
    if (function.size() > longest_d_name)
        return std::nullopt;
    const std::optional<std::string> plain = take_demangled(dlang_demangle(function.c_str(), DMGL_DLANG));
    if (!plain)
        return std::nullopt;
    return (with_parameters ? *plain : without_last_parameters(*plain)) + name.substr(function.size());
}

/// A number after a dot only tells nested subprograms apart. Any other suffix is kept.
std::optional<std::string> demangle_ada(const std::string& name)
{
    const std::string function = name.substr(0, name.find('.'));
    const std::optional<std::string> plain = take_demangled(ada_demangle(function.c_str(), DMGL_GNAT));
    const bool is_refused = !plain || plain->starts_with('<'); // libiberty then gives "<name>"
    if (is_refused)
        return std::nullopt;
    const size_t suffix_word = name.find_first_not_of(".0123456789", function.size());
    return suffix_word == std::string::npos ? *plain : *plain + name.substr(name.rfind('.', suffix_word));
}

/// "camlStdlib__List__map_154" is "Stdlib.List.map_154", and "$2b" is a "+". The number stays, since
/// nothing else tells one anonymous function from another.
std::string demangle_ocaml(std::string_view name)
{
    constexpr size_t escape_size = 3;
    std::string plain;
    for (name.remove_prefix(std::string_view("caml").size()); !name.empty();) {
        const bool may_be_escape = name[0] == '$' && name.size() >= escape_size;
        const std::optional<u64> escaped = may_be_escape ? parse_number(name.substr(1, 2), 16) : std::nullopt;
        if (name.starts_with("__")) {
            plain += '.';
            name.remove_prefix(2);
        } else if (escaped) {
            plain += static_cast<char>(*escaped);
            name.remove_prefix(escape_size);
        } else {
            plain += name[0];
            name.remove_prefix(1);
        }
    }
    return plain;
}

/// Leaves out the return type, which libiberty puts after the parameters.
std::optional<std::string> demangle_gcj(const std::string& name, bool with_parameters)
{
    std::optional<std::string> plain = take_demangled(java_demangle_v3(name.c_str()));
    if (!plain || plain->find(')') == std::string::npos)
        return plain;
    return with_parameters ? plain->substr(0, plain->rfind(')') + 1) : without_last_parameters(*plain);
}

} // namespace

std::optional<std::string> demangle_in_scheme(const std::string& name, mangling scheme, bool with_parameters)
{
    switch (scheme) {
    case mangling::ada:
        return demangle_ada(name);
    case mangling::ocaml:
        return name.starts_with("caml") ? std::optional(demangle_ocaml(name)) : std::nullopt;
    case mangling::gcj:
        return demangle_gcj(name, with_parameters);
    case mangling::evident:
        break;
    }
    const bool is_cpp_or_rust = name.starts_with("_Z") || name.starts_with("_R");
    if (is_cpp_or_rust)
        return take_demangled(
            cplus_demangle(name.c_str(), DMGL_AUTO | DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0)));
    if (name.starts_with("_D"))
        return demangle_d(name, with_parameters);
    return demangle_jvm_method(name, with_parameters);
}

} // namespace op
