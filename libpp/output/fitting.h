#pragma once

#include "libpp/output/layout.h"
#include "libutil++/os/output.h"

/// Fits the parts of a text table to `layout::width`. While that is 0, they change nothing.
namespace op {

/// Breaks a line of prose at blanks.
void write_wrapped(std::string_view line, const layout& how, output& out);

/// The columns that are left for a name after `line`, and before `reserved` further ones. Figures are never
/// cut, so where they leave too few, the line is wider than the terminal.
size_t room_after(std::string_view line, const layout& how, size_t reserved = 0);

/// A function's name, and where it is inlined. What is too long gets short names, then names only the
/// outermost function that it lies in, then none, and at last loses its start.
/// `other_name`, if given, stands in for the function's own.
std::string fitted_function_name(const profile& owner, u32 function_number, size_t room,
                                 std::string_view other_name = {});

} // namespace op
