oprofiled(1) "opsuite"

# NAME

oprofiled - the profiling daemon

# SYNOPSIS

*oprofiled* [OPTION...]

# DESCRIPTION

Samples all CPUs and counts the samples into a session. It is usually started by opcontrol, whose
page explains the settings, or by the systemd unit oprofiled.service. It reads no daemonrc. SIGTERM
and SIGINT end it, and SIGUSR1 and SIGHUP commit. If the disk hangs, it ends without the last samples after
30 seconds, or at a further SIGTERM.

The session folder must be root's, and either sticky or writable by nobody else. If that folder, or samples/oprofiled.log in it,
is removed or renamed, the daemon makes it again.

# OPTIONS

*--session-dir*=DIR; *-e*, *--events*=LIST; *--image*=LIST; *--callgraph*=N; *--pid*=LIST
	As for opcontrol. An event may also have OProfile's seven fields.

*-k*, *--vmlinux*=FILE; *--no-vmlinux*; *--use-kallsyms*=y|n; *-r*, *--kernel-range*=LO,HI
	How kernel samples get their names.

*--separate-lib*, *--separate-kernel*, *--separate-thread*, *--separate-cpu*, *--separate-cgroup*
	What to keep apart; each takes 0 or 1.

*--probe*=kernel:SYMBOL
	Count every call of a function of the kernel; may be repeated.

*--probe-at*=OFFSET:FILE, *--probe-name*=NAME
	Count the executions of the instruction at this file offset, and name that count.

*--history*=TIME
	How far back opcontrol --snapshot reaches.

*--setting*=KEY=VALUE
	Apply one line of a daemonrc.

*--paused*
	Start with sampling off.

*--foreground*
	Do not detach, and log to standard error.

*-V*, *--verbose*[=LIST]
	Log totals every ten minutes.

*--xen-image*; *--xen-range*; *-x*, *--ext-feature*
	Refused.

@collecting@
@about@