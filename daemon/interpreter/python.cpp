#include "daemon/interpreter/python.h"

namespace op {
namespace {

/// From 3.13 on, a call of a class puts a frame of this code below that of its __init__.
bool is_pythons_own_code(std::string_view path, u32 first_line)
{
    return path == "__init__" && first_line == 0;
}

/// co_qualname is new in 3.11.
bool python_has_bare_names(u32 version)
{
    return version < 11;
}

} // namespace

const script_runtime python = {.id = python_runtime,
                               .file_name_part = "python",
                               .script_suffix = ".py",
                               .loop_symbol = "_PyEval_EvalFrameDefault",
                               .examine = examine_python,
                               .decode_lines = decode_python_lines,
                               .is_internal = is_pythons_own_code,
                               .has_bare_names = python_has_bare_names,
                               .find_definitions = find_python_definitions};

} // namespace op
