#include "libpp/commands/opreport.h"

#include "libpp/commands/browser_start.h"
#include "libpp/commands/opreport_flags.h"
#include "libutil++/base/error.h"
#include "libutil++/os/heap.h"

namespace {

using namespace op;

int run(int argc, const char** argv)
{
    use_fast_heap();
    std::optional<opreport_request> request = parse_opreport_flags(argc, argv);
    if (!request)
        return 0;
    if (request->browse || request->top)
        start_browser(std::move(*request), argv);
    return run_opreport(std::move(*request));
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("opreport", [&] { return run(argc, argv); });
}
