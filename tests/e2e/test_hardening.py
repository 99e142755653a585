"""The defences that the build and the systemd unit add."""
import os
import re
from pathlib import Path

import pytest
from privileges import assert_protected_segments, is_position_independent, unit_setting
from support import BIN, require, run

COLLECTORS = ["oprofiled", "opcontrol", "operf", "ocount"]
UNIT = "lib/systemd/system/oprofiled.service"


def build_setting(name):
    return re.search(rf"^{name}:\w+=(.*)", (BIN.parent / "CMakeCache.txt").read_text(), re.M)[1]


def install(prefix, staging=""):
    run("cmake", "--install", BIN.parent, "--component", "unit", "--prefix", prefix, env=os.environ | {"DESTDIR": str(staging)})


@pytest.mark.parametrize("name", [*COLLECTORS, "opreport", "opbrowse", "opannotate", "oparchive", "opgprof", "opimport", "ophelp", "oppush", "opfleet"])
def test_a_command_is_built_with_the_toolchains_defences(name):
    require(build_setting("OPSUITE_PIE") == "ON" and build_setting("CMAKE_BUILD_TYPE") == "Release", "this is not the default build")
    assert is_position_independent(BIN / name)
    assert_protected_segments(BIN / name)
    assert "__stack_chk_fail" in run("readelf", "-W", "--dyn-syms", BIN / name).stdout


def test_our_own_calls_are_fortified():
    """A command will not do as proof, since it holds parts of Debian's fortified libraries."""
    require(build_setting("CMAKE_BUILD_TYPE") == "Release", "this is not the default build")
    libraries = [BIN.parent / path for path in ("daemon/libcollector.a", "libop/libop.a", "libutil++/libutil_core.a")]
    assert re.search(r"UND __\w+_chk$", run("readelf", "-sW", *libraries).stdout, re.M)


@pytest.mark.parametrize("name", COLLECTORS)
def test_a_collector_starts_without_libpfm4s_tables(name):
    """Relocating them would take more than a megabyte."""
    assert "libpfm" not in run("readelf", "-d", BIN / name).stdout
    assert " pfm_initialize\n" not in run("readelf", "-sW", BIN / name).stdout


@pytest.mark.parametrize("prefix, daemon", [("/opt/op", "/opt/op/bin/oprofiled"), ("/", "/bin/oprofiled"),
                                            ("/opt/50% more", '"/opt/50%% more/bin/oprofiled"')])
def test_the_unit_names_the_installed_daemon_and_not_the_staging_folder(prefix, daemon, work):
    install(prefix, staging=work)
    assert f"\nExecStart={daemon} --foreground " in Path(f"{work}{prefix}", UNIT).read_text()


def test_the_pushers_unit_has_no_privileges(work):
    install(work / "prefix")
    unit = work / "prefix" / UNIT.replace("oprofiled", "oppush")
    os.mkdir("prefix/bin")
    os.symlink(BIN / "oppush", "prefix/bin/oppush")
    assert "oppush.service" not in run("systemd-analyze", "verify", "--man=no", unit).stderr
    rating = run("systemd-analyze", "security", "--offline=true", unit).stdout
    assert float(re.search(r"exposure level for oppush.service: ([\d.]+)", rating)[1]) <= 2.5


def test_systemd_accepts_the_unit_and_rates_it_as_hardened(work):
    install("relative prefix")
    unit = work / "relative prefix" / UNIT
    os.mkdir("relative prefix/bin")
    os.symlink(BIN / "oprofiled", "relative prefix/bin/oprofiled")
    assert "oprofiled.service" not in run("systemd-analyze", "verify", "--man=no", unit).stderr
    rating = run("systemd-analyze", "security", "--offline=true", unit).stdout
    assert float(re.search(r"exposure level for oprofiled.service: ([\d.]+)", rating)[1]) <= 4.0
    assert unit_setting("MemoryMax") and len(unit_setting("CapabilityBoundingSet")) <= 10
