#include "libpp/browse/terminal_rescue.h"

#include <atomic>
#include <tuple>

#include <termios.h>
#include <unistd.h>

namespace op::browse {
namespace {

// For the handler.
termios original_modes;
std::atomic<const std::string*> farewell_bytes;

void restore_and_end(int number)
{
    // After Ctrl-Z the terminal is restored already, and belongs to another job.
    const pid_t owner = tcgetpgrp(STDOUT_FILENO);
    const bool is_in_background = owner > 0 && owner != getpgrp();
    if (!is_in_background) {
        tcsetattr(STDOUT_FILENO, TCSANOW, &original_modes);
        if (const std::string* bytes = farewell_bytes.load())
            std::ignore = write(STDOUT_FILENO, bytes->data(), bytes->size());
    }
    if (number == SIGINT || number == SIGTERM || number == SIGHUP)
        _exit(0);
    raise(number); // its action is the default one again
}

} // namespace

terminal_rescue::terminal_rescue()
{
    tcgetattr(STDOUT_FILENO, &original_modes);
    static char handler_stack[1 << 16]; // the crash may be an overflow of the usual one
    const stack_t stack{.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
    sigaltstack(&stack, nullptr);

    struct sigaction action {};
    action.sa_handler = restore_and_end;
    action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT,
                             SIGTRAP, SIGSYS, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ}) {
        struct sigaction earlier {};
        sigaction(number, &action, &earlier);
        earlier_actions_.emplace_back(number, earlier);
    }
}

terminal_rescue::~terminal_rescue()
{
    for (const auto& [number, earlier] : earlier_actions_)
        sigaction(number, &earlier, nullptr);
    farewell_bytes = nullptr;
}

void terminal_rescue::set_farewell(std::string bytes)
{
    farewell_ = std::move(bytes);
    farewell_bytes = &farewell_;
}

} // namespace op::browse
