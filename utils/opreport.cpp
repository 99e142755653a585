#include "libpp/commands/opreport.h"

#include "libpp/commands/opreport_flags.h"
#include "libutil++/base/error.h"
#include "libutil++/os/heap.h"

namespace {

using namespace op;

int run(int argc, const char** argv)
{
    use_fast_heap();
    std::optional<opreport_request> request = parse_opreport_flags(argc, argv);
    return request ? run_opreport(std::move(*request)) : 0;
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("opreport", [&] { return run(argc, argv); });
}
