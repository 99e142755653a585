"""What the tests of the HTML report share: the browsers, and recordings that are made once."""
import os
import shutil

import pytest
from browser.tab import BROWSERS, Tab
from laid_perf import CALLCHAIN, IN_USER, Recording, words
from support import CLOCK, TOP, WORKLOADS, build, profile, require, run

# Each function takes a known number of page faults.
FAULTS = """
#include <pthread.h>
#include <sys/mman.h>
#define TOUCH(count) for (char *page = fresh(count), *end = page + 4096 * (count); page < end; page += 4096) *(volatile char*)page = 1
volatile int calls;
static char* fresh(long count) {
    char* pages = mmap(0, 4096 * count, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, 4096 * count, MADV_NOHUGEPAGE);
    return pages;
}
static inline __attribute__((always_inline)) void shared(void) { TOUCH(50); }
KEEP void doubled(void) { TOUCH(AFTER ? 2000 : 1000); shared(); ++calls; }
KEEP void steady(void) { TOUCH(AFTER ? 810 : 800); shared(); ++calls; }
KEEP void removed(void) { TOUCH(200); }
KEEP void recursive(int depth) { TOUCH(10); if (depth) recursive(depth - 1); ++calls; }
KEEP void both(void) {
    TOUCH(4);
    BURN(0.05);
    TOUCH(10);
}
KEEP void* helper(void* unused) { pthread_setname_np(pthread_self(), "<b>helper"); both(); return 0; }
int main(void) {
    pthread_t thread;
    doubled();
    steady();
    if (!AFTER) removed();
    recursive(4);
    both();
    pthread_create(&thread, 0, helper, 0);
    return pthread_join(thread, 0);
}
"""
PHASES = """
volatile int sum;
KEEP void work(void) { ++sum; }
KEEP void early(void) { ++sum; }
KEEP void late(void) { ++sum; }
int main(void) { return 0; }
"""


@pytest.fixture(scope="session", params=BROWSERS)
def tab(request):
    require(shutil.which(request.param) and (TOP / "node_modules/puppeteer-core").exists(), "tests/run installs the browsers and their driver")
    opened = Tab(request.param)
    yield opened
    opened.close()


def record_shop():
    """The session `shop`: C++ at -O2, with stacks."""
    shutil.copy(WORKLOADS / "shop.cpp", ".")
    run("g++", "-O2", "-g", "shop.cpp", "-o", "shop-app")
    profile("-g", "-d", "shop", "./shop-app", 20)


def record_faults():
    """The sessions `before` and `after`, with stacks; `flat`, of the same build as `before`; and `two`, with two events."""
    os.mkdir("old")
    os.mkdir("new")
    old, new = build(FAULTS, "old/app", "-DAFTER=0"), build(FAULTS, "new/app", "-DAFTER=1")
    with_stacks = ["-g", "--stack-size=2048", "--buffer-size=8000"]
    for session, flags, app in (("before", with_stacks, old), ("after", with_stacks, new), ("flat", [], old), ("two", ["-e", CLOCK], old)):
        run("operf", *flags, "-e", "page-faults:1", "-d", session, app)


def lay_phases():
    """The session `phases`: a sample each millisecond, for 2 s in early, and then for 1 s in late. Both call work."""
    app = os.path.abspath(build(PHASES, "phases-app", "-fno-ipa-icf"))
    base = 0x400000
    starts = {name: base + int(address, 16) for address, _, name in map(str.split, run("nm", "--defined-only", app).stdout.splitlines())}
    laid = Recording(CALLCHAIN)
    laid.program(app, base)
    for millisecond in range(3000):
        phase = "early" if millisecond < 2000 else "late"
        stack = [starts[phase] + 1, starts["main"] + 1]
        stack = [starts["work"], *stack] if millisecond % 5 == 0 else stack
        laid.sample(stack[0], 10**9 + millisecond * 10**6, words(len(stack) + 1, IN_USER, *stack))
    run("opimport", "--session-dir=phases", laid.save())


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    require(os.geteuid() == 0 and run("opcontrol", "--check", status=None).returncode == 0, "live sampling needs root and perf events")
    folder = tmp_path_factory.mktemp("page")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        record_shop()
        record_faults()
        lay_phases()
    return folder


@pytest.fixture
def show(tab, recordings, work):
    """Links the recordings into the test's folder. Gives a function that opens opreport's page, and returns its stderr."""
    for session in ("shop", "before", "after", "flat", "two", "phases"):
        (work / session).symlink_to(recordings / session)

    def write_and_open(*terms, **how):
        done = run("opreport", "--format=html", "-o", "report.html", *terms)
        tab.open("report.html", **how)
        return done.stderr

    return write_and_open
