// For LD_PRELOAD. While the file that HANG_WHILE names exists, fdatasync() and writes to regular files hang.
// The file HANG_WHILE.met is made once one does.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void hang_if_wanted(int fd)
{
    const char* flag = getenv("HANG_WHILE");
    struct stat status;
    if (!flag || access(flag, F_OK) != 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    if (status.st_nlink == 0) // a memfd, which is on no disk
        return;
    char mark[4096];
    snprintf(mark, sizeof mark, "%s.met", flag);
    close(open(mark, O_WRONLY | O_CREAT, 0644));
    while (access(flag, F_OK) == 0)
        usleep(10000);
}

int fdatasync(int fd)
{
    hang_if_wanted(fd);
    return syscall(SYS_fdatasync, fd);
}

ssize_t write(int fd, const void* bytes, size_t size)
{
    hang_if_wanted(fd);
    return syscall(SYS_write, fd, bytes, size);
}
