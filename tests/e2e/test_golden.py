"""The report tools on stored sessions, compared whole (stdout, stderr, exit status) with tests/golden/NAME.txt.

OPSUITE_UPDATE_GOLDEN=1 rewrites those files. Read their diff before you commit it: scripts rely on this output.
To add a case, add a line to COMMANDS. The README of each folder in tests/fixtures describes its sessions.
"""
import difflib
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from golden.decode import readable
from support import BIN, TOP

FIXTURES = [TOP / "tests/fixtures/format-1", TOP / "tests/fixtures/format-2"]
EXPECTED = TOP / "tests/golden"
# Nothing is inherited, so the time zone, the locale and debuginfod's servers are not the user's.
ENVIRONMENT = {"TZ": "UTC", "LC_ALL": "C", "OPSUITE_CACHE_DIR": ""}
# What a command writes to this file, or below this folder, is compared too.
OUTPUT = "out"

# Each table is named SESSION or SESSION-TOPIC, and its commands find that session as ./oprofile_data.
COMMANDS = {
    "flat": """
        opreport
        opreport -f -n
        opreport -x
        opreport -% -r
        opreport --merge=lib
        opreport -t 10
        opreport -l
        opreport -l -g -w -a
        opreport -l -f -g -n
        opreport -l -x
        opreport -l -t 5
        opreport -l -r
        opreport -l --sort=symbol
        opreport -l -w --sort=image,vma
        opreport -l -g --sort=debug
        opreport -l --sort=app-name,sample
        opreport -l -i leaf,encode
        opreport -l -i 'shop::*' -e '*parse*'
        opreport -l -e leaf
        opreport -l -D none
        opreport -l -D smart
        opreport -l --inline
        opreport -d
        opreport -d -g -% -i leaf,transform
        opreport -d --inline -t 10
        opreport -c -t 10
        opreport --explain
        opreport -l -o out
        opreport -l libcodec.so
        opreport -l 'lib*'
        opreport -l image:app
        opreport -l lib-image:libcodec.so
        opreport -l image-exclude:libcodec.so
        opreport session:previous
        opreport session:current,previous
        opreport 'session:*' session-exclude:current
        opreport archive:flat,stacks
        opreport --session-dir=. -l
    """,
    "field": """
        opreport -l
        opreport -l archive:oprofile_data/case.opz
        opreport --format=folded archive:oprofile_data/case.opz
    """,
    "flat-formats": """
        opreport -X
        opreport -X -l -g
        opreport -X -d -i leaf,encode
        opreport --format=csv
        opreport --format=csv -l -g -w -a
        opreport --format=csv -l -n -f --inline
        opreport --format=csv -d -g -t 10
        opreport --format=json
        opreport --format=json -l -g
        opreport --format=json -d -i leaf
        opreport --format=folded
        opreport --format=pprof
        opreport --format=html
        opgprof -o out app
        oparchive -l
        oparchive -l -x session:previous
        oparchive -l --sources --search-dirs=src --base-dirs=/golden/src
    """,
    "flat-times": """
        opreport --interval=1s
        opreport --interval=1h -l -t 10
        opreport --interval=1s -l -t 10 --format=csv
        opreport --interval=1s --format=json
        opreport '--since=2026-12-26 10:17:50'
        opreport '--until=2026-12-26 10:17:49'
        opreport session:current,previous '--since=2026-12-26 10:17:49' -l -t 10
        opreport --since=2026-12-27
    """,
    "flat-annotate": """
        opannotate --source --search-dirs=src --base-dirs=/golden/src
        opannotate --source --search-dirs=src -i transform
        opannotate --source --search-dirs=src --include-file=*.h -t 10 -D smart
        opannotate --source --search-dirs=src --exclude-file=*.h
        opannotate --source --search-dirs=src --base-dirs=/golden/src -o out libcodec.so
        opannotate --source
        opannotate --assembly
        opannotate --assembly -x -t 20 '--objdump-params=-M intel --show-raw-insn -l'
        opannotate --assembly --source --search-dirs=src --base-dirs=/golden/src -i leaf,encode
    """,
    "flat-differences": """
        opreport -l { session:previous } { }
        opreport -l -t 5 -g { session:current } { session:previous }
        opreport -l --significant { session:previous } { }
        opreport -l --fail-above=5 { session:previous } { }
        opreport -l --fail-above=50 { session:previous } { }
        opreport -l libcodec.so { archive:flat } { archive:stacks }
        opreport -l --format=csv { session:previous } { }
        opreport -l --format=json --significant { session:previous } { }
        opreport --compare=cost --fail-above=5 --fail-with=3 { session:previous } { }
        opreport --compare=cost -t 5 -r --format=csv { session:previous,current } { }
    """,
    "flat-refusals": """
        opreport --no-such-flag
        opreport --format=yaml
        opreport --sort=size
        opreport --merge=everything
        opreport -D pretty
        opreport -t many
        opreport --since=soon
        opreport --interval=0
        opreport --top
        opreport --significant
        opreport --format=pprof --interval=1s
        opreport --session-dir=absent
        opreport session:absent
        opreport archive:absent
        opreport no-such-image
        opreport -l -i no_such_symbol
        opreport event:cycles
        opreport cpu:0
        opreport tid:x
        opreport colour:red
        opreport { session:previous }
        opreport -d { session:previous } { }
        opreport { session:previous } { }
        opreport -l -X { session:previous } { }
        opannotate
        opannotate --assembly -o out
        opgprof
        opgprof -o out no-such-image
        oparchive
    """,
    "stacks": """
        opreport
        opreport -l
        opreport -c
        opreport -c -t 10 -% -g -w
        opreport -c -i descend,leaf -f
        opreport -c -x -e leaf -D smart -t 5
        opreport -c --inline -i spin
        opreport -c libcodec.so
        opreport -l --inclusive
        opreport -l --inclusive --inline -t 10
        opreport --inclusive libcodec.so
        opreport -l --inclusive { session:previous } { }
        opreport -l --inclusive -i nosuch
        opreport --format=folded archive:flat,stacks --merge=all -i leaf
    """,
    "stacks-formats": """
        opreport -c -X -t 10
        opreport -c --format=csv
        opreport -l --inclusive --format=csv
        opreport -l --inclusive --format=json -t 50
        opreport --format=folded
        opreport --format=folded --inline -D none
        opreport --format=folded libcodec.so
        opreport --format=folded -i descend
        opreport --format=folded -i leaf
        opreport --format=folded -e leaf
        opreport --format=pprof -o out
        opreport --format=html --search-dirs=src --base-dirs=/golden/src
        opreport --format=html { session:previous } { }
        opgprof -o out app
        opgprof -o out -t 10 libcodec.so
    """,
    "threads": """
        opreport
        opreport --merge=cpu
        opreport --merge=tid
        opreport --merge=tid,tgid -l
        opreport --merge=cpu -l -a
        opreport --merge=cpu -l -t 30
        opreport --merge=cpu -d -i leaf
        opreport --merge=all -l
        opreport -l cpu:1
        opreport -l tid:473
        opreport -l tgid:471 cpu:0-1 tid:471
        opreport cpu:7
        opreport -X -l
        opreport --format=csv -l
        opreport --format=csv --merge=tid
        opreport --format=json -l
        opreport --format=folded
        opreport --format=pprof
        opreport --format=html
        opreport -l --merge=cpu { tid:471 } { tid:473 }
        opannotate --source --merge=cpu --search-dirs=src --base-dirs=/golden/src
        opannotate --assembly --merge=tid,tgid -i leaf
        opgprof -o out app
    """,
    "threads-labels": """
        opreport --by=thread --merge=cpu
        opreport --by=cpu
        opreport --by=process,tid,cpu -a -r
        opreport --by=tid,cpu -t 30
        opreport --by=tid,cpu -i encode
        opreport --by=tid --merge=cpu -l -g -w
        opreport --by=tid --merge=cpu -d -i encode
        opreport --by=container,host --merge=all
        opreport --by=tid --format=csv
        opreport --by=cpu,tid --format=csv -l
        opreport --by=tid --merge=cpu --format=json
        opreport --by=tid --merge=cpu -X -t 20
        opreport --by=tid,cpu --format=folded
        opreport --by=tid --format=pprof lib-image:libcodec.so
        opreport --by=tid --format=html -i encode
        opreport --by=tid,cpu --interval=1s
        opreport --by=tid --merge=cpu { cpu:0 } { cpu:1 }
        opreport --by=tid --merge=cpu -l --fail-above=5 { cpu:1 } { cpu:0 }
        opreport --by=tid --merge=cpu --format=csv --significant { cpu:0 } { cpu:1 }
        opreport -l --merge=all label:tid=473 'label:process=a*'
        opreport -l --merge=all { label:cpu=0 } { label:cpu=1 }
        opannotate --assembly --by=cpu --merge=tgid -i encode
        opreport label:tid=1
        opreport label:tid=471 label:tid=473
        opreport label:thread
        opreport --by=
        opreport --by=a/b
        opreport --by=tid -g
        opreport --by=tid --explain
        opannotate --source --by=tid
        oparchive -l --by=tid
    """,
    "stacks-labels": """
        opreport --by=process -c -t 20
        opreport --by=process --inclusive -t 50
        opreport --by=cpu,thread,firmware
        opreport -l archive:stacks,board --by=process -p board-files -t 5
    """,
    "board-periods": """
        opreport archive:.,board --merge=all -t 5
        opreport archive:.,board --merge=all -l -t 3 --format=csv
        opreport archive:.,board --merge=all -l -t 20 count:1000000
        opreport archive:.,board --merge=all -X -i outer,poll_device
        opreport archive:.,board --format=folded -i outer,poll_device
        opreport archive:.,board --format=pprof tiny driver
        opreport archive:.,board --format=html tiny driver
        opreport archive:.,board --by=process -t 2
        opreport -l -t 5 --merge=all --format=csv { archive:board } { archive:.,board }
    """,
    "events": """
        opreport
        opreport -l
        opreport -l -a -t 20
        opreport -d -i touch_pages
        opreport -l event:page-faults
        opreport -l event:cpu-clock:u
        opreport -l event:cpu-clock:k
        opreport -l count:200
        opreport -l unit-mask:0 --merge=unitmask
        opreport -l archive:events,flat
        opreport -X -l
        opreport --format=csv -l
        opreport --format=json -l
        opreport --format=folded
        opreport --format=folded event:page-faults
        opreport --format=pprof
        opreport --format=html
        opreport -l { archive:flat } { event:cpu-clock }
        opannotate --source --search-dirs=src --base-dirs=/golden/src --include-file=*.h
        opannotate --assembly -i touch_pages
        opgprof -o out app
        opgprof -o out app event:page-faults
    """,
    "jit": """
        opreport
        opreport -l -g -w
        opreport -d -g
        opreport -l -g -w session:previous
        opreport -l session:current,previous
        opreport -l { session:previous } { }
        opreport --explain session:current,previous
        opreport -X -l
        opreport --format=csv -l
        opreport --format=json -l
        opreport --format=folded
        opreport --format=pprof
        opreport --format=html --search-dirs=src --base-dirs=/golden/src
        opannotate --source --search-dirs=src --base-dirs=/golden/src
        opannotate --assembly -e main
        opannotate --assembly -e main session:previous
        oparchive -l
    """,
    "board": """
        opreport
        opreport --include-idle -f
        opreport -l
        opreport -l -g -w -p board-files driver sensor
        opreport -l -t 2 kernel
        opreport -d -g -p board-files driver
        opreport -l --inline -p board-files driver
        opreport -c -p board-files sensor
        opreport -l --inclusive -p board-files -t 5
        opreport --explain
        opreport --explain -p board-files driver sensor
        opreport -X -l -p board-files driver sensor
        opreport --format=csv -l -t 2 --include-idle
        opreport --format=json -t 5
        opreport --format=folded -p board-files
        opreport --format=pprof -p board-files driver
        opreport --format=html -p board-files driver
        opreport archive:board,flat
        opannotate --source -p board-files --search-dirs=src --base-dirs=/golden/src driver sensor
        opannotate --assembly -p board-files driver sensor
        opannotate --assembly driver
        opgprof -o out -p board-files sensor
        oparchive -l -p board-files
    """,
    "labelled": """
        opreport --by=firmware,run,note,process,thread,user,container,cgroup,host,command --format=csv --merge=all
        opreport -l --by=firmware label:firmware=2.* -t 5
        opreport --by=container,process event:cpu-clock --merge=all
        opreport -l label:run=threads --merge=cpu
        opreport -l -g label:run=jit
        opreport -l label:note=* --format=json
        opreport --by=note -X label:note=*
        opreport --format=folded label:firmware=2.*
        opreport --format=pprof label:container=shop -i spin
        opreport -l { label:firmware=2.0 } { label:firmware=2.1 }
        opannotate --assembly label:run=jit -e main
    """,
    "wall": """
        opreport
        opreport -l -g
        opreport -l -a event:wall
        opreport -l event:cpu-clock
        opreport -d event:off-cpu -i long_nap
        opreport -c event:wall -t 5
        opreport --inclusive -t 50
        opreport -l --by=state event:wall
        opreport --by=waker
        opreport -l label:state=sleeping --format=csv
        opreport event:wall --format=json
        opreport -X -i long_nap
        opreport --format=folded
        opreport --format=folded event:off-cpu -i nap
        opreport --format=pprof -i long_nap,work
        opreport --format=html -i long_nap,work --search-dirs=src --base-dirs=/golden/src
        opreport -l session:previous
        opreport -l --fail-above=5 { session:previous } { }
        opreport -l { archive:flat } { }
        opreport archive:flat event:wall
        opannotate --source -x --search-dirs=src --base-dirs=/golden/src
        opannotate --assembly --by=state -i long_nap
    """,
    "upgraded": """
        opreport -l
        opreport --by=firmware,thread --format=csv
        opreport -l label:firmware= --format=csv -t 5
        opreport --interval=1h
        opreport archive:upgraded,flat
        opreport archive:upgraded,labelled label:firmware=2.1 --by=container
    """,
}


