#include "libutil++/base/error.h"

#include "libutil++/base/status_line.h"
#include "libutil++/base/text.h"

#include <cstdio>
#include <system_error>

namespace op {
namespace {
const char* program_name = "opsuite";
}

std::string errno_text(int number)
{
    return std::generic_category().message(number);
}

void fail_errno(std::string_view action, std::string_view thing)
{
    const std::string cause = errno_text();
    fail("{}{}{}: {}", action, thing.empty() ? "" : " ", thing, cause);
}

void warn(std::string_view text)
{
    erase_status_line();
    std::fputs(strf("{}: {}\n", program_name, printable(text)).c_str(), stderr);
}

int run_main(const char* program, const std::function<int()>& body)
{
    program_name = program;
    try {
        const int status = body();
        if (std::fflush(stdout) != 0 || std::ferror(stdout))
            fail_errno("cannot write to standard output");
        return status;
    } catch (const error& failure) {
        warn(failure.what());
        return failure.exit_status();
    } catch (const std::exception& failure) {
        warn(failure.what());
        return error::failure_status;
    }
}

} // namespace op
