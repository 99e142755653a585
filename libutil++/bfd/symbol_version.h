#pragma once

#include <string_view>

/// ELF symbol versions, as nm writes them: "name@@V2" is the default version of a name, which new programs
/// link to, and "name@V1" is an old one.
namespace op {

inline bool has_symbol_version(std::string_view name)
{
    return name.find('@') != std::string_view::npos;
}

inline bool is_old_symbol_version(std::string_view name)
{
    return has_symbol_version(name) && name.find("@@") == std::string_view::npos;
}

/// This also removes "@plt".
inline std::string_view without_symbol_version(std::string_view name)
{
    return name.substr(0, name.find('@'));
}

} // namespace op
