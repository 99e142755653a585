// The JVM's descriptors of classes and methods, from section 4.3 of its specification.
#include "libutil++/base/text.h"
#include "libutil++/bfd/demangle_schemes.h"

namespace op {
namespace {

constexpr std::pair<char, const char*> jvm_primitive_types[] = {
    {'B', "byte"}, {'C', "char"},  {'D', "double"},  {'F', "float"}, {'I', "int"},
    {'J', "long"}, {'S', "short"}, {'Z', "boolean"}, {'V', "void"}};

/// "Ljava/lang/String;" is "java.lang.String".
std::optional<std::string> take_jvm_class(std::string_view& text)
{
    const size_t end = text.find_first_of("; ()");
    if (!text.starts_with('L') || end == std::string_view::npos || end == 1 || text[end] != ';')
        return std::nullopt;
    std::string name(text.substr(1, end - 1));
    std::ranges::replace(name, '/', '.');
    text.remove_prefix(end + 1);
    return name;
}

std::optional<std::string> take_jvm_type(std::string_view& text)
{
    std::string dimensions;
    while (skip_prefix(text, "["))
        dimensions += "[]";
    for (const auto& [letter, name] : jvm_primitive_types)
        if (skip_prefix(text, {&letter, 1}))
            return name + dimensions;
    const std::optional<std::string> name = take_jvm_class(text);
    return name ? std::optional(*name + dimensions) : std::nullopt;
}

/// "([BI)V" is "(byte[], int)".
std::optional<std::string> jvm_parameters_of(std::string_view descriptor)
{
    strings types;
    for (descriptor.remove_prefix(1); !skip_prefix(descriptor, ")");) {
        const std::optional<std::string> type = take_jvm_type(descriptor);
        if (!type)
            return std::nullopt;
        types.push_back(*type);
    }
    const bool ends_with_result = take_jvm_type(descriptor) && descriptor.empty();
    return ends_with_result ? std::optional(strf("({})", join(types, ", "))) : std::nullopt;
}

} // namespace

std::optional<std::string> demangle_jvm_method(std::string_view name, bool with_parameters)
{
    const std::optional<std::string> owner = take_jvm_class(name);
    if (!owner)
        return std::nullopt;
    // perf's own agent puts nothing between the class and the method. Others do, and may omit the descriptor.
    const bool has_separator = skip_prefix(name, "::") || skip_prefix(name, ".");
    const std::string_view method = name.substr(0, name.find('('));
    const std::string_view descriptor = name.substr(method.size());
    const bool is_one_name = !method.empty() && method.find_first_of(";/") == std::string_view::npos;
    if (!is_one_name || (descriptor.empty() && !has_separator))
        return std::nullopt;
    const std::optional<std::string> parameters = descriptor.empty() ? "" : jvm_parameters_of(descriptor);
    if (!parameters)
        return std::nullopt;
    return strf("{}.{}{}", *owner, method, with_parameters ? *parameters : "");
}

} // namespace op
