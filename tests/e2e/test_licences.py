"""What each command links, against doc/licences.md."""
import hashlib
import re

import pytest
from support import BIN, TOP, run

CHECK = TOP / "utils/check-licences"
PAGE = (TOP / "doc/licences.md").read_text()
FREE_OF_LIBBFD = ["oprofiled", "opimport"]
BOUND_TO_GPL_3 = ["opcontrol", "operf", "ocount", "ophelp", "opreport", "opbrowse", "opannotate", "oparchive", "opgprof", "oppush", "opfleet"]


def test_commands_without_libbfd_go_with_gpl_2():
    run(CHECK, *(BIN / name for name in FREE_OF_LIBBFD))


@pytest.mark.parametrize("name", BOUND_TO_GPL_3)
def test_the_check_refuses_libbfd_whether_it_is_static_or_shared(name):
    assert "links libbfd, which is not known to go with GPL-2" in run(CHECK, BIN / name, status=1).stderr


@pytest.mark.parametrize("name", FREE_OF_LIBBFD + BOUND_TO_GPL_3)
def test_the_table_has_every_library_of_a_command(name):
    rows = re.findall(r"^\| (.+?) \| .+? \| (.+?) \|$", PAGE, re.M)
    # A row's last cell names the commands that have its libraries, or says "all" and names those that do not.
    listed = {library for libraries, users in rows if (f"`{name}`" in users) != users.startswith("all")
              for library in re.findall(r"`([\w+]+)`", libraries)}
    assert set(run(CHECK, "--list", BIN / name).stdout.split()[1:]) <= listed


@pytest.mark.parametrize("name, needed", [("libopagent.so", set()), ("libjvmti_oprofile.so", {"libopagent"})])
def test_an_agent_needs_only_the_c_library(name, needed):
    dynamic = run("readelf", "-d", BIN.parent / "lib" / name).stdout
    assert set(re.findall(r"NEEDED.*\[(\w+)", dynamic)) - {"ld"} == needed | {"libc"}


def test_the_recipes_have_this_version_and_licence():
    version = run("oprofiled", "--version").stdout
    version = re.search(r"\d+\.\d+\.\d+", version)[0]
    recipe = (TOP / f"packaging/meta-opsuite/recipes-kernel/opsuite/opsuite_{version}.bb").read_text()
    assert f"md5={hashlib.md5((TOP / 'LICENSE').read_bytes()).hexdigest()}" in recipe
    buildroot = (TOP / "packaging/buildroot/package/opsuite/opsuite.mk").read_text()
    openwrt = (TOP / "packaging/openwrt/opsuite/Makefile").read_text()
    assert f"OPSUITE_VERSION = {version}\n" in buildroot and f"PKG_VERSION:={version}\n" in openwrt
    options = set(re.findall(r"^option\((\w+)", (TOP / "CMakeLists.txt").read_text(), re.M))
    assert set(re.findall(r"-D(OPSUITE_\w+)", recipe + buildroot + openwrt)) <= options
