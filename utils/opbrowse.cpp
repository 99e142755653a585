// The program that opreport becomes for --browse and --top.
#include "libpp/browse/run_browser.h"
#include "libpp/commands/opreport_flags.h"
#include "libutil++/base/error.h"

namespace {

using namespace op;

int run(int argc, const char** argv)
{
    if (std::optional<opreport_request> request = parse_opreport_flags(argc, argv))
        browse::run_browser(std::move(*request));
    return 0;
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("opreport", [&] { return run(argc, argv); });
}
