// SPDX-License-Identifier: MIT
#include "libopagent/dump_file.h"

#include "libopagent/dump_place.h"
#include "libopagent/jitdump.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    struct dump_place place;
    pid_t owner; ///< 0 if there is no file
    dev_t device;
    ino_t inode;
    uint64_t size;
    unsigned serial;
} dump = {.place.fd = -1};

/// A host may close all descriptors, and then give our number to a file of its own.
static bool is_the_dump(int fd)
{
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 && status.st_dev == dump.device && status.st_ino == dump.inode;
}

static void close_dump(void)
{
    if (is_the_dump(dump.place.fd))
        close(dump.place.fd);
    dump.place.fd = -1;
}

static bool reopen_dump(void)
{
    const int fd = dump_place_reopen(&dump.place);
    if (is_the_dump(fd)) {
        dump.place.fd = fd;
        return true;
    }
    if (fd >= 0)
        close(fd);
    return false;
}

/// Writing past the limit would raise SIGXFSZ, which ends the host.
static bool passes_size_limit(uint64_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY && size > limit.rlim_cur;
}

static int create_dump(void)
{
    dump_place_unmap(&dump.place);
    dump.place.fd = -1;
    dump.owner = 0;
    if (passes_size_limit(sizeof(struct jitdump_header)))
        return EFBIG;
    const int cause = dump_place_create(&dump.place);
    if (cause != 0)
        return cause;

    struct stat status;
    if (fstat(dump.place.fd, &status) != 0)
        return errno;
    dump.owner = getpid();
    dump.device = status.st_dev;
    dump.inode = status.st_ino;
    dump.size = sizeof(struct jitdump_header);
    ++dump.serial;
    return 0;
}

int dump_file_prepare(void)
{
    const bool is_inherited = dump.owner != 0 && dump.owner != getpid(); // a bare clone runs no fork handlers
    if (is_inherited)
        dump_file_disown();
    if (dump.owner != 0 && (is_the_dump(dump.place.fd) || reopen_dump()))
        return 0;
    return create_dump();
}

unsigned dump_file_serial(void)
{
    return dump.serial;
}

uint64_t dump_file_size(void)
{
    return dump.size;
}

static int set_dump_size(uint64_t size)
{
    return ftruncate(dump.place.fd, (off_t)size) == 0 ? 0 : errno;
}

static int write_piece(uint64_t offset, struct dump_piece piece)
{
    if (!piece.bytes && piece.size != 0)
        return set_dump_size(offset + piece.size); // a hole takes no room on the disk
    for (size_t done = 0; done < piece.size;) {
        const char* rest = (const char*)piece.bytes + done;
        const ssize_t written = pwrite(dump.place.fd, rest, piece.size - done, (off_t)(offset + done));
        if (written > 0)
            done += (size_t)written;
        else if (written == 0)
            return EIO;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int dump_file_append(const struct dump_piece* pieces, size_t count)
{
    uint64_t end = dump.size;
    for (size_t i = 0; i < count; ++i)
        end += pieces[i].size;
    if (passes_size_limit(end))
        return EFBIG;

    uint64_t offset = dump.size;
    for (size_t i = 0; i < count; ++i) {
        const int cause = write_piece(offset, pieces[i]);
        if (cause != 0) {
            set_dump_size(dump.size); // half a record would hide all later ones
            return cause;
        }
        offset += pieces[i].size;
    }
    dump.size = end;
    return 0;
}

int dump_file_read(uint64_t offset, void* bytes, size_t size)
{
    const ssize_t got = pread(dump.place.fd, bytes, size, (off_t)offset);
    if (got < 0)
        return errno;
    return (size_t)got == size ? 0 : EIO;
}

void dump_file_rest(void)
{
    const bool can_be_reopened = dump.place.path[0] != '\0';
    if (can_be_reopened)
        close_dump();
}

void dump_file_disown(void)
{
    close_dump();
    dump.place.marker = NULL; // a child does not inherit it
    dump.owner = 0;
}
