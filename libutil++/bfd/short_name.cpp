#include "libutil++/bfd/short_name.h"

#include "libutil++/bfd/demangle_schemes.h"

#include <cctype>
#include <optional>

namespace op {
namespace {

bool is_identifier_letter(char letter)
{
    const auto byte = static_cast<unsigned char>(letter);
    return std::isalnum(byte) != 0 || letter == '_' || letter == '$' || byte >= 0x80;
}

/// The length of the name of an operator with brackets in it, if one starts at `at`; otherwise 0.
size_t length_of_bracket_operator(std::string_view name, size_t at)
{
    constexpr std::string_view keyword = "operator";
    std::string_view rest = name.substr(at);
    const bool starts_word = at == 0 || !is_identifier_letter(name[at - 1]);
    if (!starts_word || !skip_prefix(rest, keyword))
        return 0;
    for (const std::string_view sign :
         {"<<=", ">>=", "<=>", "->*", "()", "<<", ">>", "<=", ">=", "->", "<", ">"})
        if (rest.starts_with(sign))
            return keyword.size() + sign.size();
    return 0;
}

/// The position after the bracket that closes the '<' or '(' at `start`. Within parentheses, '<' and '>' may
/// be comparisons, so they do not count there.
std::optional<size_t> end_of_brackets(std::string_view name, size_t start)
{
    size_t parentheses = 0;
    size_t angles = 0;
    for (size_t at = start; at < name.size(); ++at) {
        if (const size_t length = length_of_bracket_operator(name, at))
            at += length - 1;
        else if (name.substr(at).starts_with("->"))
            ++at;
        else if (name[at] == '(')
            ++parentheses;
        else if (name[at] == ')' && parentheses != 0)
            --parentheses;
        else if (name[at] == '<' && parentheses == 0)
            ++angles;
        else if (name[at] == '>' && parentheses == 0)
            --angles;
        if (parentheses == 0 && angles == 0)
            return at + 1;
    }
    return std::nullopt;
}

void skip_method_qualifiers(std::string_view& rest)
{
    for (const std::string_view qualifier : {" const", " volatile", " restrict", " &&", " &"})
        skip_prefix(rest, qualifier);
}

/// Whether a bracket that follows this text holds arguments or parameters.
bool may_take_arguments(std::string_view before)
{
    const char last = before.empty() ? ' ' : before.back();
    const bool is_operator = before.rfind("operator") != std::string_view::npos && last != ' ' && last != ':';
    return is_identifier_letter(last) || last == '}' || is_operator;
}

std::optional<std::string> without_arguments(std::string_view name)
{
    std::string plain;
    while (!name.empty()) {
        const bool starts_word = plain.empty() || !is_identifier_letter(plain.back());
        if (const size_t length = starts_word ? length_of_bracket_operator(name, 0) : 0) {
            plain += name.substr(0, length);
            name.remove_prefix(length);
            if (name.starts_with(" <")) // as in "operator<< <char>"
                name.remove_prefix(1);
            continue;
        }
        if (skip_prefix(name, "(anonymous namespace)::") || skip_prefix(name, "__cxx11::"))
            continue;
        if (name.starts_with("[abi:") && name.find(']') != std::string_view::npos) {
            name.remove_prefix(name.find(']') + 1);
            continue;
        }
        // Rust writes "f::<T>", and D "f!(T)".
        if (name.starts_with("::<") && !name.starts_with("::<impl "))
            name.remove_prefix(2);
        else if (name.starts_with("!(") && !starts_word)
            name.remove_prefix(1);
        const bool is_bracket = name[0] == '<' || name[0] == '(';
        if (!is_bracket || !may_take_arguments(plain)) {
            plain += name[0];
            name.remove_prefix(1);
            continue;
        }
        const std::optional<size_t> end = end_of_brackets(name, 0);
        if (!end)
            return std::nullopt;
        const bool were_parameters = name[0] == '(';
        name.remove_prefix(*end);
        if (were_parameters)
            skip_method_qualifiers(name);
    }
    return plain;
}

/// Rust names a method by "<Type>::", "<Type as Trait>::", "module::<impl Type>::" or
/// "module::<impl Trait for Type>::". The type is enough.
std::string with_plain_rust_type(const std::string& name)
{
    constexpr std::string_view implementation = "::<impl ", trait_before = " for ", trait_after = " as ";
    const size_t impl = name.find(implementation);
    if (!name.starts_with('<') && impl == std::string::npos)
        return name;
    const size_t start = name.starts_with('<') ? 0 : name.find('<', impl);
    const std::optional<size_t> end = end_of_brackets(name, start);
    if (!end || name.compare(*end, 2, "::") != 0)
        return name;
    std::string_view type = std::string_view(name).substr(start + 1, *end - start - 2);
    if (skip_prefix(type, "impl ") && type.find(trait_before) != std::string_view::npos)
        type.remove_prefix(type.find(trait_before) + trait_before.size());
    else
        type = type.substr(0, type.rfind(trait_after));
    return std::string(type) + name.substr(*end);
}

} // namespace

std::string short_name(std::string_view demangled)
{
    const std::optional<std::string> plain = without_arguments(demangled);
    return plain ? with_plain_rust_type(*plain) : std::string(demangled);
}

} // namespace op
