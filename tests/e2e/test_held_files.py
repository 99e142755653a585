"""The collector's open files neither keep a file system busy nor run out."""
import os
import shutil
from pathlib import Path

import pytest
from support import BIN, CLOCK, ROOM_FOR_STACKS, assert_known_chains, build, burned, burner, command, counts, most_of, own_programs, run, shell_wait, stacks

pytestmark = pytest.mark.usefixtures("live")
MOUNT = "mount -t tmpfs none m && cp app m"


@pytest.mark.parametrize("namespace", ["shared", "the job's own"])
@pytest.mark.parametrize("mount", [MOUNT, "mkdir d; cp app d; mount --bind d m"])
def test_a_file_system_can_be_unmounted_as_soon_as_its_program_has_ended(namespace, mount):
    burner("work")
    os.mkdir("m")
    operf, unshare = command("operf", "-e", CLOCK), ["unshare", "-m"]
    run(*(unshare + operf if namespace == "shared" else operf + unshare), "sh", "-ec", f"{mount}; rm app; m/app; umount m")
    assert counts()["work"] > most_of(0.3)


def test_stacks_through_a_program_that_is_then_unmounted():
    build("chain.c")
    os.mkdir("m")
    run("unshare", "-m", *command("operf", "-g", ROOM_FOR_STACKS, "-e", CLOCK), "sh", "-ec", f"{MOUNT}; rm app; m/app 0.2; {shell_wait('umount m')}")
    assert_known_chains(stacks(), 5)


def test_a_large_program_is_kept_before_its_file_system_goes(daemon):
    build("char big[20 << 20] = {1};\nKEEP void work(void) { BURN(0.5); }\nint main(void) { work(); }")
    os.mkdir("m")
    run("opcontrol", "--start")
    run("unshare", "-m", "sh", "-ec", f"{MOUNT}; rm app; m/app; {BIN}/opcontrol --reset; m/app; {BIN}/opcontrol --dump; umount m")
    assert counts(own_programs())["work"] > most_of(0.5)


def test_a_program_that_is_replaced_on_another_file_system_gets_its_own_names():
    burner("aaaa", seconds=0.2), burner("bbbb", "new", seconds=0.2)
    os.mkdir("m")
    run("unshare", "-m", *command("operf", "-e", CLOCK), "sh", "-ec", f"{MOUNT}; m/app; sleep 0.1; cp new m/app; m/app; rm app new")
    assert [counts()[name] for name in ("aaaa", "bbbb")] == [burned(0.2), burned(0.2)]


# A file stays open until the collector has copied it, so a job that outruns a stalled collector would need more descriptors.
WAIT_FOR_COPIES = """#include <glob.h>
    #include <stdio.h>
    #include <unistd.h>
    static void wait_for_copies(size_t wanted) {
        glob_t copies = {0};
        for (int tries = 0; tries < 1000 && copies.gl_pathc < wanted; tries++) {
            glob("oprofile_data/samples/current/saved/*", 0, 0, &copies);
            usleep(5000);
        }
    }
"""


@pytest.mark.parametrize("flags", [[], ["-g", "--stack-size=4K"]])
def test_any_limit_on_descriptors_keeps_every_name_or_is_refused_beforehand(flags):
    names = [f"work{number}" for number in range(12)]
    for name in names:
        build(f"KEEP void {name}(void) {{ BURN(0.015); }}", f"lib{name}.so", "-shared", "-fPIC")
    calls = " ".join(f"void {name}(void); {name}(); wait_for_copies({number + 1});" for number, name in enumerate(names))
    app = build(WAIT_FOR_COPIES + f'int main(void) {{ {calls} fopen("ran", "w"); }}',
                "app", "-L.", "-Wl,-rpath,$ORIGIN", *(f"-l{name}" for name in names))
    accepted = 0
    for limit in range(12, 200):
        done = run("prlimit", f"--nofile={limit}", *command("operf", "-e", CLOCK), *flags, app, status=None)
        if not Path("ran").exists():
            assert done.returncode == 1 and "ulimit -n" in done.stderr and accepted == 0, done.stderr
            continue
        os.remove("ran")
        assert done.returncode == 0 and set(names) <= set(counts()) and "descriptors" not in run("opreport", "--explain").stdout
        shutil.rmtree("oprofile_data")
        if (accepted := accepted + 1) == 3:
            break
    assert accepted == 3


def test_a_deleted_program_is_copied_once_the_disk_has_room():
    burner("work")
    os.mkdir("disk")
    job = "./app; rm app; sleep 0.3; rm disk/filler"
    run("unshare", "-m", "sh", "-ec", f"""mount -t tmpfs -o size=4M none disk; head -c 3500K /dev/zero > disk/filler
        {BIN}/operf -e {CLOCK} -d disk/s --flush-interval=0.1 sh -c '{job}'; cp -r disk/s oprofile_data""")
    assert counts()["work"] > most_of(0.3)


def test_a_removed_system_file_is_copied_once_the_disk_has_room(work):
    for folder in ("disk", "games"):
        os.mkdir(folder)
    shutil.move(burner("work"), "games")
    warned = shell_wait('grep "has been removed or replaced" log')
    job = f"/usr/games/app; sleep 0.3; rm games/app; {warned}; rm disk/filler"
    # The folder takes the place of a system folder, on a mount that the collector keeps busy anyway.
    run("unshare", "-m", "sh", "-ec", f"""mount -t tmpfs -o size=4M none disk; head -c 3500K /dev/zero > disk/filler
        mount --bind games /usr/games; cd /usr/games
        {BIN}/operf -e {CLOCK} -d {work}/disk/s --flush-interval=0.1 sh -c 'cd {work}; {job}' 2> {work}/log
        cp -r {work}/disk/s {work}/oprofile_data""")
    assert counts()["work"] > most_of(0.3)


def test_thousands_of_libraries_in_one_program_all_keep_their_names():
    libraries = 2300
    build("KEEP void work(void) { for (volatile int spin = 0; spin < 600000; spin = spin + 1) {} }", "lib0.so", "-shared", "-fPIC")
    for number in range(1, libraries):
        shutil.copy("lib0.so", f"lib{number}.so")
    app = build("""#include <dlfcn.h>
        #include <stdio.h>
        int main(void) {
            for (int number = 0; number < %d; number++) {
                char path[32];
                sprintf(path, "./lib%%d.so", number);
                ((void (*)(void))dlsym(dlopen(path, RTLD_NOW), "work"))();
            }
        }""" % libraries)
    run("operf", "-e", CLOCK, app)
    found = counts(f"lib-image:{os.getcwd()}/lib*")
    unnamed = [name for name in found if name.endswith(".so")]
    assert found["work"] > 0.5 * found.total() and not unnamed and "descriptors" not in run("opreport", "--explain").stdout
