// SPDX-License-Identifier: MIT
// Makes a jitdump file where profilers find it.
#pragma once

#include <limits.h>

struct dump_place {
    int fd;
    void* marker;        ///< an executable mapping of the file, which is how profilers learn of it
    char path[PATH_MAX]; ///< empty if the file lives only in memory
};

/// Makes a new file that holds a header. Returns 0 or an errno.
int dump_place_create(struct dump_place* place);

/// Opens the file at `place->path` again, and returns its descriptor or -1. It may be another file by now.
int dump_place_reopen(const struct dump_place* place);

void dump_place_unmap(struct dump_place* place);
