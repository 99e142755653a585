#include "daemon/remote/board_collector.h"

#include "libutil++/base/error.h"
#include "libutil++/os/file.h"

#include <sys/utsname.h>

namespace op {
namespace {

/// Debian's name, as utils/cross-build takes it; empty if that has no build for the machine.
std::string cross_build_for(const std::string& machine)
{
    if (machine == "aarch64" || machine == "arm64")
        return "arm64";
    if (machine == "armv7l" || machine == "armv8l")
        return "armhf";
    return {};
}

} // namespace

std::string find_collector_for(const std::string& machine)
{
    std::string this_program = link_target("/proc/self/exe");
    const std::string top = folder_of(folder_of(this_program)), build = cross_build_for(machine);
    if (!build.empty())
        for (const std::string& path :
             {strf("{}/{}/bin/operf", top, build), strf("{}/lib/opsuite/{}/operf", top, build)})
            if (path_exists(path))
                return path;

    utsname here{};
    uname(&here);
    if (machine == here.machine)
        return this_program;
    if (build.empty())
        fail("there is no collector for the board, which is {}; build a static operf for it, and give that "
             "with --collector",
             machine);
    fail("there is no collector for the board, which is {}; build it with utils/cross-build {}, or give one "
         "with --collector",
         machine, build);
}

} // namespace op
