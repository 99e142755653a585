ocount(1) "opsuite"

# NAME

ocount - count events and calls

# SYNOPSIS

*ocount* [OPTION...] (COMMAND [ARGUMENT...] | -s | -C CPUS | -p PIDS | -r TIDS)

# DESCRIPTION

Counts until the target ends, and exits with the command's status. Counts are
scaled up where events had to share counters.

@signals@

# OPTIONS

*-s*, *--system-wide*; *-C*, *--cpu-list*=LIST
	Count on all CPUs, or on these.

*-p*, *--process-list*=PIDS; *-r*, *--thread-list*=TIDS
	Count in these processes and their children, or in these threads.

*-e*, *--events*=LIST
	Each is NAME[:UNITMASK[:KERNEL[:USER]]], or a tracepoint as SUBSYSTEM:NAME.
	The default is cycles, or cpu-clock without a PMU.

*--probe*=IMAGE:SYMBOL
	Count every call of a function; IMAGE may be the word kernel. It may be repeated.
	It needs root. With a probe and no event, only the
	calls are counted.

*-c*, *--separate-cpu*; *-t*, *--separate-thread*
	A row for each CPU, or each thread.

*-i*, *--time-interval*=MS[:N]
	Print and zero the counts this often, rounded to 100 ms, N times. A command that is still running
	then goes on.

*-b*, *--brief-format*
	Print lines of unit (if kept apart), event, count and percent of the time counted, with commas
	between.

*-f*, *--output-file*=FILE
	Write the counts here.

*-V*, *--verbose*
	Accepted.

@about@