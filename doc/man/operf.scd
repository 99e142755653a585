operf(1) "opsuite"

# NAME

operf - profile a command, a process or the system

# SYNOPSIS

*operf* [OPTION...] (COMMAND [ARGUMENT...] | -p PID | -s)

# DESCRIPTION

Samples until the command or process ends, and exits with the command's status.
The session before becomes session:previous. A plain user can profile their own programs where the
kernel allows it. Short-lived threads and set-ID programs are sampled only for root; a plain user is
told how much time is missing.

@signals@

An event is NAME:COUNT[:UNITMASK[:KERNEL[:USER]]], with COUNT events between samples; cpu-clock
counts nanoseconds. The default is about 1 kHz, on cycles where the PMU delivers samples, otherwise
on cpu-clock. SUBSYSTEM:NAME[:COUNT] is a tracepoint. irq-time is the time in each interrupt handler
and softirq, and off-cpu the time that threads wait; these two have no count.

# OPTIONS

*-s*, *--system-wide*
	Sample every process; with a command, for as long as that runs.

*-p*, *--pid*=PID
	Sample a running process, with its threads and later children.

*-e*, *--events*=LIST
	The events to sample.

*-F*, *--frequency*=HZ
	Samples a second on each busy CPU, up to 100000, for the default event and those given without a count.

*--duration*=SECONDS
	Stop recording after this time. A command is not ended, and operf still waits for it.

*--probe*=IMAGE:SYMBOL
	Count every call of a function; IMAGE may be the word kernel. It may be repeated.
	It needs root. With a probe and no event, only the
	calls are counted.

*-g*, *--callgraph*
	Record whole stacks, of up to 4096 frames.

*-c*, *--separate-cpu*; *-t*, *--separate-thread*; *--separate-cgroup*
	Keep these apart. Libraries and the kernel always stand under their application.

*-d*, *--session-dir*=DIR
	Where samples go; the default is ./oprofile\_data. It is made again if it is removed meanwhile. Root
	refuses a folder that another user can change, except for sudo's caller. Under sudo, the folders of a
	session among the caller's own are given to the caller; the files stay root's.

*-a*, *--append*
	Add to the current session.

*-k*, *--vmlinux*=FILE
	The uncompressed kernel; the default is /proc/kallsyms.

*-l*, *--lazy-conversion*; *-V*, *--verbose*=LIST
	Accepted. Totals are always in samples/operf.log.

@collecting@

# RECORDING ON A BOARD

*--host*=USER@BOARD
	Record there, through ssh, into a session here. The board needs only a shell and a writable /tmp.
	The command's input, output, signals and exit status are passed on. If the board cannot be reached
	or the link drops, the status is 255.

*--ssh*=COMMAND
	What to run for ssh, such as 'ssh -p 2222'.

*--copy*=FILE
	Put the file into a new folder on the board, and run the command in that. It may be repeated. A
	command with a relative path that the board lacks is copied unasked.

*--root*=DIR, *--image-path*=LIST
	The board's sysroot on this machine, and folders with its drivers and programs; or none. The session
	remembers them for reports and for the next run.

*--collector*=FILE
	The static operf to run there. The default is ARCH/bin/operf or lib/opsuite/ARCH/operf beside this
	program's own folder, for armhf or arm64.

*--link-timeout*=SECONDS
	After this much silence the link has dropped. The default is 30.

*--fetch*
	Record nothing, and get the samples that a dropped link has left on the board.

@about@
@cache@