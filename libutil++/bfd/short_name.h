#pragma once

#include <string>
#include <string_view>

namespace op {

/// A demangled name without template arguments, parameter lists, ABI tags and anonymous namespaces. Rust's
/// "<Type as Trait>::method" becomes "Type::method". The name must have no return type. One whose brackets do
/// not pair up is left as it is.
std::string short_name(std::string_view demangled);

} // namespace op
