// SPDX-License-Identifier: MIT
// The layouts of the jitdump format, in the machine's byte order.
#pragma once

#include <stdint.h>
#include <time.h>

enum { jitdump_magic = 0x4a695444, jitdump_version = 1 };
/// "OPAG". It spares readers the guess whether the addresses of lines are 0x40 too high, as some writers'
/// are.
enum { libopagent_signature = 0x4f504147 };
enum { jitdump_code_load = 0, jitdump_debug_info = 2 };

struct jitdump_header {
    uint32_t magic;
    uint32_t version;
    uint32_t size;
    uint32_t elf_machine;
    uint32_t signature; ///< padding to perf
    uint32_t pid;
    uint64_t time;
    uint64_t flags;
};

struct jitdump_prefix {
    uint32_t type;
    uint32_t size; ///< of the whole record
    uint64_t time;
};

/// The name and a NUL follow, and then the code. perf counts back from the record's end to find the code, so
/// that can neither be left out nor padded.
struct jitdump_code {
    struct jitdump_prefix prefix;
    uint32_t pid;
    uint32_t tid;
    uint64_t vma;
    uint64_t address;
    uint64_t code_size;
    uint64_t index; ///< perf names the file that it makes of the record after this
};

/// It describes the next record of code. The rows follow.
struct jitdump_lines {
    struct jitdump_prefix prefix;
    uint64_t address;
    uint64_t row_count;
};

/// The file's name and a NUL follow.
struct jitdump_row {
    uint64_t address;
    uint32_t line;
    uint32_t discriminator;
};

static inline uint64_t jitdump_now(void)
{
    const uint64_t nanoseconds_in_a_second = 1000000000;
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * nanoseconds_in_a_second + (uint64_t)now.tv_nsec;
}
