// SPDX-License-Identifier: MIT
#include "libopagent/dump_place.h"

#include "libopagent/jitdump.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/// The linker puts this symbol at the library's own ELF header.
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

enum { longest_dump_name = 32, marker_size = sizeof(struct jitdump_header) };

/// If the host has closed its stdout, its output must not end up in the dump.
static int above_standard_streams(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int cause = errno;
    close(fd);
    errno = cause;
    return moved;
}

static int write_header(int fd)
{
    const struct jitdump_header header = {.magic = jitdump_magic,
                                          .version = jitdump_version,
                                          .size = sizeof header,
                                          .elf_machine = __ehdr_start.e_machine,
                                          .signature = libopagent_signature,
                                          .pid = (uint32_t)getpid(),
                                          .time = jitdump_now()};
    const ssize_t written = pwrite(fd, &header, sizeof header, 0);
    if (written < 0)
        return errno;
    return (size_t)written == sizeof header ? 0 : ENOSPC;
}

/// This fails on a file system that is mounted noexec.
static int map_marker(struct dump_place* place, int fd)
{
    void* marker = mmap(NULL, marker_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    if (marker == MAP_FAILED)
        return errno;
    // A profiler would take the file for a child's own, and read what the parent compiled after the fork.
    madvise(marker, marker_size, MADV_DONTFORK);
    place->marker = marker;
    return 0;
}

/// Takes over the result of the call that made the file.
static int start_file(struct dump_place* place, int opened)
{
    const int fd = above_standard_streams(opened);
    if (fd < 0)
        return errno;
    int cause = write_header(fd);
    if (cause == 0)
        cause = map_marker(place, fd);
    if (cause == 0)
        place->fd = fd;
    else
        close(fd);
    return cause;
}

static int create_in_folder(struct dump_place* place, const char* folder_path, const char* name)
{
    const int folder = open(folder_path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return errno;
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC;
    const int cause = start_file(place, openat(folder, name, flags, S_IRUSR | S_IWUSR));
    if (cause != 0 && cause != EEXIST)
        unlinkat(folder, name, 0);
    close(folder);
    return cause;
}

/// perf dictates the file's name, so anyone can foresee it. A new folder keeps others from getting there
/// first.
static int create_below(struct dump_place* place, const char* parent, const char* name)
{
    static const char folder_pattern[] = "/opagent-XXXXXX";
    char* path = place->path;
    if (!realpath(parent, path))
        return errno;
    if (strlen(path) + sizeof folder_pattern + longest_dump_name > sizeof place->path)
        return ENAMETOOLONG;
    memcpy(path + strlen(path), folder_pattern, sizeof folder_pattern);
    if (!mkdtemp(path))
        return errno;

    const int cause = create_in_folder(place, path, name);
    if (cause != 0) {
        rmdir(path);
        return cause;
    }
    snprintf(path + strlen(path), longest_dump_name + 1, "/%s", name);
    return 0;
}

/// For a container in which all is read-only or noexec. The slash makes the mapping's base name the dump's.
static int create_in_memory(struct dump_place* place, const char* name)
{
    char label[2 * longest_dump_name];
    snprintf(label, sizeof label, "opagent/%s", name);
    place->path[0] = '\0';
    return start_file(place, memfd_create(label, MFD_CLOEXEC));
}

int dump_place_create(struct dump_place* place)
{
    char name[longest_dump_name];
    snprintf(name, sizeof name, "jit-%d.dump", (int)getpid());

    const char* chosen = secure_getenv("JITDUMPDIR");
    if (chosen && *chosen)
        return create_below(place, chosen, name);

    const char* usual[] = {secure_getenv("TMPDIR"), "/tmp", "/var/tmp"};
    for (size_t i = 0; i < sizeof usual / sizeof usual[0]; ++i)
        if (usual[i] && create_below(place, usual[i], name) == 0)
            return 0;
    return create_in_memory(place, name);
}

int dump_place_reopen(const struct dump_place* place)
{
    return above_standard_streams(open(place->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

void dump_place_unmap(struct dump_place* place)
{
    if (place->marker)
        munmap(place->marker, marker_size);
    place->marker = NULL;
}
