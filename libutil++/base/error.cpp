#include "libutil++/base/error.h"

#include "libutil++/base/status_line.h"
#include "libutil++/base/text.h"
#include "libutil++/base/warning_sink.h"

#include <cstdio>
#include <mutex>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

const char* program_name = "opsuite";

std::mutex sink_mutex;
warning_sink* current_sink = nullptr;

/// False if there is no sink.
bool hand_to_sink(std::string_view line)
{
    const std::lock_guard lock(sink_mutex);
    if (current_sink)
        current_sink->receive(line);
    return current_sink != nullptr;
}

/// Otherwise a file that is opened later would get the number, and be taken for the standard stream. Each is
/// opened the wrong way round, so that using it fails as it would have.
void fill_closed_standard_descriptors()
{
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        const bool is_closed = fcntl(descriptor, F_GETFD) < 0;
        if (is_closed) // open() gives the lowest free number
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

} // namespace

std::string errno_text(int number)
{
    return std::generic_category().message(number);
}

void fail_errno(std::string_view action, std::string_view thing)
{
    const std::string cause = errno_text();
    fail("{}{}{}: {}", action, thing.empty() ? "" : " ", thing, cause);
}

void divert_warnings(warning_sink* sink)
{
    const std::lock_guard lock(sink_mutex);
    current_sink = sink;
}

std::string warning_line(std::string_view text)
{
    return strf("{}: {}\n", program_name, printable(text));
}

void warn(std::string_view text)
{
    const std::string line = warning_line(text);
    if (hand_to_sink(line))
        return;
    erase_status_line();
    std::fputs(line.c_str(), stderr);
}

int run_main(const char* program, const std::function<int()>& body)
{
    program_name = program;
    fill_closed_standard_descriptors();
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
