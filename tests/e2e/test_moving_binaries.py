"""Binaries that are deleted, replaced, hidden or copied still get their own names."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BIN, CLOCK, build, burned, burner, counts, most_of, own_programs, profile, rows, run, sh, shell_wait, start

pytestmark = pytest.mark.usefixtures("live")
IDS = ["-Wl,--build-id", "-Wl,--build-id=none", "-Wl,--build-id=0xabcd", "-Wl,--build-id=0x" + "12" * 20]


def assert_each_burned(seconds, *names):
    found = counts()
    assert [found[name] for name in names] == [burned(seconds)] * len(names), found


@pytest.mark.parametrize("build_id", IDS)
@pytest.mark.parametrize("replace", ["cp", "mv"])
def test_two_builds_at_one_path_that_differ_only_in_a_name(build_id, replace):
    for name, output in (("aaaa", "app"), ("bbbb", "new"), ("cccc", "later")):
        burner(name, output, build_id, seconds=0.2)
    profile("sh", "-c", f"./app; {replace} new app; ./app")
    sh("touch -r app later; cp -p later app")
    assert_each_burned(0.2, "aaaa", "bbbb")


@pytest.mark.parametrize("script", [f"./app & {shell_wait('[ /proc/$!/exe -ef app ]')}; rm app; wait", "./app; rm app",
                                    "unshare -m -p -f sh -c 'mount -t tmpfs none in; cp app in/x; rm app; exec in/x'",
                                    "unshare -m sh -c 'mount --bind app decoy; exec ./decoy'", "./from_memfd"],
                         ids=["removed while it runs", "removed afterwards", "in a container", "behind a mount", "in a memfd"])
def test_a_binary_that_is_not_at_its_path(script):
    burner("work")
    burner("wrong", "decoy")
    os.mkdir("in")
    build("""#include <fcntl.h>
        #include <sys/mman.h>
        #include <sys/sendfile.h>
        #include <unistd.h>
        int main(int n, char** v) { int fd = memfd_create("x", MFD_CLOEXEC); sendfile(fd, open("app", 0), 0, 1 << 20); unlink("app"); fexecve(fd, v, v + n); }""", "from_memfd")
    profile("sh", "-c", script)
    assert counts()["work"] > most_of(0.3) and "BURN" in run("opannotate", "-s", "-i", "work").stdout


def test_a_deleted_program_that_is_older_than_the_collector(daemon):
    target = start(build("#include <stdio.h>\nKEEP void work(void) { BURN(0.3); }\nint main(void) { getchar(); work(); }"), stdin=subprocess.PIPE)
    os.unlink("app")
    run("opcontrol", "--start")
    target.communicate(b"\n")
    run("opcontrol", "--dump")
    assert counts(own_programs())["work"] > most_of(0.3)


def test_short_programs_and_reused_pids(daemon):
    burner("aaaa", "one", seconds=0.004), burner("bbbb", "two", seconds=0.004)
    run("opcontrol", "--start")
    sh("unshare -p -f sh -c 'for i in $(seq 40); do ./one; ./two; done'")
    run("opcontrol", "--dump")
    assert {(row["image"], row["symbol"]) for row in rows("-l", "-i", "aaaa,bbbb", own_programs())} == {("one", "aaaa"), ("two", "bbbb")}


def test_another_library_at_the_same_address():
    for name in ("aaaa", "bbbb"):
        build(f"KEEP void {name}(void) {{ BURN(0.2); }}", f"{name}.so", "-shared", "-fPIC")
    done = profile(build("""#include <dlfcn.h>
        #include <stdio.h>
        static void call(const char* path, const char* name) { void* h = dlopen(path, RTLD_NOW); void (*f)(void) = dlsym(h, name); printf("%p\\n", f); f(); dlclose(h); }
        int main(void) { call("./aaaa.so", "aaaa"); call("./bbbb.so", "bbbb"); }"""))
    assert len(set(done.stdout.split())) == 1
    assert_each_burned(0.2, "aaaa", "bbbb")


def test_exec_from_a_thread_after_the_main_thread_has_exited():
    burner("after", "next", "-no-pie")
    profile(build("""#include <pthread.h>
        #include <unistd.h>
        KEEP void* before(void* p) { BURN(0.3); execl("./next", "next", NULL); return p; }
        int main(void) { pthread_t t; pthread_create(&t, 0, before, 0); pthread_exit(0); }""", "app", "-no-pie"))
    assert_each_burned(0.3, "before", "after")
    assert {row["app"] for row in rows("-l", "-i", "after")} == {"next"}


@pytest.mark.parametrize("how", ["mmap", "mremap"])
@pytest.mark.parametrize("changed", [0, 1])
def test_text_on_anonymous_pages_is_named_only_if_it_matches(how, changed):
    profile(build(f"""#include <string.h>
        #include <sys/mman.h>
        #include <unistd.h>
        __asm__(".text\\n.balign 4096\\n.type moved,@function\\nmoved: dec %rdi\\njnz moved\\nret\\n.size moved,.-moved\\n.balign 4096");
        void moved(long);
        int main(void) {{
            char* copy = mmap(0, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            memcpy(copy, moved, 4096);
            copy[100] ^= {changed};
            if ({int(how == "mmap")}) {{
                mmap(moved, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
                memcpy(moved, copy, 4096);
            }} else {{
                mprotect(copy, 4096, 5);
                mremap(copy, 4096, 4096, MREMAP_MAYMOVE | MREMAP_FIXED, moved);
            }}
            REPEAT_FOR(0.4) moved(1000000);
            usleep(100000);
        }}"""))
    assert counts()["moved"] == (0 if changed else burned(0.4))


def test_text_on_a_huge_page_in_a_process_that_is_older_than_the_collector(daemon):
    target = start(build("""#include <stdio.h>
        #include <string.h>
        #include <sys/mman.h>
        __asm__(".text\\n.balign 0x200000\\n.type moved,@function\\nmoved: dec %rdi\\njnz moved\\nret\\n.size moved,.-moved\\n.balign 0x200000");
        void moved(long);
        static char copy[2 << 20];
        int main(void) {
            memcpy(copy, moved, sizeof copy);
            madvise(mmap(moved, sizeof copy, 7, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), sizeof copy, MADV_HUGEPAGE);
            memcpy(moved, copy, sizeof copy);
            puts("ready"), fflush(stdout), getchar();
            REPEAT_FOR(0.3) moved(1000000);
        }""", "app", "-no-pie"), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    target.stdout.readline()
    run("opcontrol", "--start")
    target.communicate(b"\n")
    run("opcontrol", "--dump")
    assert counts(own_programs())["moved"] > most_of(0.3)


def test_hostile_names_stay_text():
    name = os.fsdecode(b"=a\x1b[31m\n<b>,\"\xff*;.. (deleted)x")
    build('#include <sys/prctl.h>\nKEEP void work(void) { prctl(PR_SET_NAME, "../\\033]0;\\377"); BURN(0.2); }\nint main(void) { work(); }')
    os.rename("app", name)
    profile("-t", "-g", f"./{name}")
    for words in ([], ["-l"], ["-c"], ["--explain"], *([f"--format={kind}", "-l"] for kind in ("xml", "csv", "json", "folded"))):
        text = run("opreport", *words).stdout
        assert "\x1b" not in text and text.encode().decode() == text
    assert rows("-l")[0]["image"].startswith("'=a\\x1b[31m\\x0a<b>,\"\\xff") and rows("-l")[0]["symbol"] == "work"


def test_saved_copies_are_no_more_readable_than_the_original():
    os.mkdir("private", 0o700)
    burner("hidden", "private/app"), burner("privileged", "setuid")
    sh("chmod 4755 setuid; touch -d 2001-01-01 setuid")
    profile("sh", "-c", "private/app; ./setuid; python3 -c 0")
    modes = {b"hidden" in path.read_bytes(): path.stat() for path in Path("oprofile_data/samples/current/saved").iterdir() if path.stat().st_size < 30000}
    assert (modes[True].st_mode & 0o7777, modes[False].st_mode & 0o7777, os.stat("setuid").st_nlink) == (0o600, 0o644, 1)
    assert not any(path.read_bytes() == Path("/bin/sh").read_bytes() for path in Path("oprofile_data/samples/current/saved").iterdir())


def test_without_a_copy_a_replaced_binary_is_never_used():
    profile(burner("right"))
    shutil.rmtree("oprofile_data/samples/current/saved")
    sh("mkdir old; mv app old")
    burner("wrong")
    done = run("opreport", "-l")
    assert "wrong" not in done.stdout and "another build" in done.stderr and "--image-path" in done.stderr
    assert "searched:" in run("opreport", "--explain").stdout and counts("--image-path=old")["right"] > most_of(0.3)


def test_a_system_file_that_an_upgrade_removes():
    burner("work")
    run("unshare", "-m", "sh", "-ec", f"mount -t tmpfs none /usr/games; cp app /usr/games; rm app; "
        f"{BIN}/operf -e {CLOCK} --flush-interval=0.1 sh -c '/usr/games/app; sleep 0.4; rm /usr/games/app'")
    assert counts()["work"] > most_of(0.3)


def test_a_large_program_that_is_overwritten_at_once():
    build("char big[8 << 20] = {1};\nKEEP void work(void) { BURN(0.4); }\nint main(void) { work(); }")
    profile("sh", "-c", "./app; cp /bin/true app")
    assert counts()["work"] > most_of(0.4)


def test_equal_programs_at_two_paths_stay_two_applications():
    burner("work", seconds=0.1)
    profile("sh", "-c", "mkdir b; cp app b; ./app; b/app; b/app")
    assert [int(row["samples"]) for row in rows("-l", "-f", "-i", "work")] == [burned(0.2), burned(0.1)]
