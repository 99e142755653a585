opcontrol(1) "opsuite"

# NAME

opcontrol - control the system-wide profiler

# SYNOPSIS

*opcontrol* [ACTION] [SETTING...]

# DESCRIPTION

Starts and commands oprofiled, as root. Settings persist in $HOME/.oprofile/daemonrc. They may stand
alone or accompany a start; those given while the daemon runs wait in daemonrc\_new for its next
start. Calls that change settings take turns, by a lock on daemonrc.lock.

Where $HOME cannot be written, give the settings together with the start. The daemon then starts,
opcontrol says that they were not saved, and later calls find the daemon among the running processes.

An event is NAME:COUNT[:UNITMASK[:KERNEL[:USER]]], with COUNT events between samples; cpu-clock
counts nanoseconds. The default is about 1 kHz, on cycles where the PMU delivers samples, otherwise
on cpu-clock.

# ACTIONS

*-s*, *--start*
	Start the daemon if need be, and return once sampling runs.

*--start-daemon*
	Start it with sampling off.

*-d*, *--dump*; *-t*, *--stop*; *-h*, *--shutdown*
	Return once the samples so far are readable; also pause; also end the daemon.

*--reset*
	Delete the current samples.

*--save*=NAME
	Keep the current samples as session:NAME, and begin anew.

*--snapshot*=FILE
	Save the last minutes as a bundle, FILE.opz, and sync it. With a write interval they come from the
	daemon's memory, at full detail.

*--status*
	Show the daemon's state, the settings, and any error or stall in writing.

*--check*
	Tell what this system allows, and the cure for each lack. It exits with 1 if nothing can be sampled.

*-l*, *--list-events*
	Run ophelp.

*--init*, *--deinit*
	Do nothing; the same as a shutdown.

*-V*, *--verbose*[=LIST]
	With a start: the daemon logs its totals every ten minutes.

# SETTINGS

*--setup*
	An optional mark before settings.

*-e*, *--event*=SPEC
	An event, a tracepoint as SUBSYSTEM:NAME[:COUNT], irq-time, or default. It may be repeated,
	up to 24 times, and replaces the stored list.

*--probe*=IMAGE:SYMBOL
	Count every call of a function; IMAGE may be the word kernel. It may be repeated.
	It needs root. With a probe and no event, only the
	calls are counted. The value none clears the stored list.

*-p*, *--separate*=LIST
	Keep apart lib, kernel (which implies lib), thread, cpu, all (these four), cgroup, or none.

*-c*, *--callgraph*=N
	Record stacks of up to N frames, at most 4096; 0 for none.

*-i*, *--image*=LIST
	Keep only these binaries, or all. With lib or kernel kept apart, an application brings those along.

*--pid*=LIST
	Sample only these processes and their later children, or all.

*--use-kallsyms*=y|n
	Name kernel samples from /proc/kallsyms, which is the default. With n and no vmlinux they form one
	row, no-vmlinux. y cannot be combined with a vmlinux.

*--vmlinux*=FILE, *--no-vmlinux*
	The uncompressed kernel, for its lines and assembly; or that there is none.

*--kernel-range*=LO,HI
	Where kernel text lies at run time, in hex. It is used with a vmlinux when kallsyms is hidden.

*--history*=TIME
	How far back a snapshot reaches. The default is 5m.

*--session-dir*=DIR
	Where samples go; the default is /var/lib/oprofile. Beside an action other than a start it is not
	stored. The daemon refuses a folder that a user other than root owns or can write.

*--cpu-buffer-size*=N
	How many samples each CPU's ring buffer holds.

*--buffer-watershed*=N
	Accepted and stored. The daemon empties the rings every 40 ms, and sooner if they fill quickly.

*--xen*, *--active-domains*, *--s390hwsampbufsize*
	Refused.

@collecting@
@about@