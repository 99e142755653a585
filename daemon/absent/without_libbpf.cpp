// Stands in for interpreter/script_program.cpp. Stacks then show the interpreter's own functions, and reports
// say why.
#include "daemon/interpreter/script_program.h"

namespace op {

script_program_loader loader_of_script_program(sampler& /*source*/)
{
    return [] { return loaded_script_program(counter::scripts_without_program); };
}

} // namespace op
