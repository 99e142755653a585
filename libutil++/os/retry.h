#pragma once

#include <cerrno>

#include <unistd.h>

// Makes a system call again while a signal interrupts it. glibc has this macro, and musl does not.
#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                                                                             \
    [&] {                                                                                                    \
        auto call_result = (call);                                                                           \
        while (call_result == -1 && errno == EINTR)                                                          \
            call_result = (call);                                                                            \
        return call_result;                                                                                  \
    }()
#endif
