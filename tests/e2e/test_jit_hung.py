"""A perf map or jitdump on a file system that hangs costs that process's names for so long, and nothing else."""
import os
import subprocess
from pathlib import Path

import pytest
from hanging_fs import HangingFs
from support import build, counts, most_of, require, run, start, wait_until

# app map|dump FOLDER NAME: writes its file in FOLDER, which it sees again as /tmp. Lives until its input ends.
APP = r"""#include <stdint.h>
    #include <fcntl.h>
    #include <stdio.h>
    #include <string.h>
    #include <sys/mman.h>
    #include <unistd.h>
    int main(int count, char** words) {
        char path[4096], name[8] = {0}, *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        const int is_dump = words[1][0] == 'd';
        memcpy(code, "\x48\xff\xcf\x75\xfb\xc3", 6), strncpy(name, words[3], 7);
        sprintf(path, is_dump ? "%s/jit-1.dump" : "%s/perf-%d.map", words[2], getpid());
        FILE* file = fopen(path, "w");
        const uint32_t header[10] = {0x4a695444, 1, 40, 62};
        const uint64_t record[] = {64ULL << 32, 0, 0, (uintptr_t)code, (uintptr_t)code, 6, 0};
        if (is_dump) fwrite(header, 40, 1, file), fwrite(record, 56, 1, file), fwrite(name, 8, 1, file);
        else fprintf(file, "%p 6 %s\n", code, name);
        fclose(file);
        if (is_dump && mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, open("/tmp/jit-1.dump", O_RDONLY), 0) == MAP_FAILED) return 1;
        REPEAT_FOR(0.3) ((void (*)(long))code)(1000000);
        puts("ran"), fflush(stdout);
        return getchar() != EOF;
    }"""


def run_with_tmp(tmp, *words):
    """Returns the program once it has run its JIT code."""
    app = start("unshare", "-m", "sh", "-ec", f'mount --bind {tmp} /tmp; exec ./app "$@"', "sh", *words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert app.stdout.readline() == b"ran\n"
    return app


def dumped_counts():
    run("opcontrol", "--dump")
    return counts()


def unnamed_in(found):
    return sum(count for name, count in found.items() if name.startswith("anon "))


@pytest.mark.parametrize("file, calls", [("map", ["read"]), ("map", []), ("dump", ["read"]), ("dump", ["open"])])
def test_names_follow_when_the_file_system_answers(daemon, file, calls):
    require(os.path.exists("/dev/fuse"), "the kernel has no FUSE")
    app = build(APP)
    Path("real").mkdir()
    Path("healthy").mkdir()
    run("opcontrol", "--start", "--separate=lib", "--callgraph=64", f"--image={app}")
    with HangingFs("real", "mnt") as fs:
        fs.hang(*calls)
        with run_with_tmp("mnt", file, "real", "stuck"), run_with_tmp("healthy", file, "healthy", "well"):
            wait_until(lambda: dumped_counts()["well"] > most_of(0.3))
            assert fs.unanswered() > 0
            assert counts()["stuck"] == 0 and unnamed_in(counts()) > most_of(0.3)
            assert "did not answer" in run("opreport", "-l", "--explain").stderr
            fs.resume()
            wait_until(lambda: dumped_counts()["stuck"] > most_of(0.3))
