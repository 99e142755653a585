ophelp(1) "opsuite"

# NAME

ophelp - list the events that can be sampled

# SYNOPSIS

*ophelp* [OPTION...] [EVENT... | PATTERN]

# DESCRIPTION

Lists the events that this machine can really sample: the kernel's generic ones, and the CPU's own
from sysfs and libpfm4. With a name, it prints that event's code. Names ignore case, and a hyphen equals an
underscore. CPU\_CLK\_UNHALTED, CPU\_CYCLES, INST\_RETIRED, TIMER and raw codes such as r01c2 are
understood too, as are PMU/NAME/ and PMU/FIELD=NUMBER,.../ for any PMU under
/sys/bus/event\_source/devices. In the place of a unit mask, p, pp or ppp demands precise samples.

Tracepoints follow in the list, where this user may read them, except on a terminal. A PATTERN such as
'sched:\*' lists those that match it, with the fields that --weight can take.

# OPTIONS

*-c*, *--cpu-type*=TYPE
	List the events of this PMU, by its name in libpfm4, such as skl.

*-r*, *--get-cpu-type*; *-d*, *--get-default-event*
	Print the CPU's name, or the default event.

*-e*, *--check-events*
	Check that the events can be sampled, and number them.

*-i*, *--ignore-count*
	The events have no counts.

*--callgraph*=N
	Accepted; call graphs need no higher counts.

*-u*, *--unit-mask*; *-E*, *--extra-mask*
	Print the event's unit mask, or its extra configuration.

*-X*, *--xml*
	List the events as XML.

@about@