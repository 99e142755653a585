opimport(1) "opsuite"

# NAME

opimport - import a perf recording, or convert an OProfile sample file

# SYNOPSIS

*opimport* [OPTION...] FILE...

# DESCRIPTION

Replays a perf.data, in file, pipe or folder form, into a session; a hyphen reads standard input.
Several recordings add up. The session before becomes session:previous. A recording whose writer was
killed is salvaged. Hardware traces, big-endian recordings and those of perf stat are refused.

Give all parts of a perf record --switch-output run in one call. A part then also knows the processes
of the part before it, which perf does not list again if they have ended or are the command's children.

Standard error names whatever is not imported, and tells if the dates are a guess; perf record -k
CLOCK\_MONOTONIC makes them exact.

Binaries, the vDSO and kallsyms are also sought, by build-id, in perf's cache: $PERF\_BUILDID\_DIR, or
~/.debug. A pipe is copied to $TMPDIR while it is read.

# OPTIONS

*--session-dir*=DIR
	Where the session goes; the default is ./oprofile\_data.

*--kallsyms*=FILE
	The recording machine's /proc/kallsyms. It is not needed on that machine itself.

*-R*, *--root*=DIR
	The top of the recording machine's file system, whose binaries are needed to unwind stack copies.

*--label*=KEY=VALUE
	Give all imported samples this label; it may be repeated. The names of threads, as they were at
	each sample, and the recording's host are labels without it.

*--separate-cpu*, *--separate-thread*, *--separate-cgroup*
	Keep these apart.

*-a*, *--abi*=FILE; *-o*, *--output*=FILE
	Convert one of OProfile's sample files to the local layout instead. The report tools do not need
	that.

*-f*, *--force*
	Convert even if the layouts agree; otherwise that exits with 1.

*-V*, *--verbose*
	Accepted.

@about@