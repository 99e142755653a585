"""Real ARM kernels under QEMU, with 256 MB. A board boots once for many tests, which read what it left."""
import os
import shutil
from pathlib import Path

import pytest
from support import TOP, build, run

TRIPLES = {"armhf": "arm-linux-gnueabihf", "arm64": "aarch64-linux-gnu"}


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """All tests of one board run together. pytest's own order would boot both again around a test that is for only one."""
    items.sort(key=lambda item: "arm64" in item.name)


@pytest.fixture(scope="session", params=TRIPLES)
def arch(request):
    assert (TOP / f"build/{request.param}/bin/oprofiled").exists(), f"run utils/cross-build {request.param} first"
    run(TOP / "utils/fetch-arm", request.param, "kernel", "headers")
    return request.param


@pytest.fixture(scope="session")
def triple(arch):
    return TRIPLES[arch]


@pytest.fixture(scope="session")
def driver(arch, tmp_path_factory):
    """The folder of the test modules and their sources."""
    folder = tmp_path_factory.mktemp(f"{arch}-driver")
    run(TOP / "tests/board/build-module", arch, folder)
    return folder


def build_programs(arch):
    compiler = f"{TRIPLES[arch]}-gcc"
    Path("unstripped").mkdir()
    build("split.c", "unstripped/split-stripped", "-static", compiler=compiler)
    run(f"{TRIPLES[arch]}-strip", "unstripped/split-stripped", "-o", "split-stripped")
    # The chain runs through the shared libc, which has no symbol table and no frame pointers.
    for name, triple in {"": TRIPLES[arch], "32": TRIPLES["armhf"]}.items():
        loader = next(Path(f"/usr/{triple}/lib").glob("ld-linux*"))
        Path(f"lib{name}").mkdir()
        for library in (loader, loader.parent / "libc.so.6"):
            shutil.copy(library, f"lib{name}")
        dynamic = f"-Wl,--dynamic-linker=/host/lib{name}/{loader.name},-rpath=/host/lib{name}"
        if not name or arch == "arm64":
            build("chain.c", f"chain{name}", dynamic, *(["-mbranch-protection=standard"] if "64" in triple else []), compiler=f"{triple}-gcc")
            build("pages.c", f"pages{name}", dynamic, compiler=f"{triple}-gcc")
        if not name:
            build("copies.c", "copies", dynamic, "-fno-builtin", compiler=compiler)
            build("waits.c", "waits", dynamic, compiler=compiler)
            build("deadlock.c", "deadlock", dynamic, compiler=compiler)
    build("calls.c", "calls", "-static", *(["-marm"] if arch == "armhf" else []), compiler=compiler)
    build("short_tasks.c", "short-tasks", "-static", compiler=compiler)
    build("calls.c", "calls32", "-static", compiler=f"{TRIPLES['armhf']}-gcc")


@pytest.fixture(scope="session")
def booted(arch, driver, tmp_path_factory):
    folder = tmp_path_factory.mktemp(arch)
    folder.chmod(0o755)
    os.chdir(folder)
    shutil.copytree(driver, "module")
    build_programs(arch)
    if arch == "arm64":
        run(TOP / "utils/fetch-arm", arch, "python")
        shutil.copytree(TOP / f"build/{arch}/python", "python", symlinks=True, ignore=shutil.ignore_patterns("gconv", "share"))
        shutil.copy(TOP / "tests/workloads/shop.py", ".")
    for script in (TOP / "tests/board").glob("*.sh"):
        shutil.copy(script, ".")
    run(TOP / "tests/board/run-guest", arch, ".", "profile.sh")
    return folder


@pytest.fixture
def results(booted):
    """Works in the folder that profile.sh filled."""
    os.chdir(booted)