def section(title, content):
    return f"--- {title}\n{readable(content)}" if content else ""


def take_output_files():
    """The sections for what the last command wrote to OUTPUT, which is then removed."""
    output = Path(OUTPUT)
    files = sorted(path for path in [output, *output.rglob("*")] if path.is_file())
    sections = "".join(section(f"file {path}", path.read_bytes()) for path in files)
    if output.is_dir():
        shutil.rmtree(output)
    else:
        output.unlink(missing_ok=True)
    return sections


def transcript(line):
    """Runs one line of COMMANDS, and gives all that it did as text."""
    program, *arguments = shlex.split(line)
    done = subprocess.run([program, *arguments], executable=BIN / program, capture_output=True, timeout=60,
                          stdin=subprocess.DEVNULL, env={**ENVIRONMENT, "HOME": os.getcwd()})
    text = f"=== {line}\n{readable(done.stdout)}{section('stderr', done.stderr)}{take_output_files()}"
    if done.returncode != 0:
        text += f"--- exit status {done.returncode}\n"
    return text.replace(os.getcwd(), "$PWD")


@pytest.mark.parametrize("name", COMMANDS)
def test_output_is_as_stored(name):
    for fixtures in FIXTURES:
        shutil.copytree(fixtures, ".", dirs_exist_ok=True)
    shutil.copytree(name.partition("-")[0], "oprofile_data")
    actual = "\n".join(transcript(line.strip()) for line in COMMANDS[name].strip().splitlines())

    stored = EXPECTED / f"{name}.txt"
    if os.environ.get("OPSUITE_UPDATE_GOLDEN") == "1":
        stored.write_bytes(actual.encode())
    expected = stored.read_bytes().decode()
    if actual != expected:
        pytest.fail(differences(expected, actual, stored), pytrace=False)


def differences(expected, actual, stored):
    """A unified diff for each command whose output has changed."""
    def by_command(text):
        blocks = (block.partition("\n") for block in f"\n{text}".split("\n=== ")[1:])
        return {command: output.split("\n") for command, _, output in blocks}

    old, new = by_command(expected), by_command(actual)
    lines = [f"The output differs from {stored}. If that is meant, run again with OPSUITE_UPDATE_GOLDEN=1."]
    for command in {**old, **new}:
        lines += difflib.unified_diff(old.get(command, []), new.get(command, []),
                                      f"stored: {command}", f"now:    {command}", lineterm="")
    return "\n".join(lines)
