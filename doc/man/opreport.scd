opreport(1) "opsuite"

# NAME

opreport - report where the time went

# SYNOPSIS

*opreport* [OPTION...] [PROFILE SPECIFICATION]

# DESCRIPTION

Lists samples by image, symbol, address or stack. It works while the daemon runs.

# PROFILE SPECIFICATION

Terms are image names or globs, and the tags archive:, session:, session-exclude:, image:,
lib-image:, image-exclude:, event:, count:, unit-mask:, cpu:, tgid:, tid: and cgroup:, each with a
list of values, since:TIME, until:TIME and label:KEY=GLOB. All must hold. Numbers may be ranges. Several archives or sessions add up. Two
groups in braces, as in { session:previous } { }, compare the second profile with the first.

label:KEY=GLOB selects by a label, such as thread, process, user, container or a key of *--label*.
With nothing after the = it selects the samples that lack the label. Commas part alternatives,
unless the glob holds a further =, and \\, is a comma. A file whose name starts with "label:", "since:",
"until:" or "fleet:" is still taken as an image.

fleet:http[s]://[USER@]HOST:PORT/DATABASE reads what oppush(1) has sent there, in the place of sessions.
Compared costs are then per device and hour. $OPSUITE\_FLEET\_PASSWORD\_FILE or
$OPSUITE\_FLEET\_PASSWORD gives the password, and $OPSUITE\_FLEET\_CA\_FILE the certificates to trust.

since: and until: take what *--since* and *--until* take, and narrow the range that those give. They
may stand inside braces, as in { since:25h until:24h } { since:1h }.

An event that was recorded at several periods is one column, and its samples add up by their value;
count: selects one period. Periods that one recording sampled at the same time stay apart.

event:NAME:u, :k and :uk select an event by whether it samples user code, kernel code or both. An
archive with one session needs no session: term. With --callgraph, --inclusive, and the formats
folded, pprof and html, an image's name selects every stack that passes through the image, and
percentages are shares of those.

# WAITING TIME

A recording with *--wall* has the events cpu-clock and off-cpu. event:wall selects both, added up
as one event. Without an event: term, tables keep the two apart and rank rows by their sum. Wall
takes their place in folded stacks, pprof, HTML and comparisons, and in text whose columns are
threads, CPUs or cgroups.

Text shows these events as time, in the unit that the heading gives: ms, or s from a total of 1000
seconds. It does so for irq-time too, and shows the summed weight of a tracepoint or probe that has
one. CSV, JSON and XML have the number of waits or hits beside the value.

A wait is listed under the innermost function outside the kernel and the C and C++ libraries, and
*-i*, *-e* and *-x* judge it there. Its stack goes on to the scheduler. So with *--callgraph* the
wait is among that function's callees, and not in its line [self]. In pprof, use -cum, or -show
with the program's name; -sample\_index takes wall, cpu or off-cpu. Waits whose stack was not
recorded are the row (no stack). The header gives their share, and standard error or *--explain*
the cause.

*--by*=state tells sleeping, uninterruptible and runnable apart, and *--by*=waker names what ended
each wait. Running time has neither label.

A system-wide report leaves out the sleep of idle threads, and says how much that is. Threads of
one name in one program are idle if together they slept for over 99% of their time; waits of
unknown state do not count, and stay. Nothing is left out with *--include-idle*, *--by* or *-i*, with a term for an image, label, thread or cgroup, or if
nothing else would remain.

# OPTIONS

*-l*, *--symbols*; *-d*, *--details*; *-c*, *--callgraph*
	A row for each symbol; for each address; or with callers and callees.

*--inclusive*
	Add each symbol's total, with all that it calls, and sort by that. Recursion counts once.

*--inline*
	Treat inlined functions as functions, and show where they were inlined.

*-g*, *--debug-info*; *-w*, *--show-address*; *-a*, *--accumulated*
	Add source lines, addresses, or running totals.

*-s*, *--sort*=LIST; *-r*, *--reverse-sort*
	Order by sample, image, app-name, symbol, debug or vma; reverse the order.

*-f*, *--long-filenames*; *-n*, *--no-header*; *-o*, *--output-file*=FILE
	Show whole paths; leave out the header; write to a file.

*-%*, *--global-percent*
	Make nested rows shares of the grand total.

*--format*=FORMAT; *-X*, *--xml*
	text, xml, csv, json, folded, pprof or html. Each CSV and JSON row has a value and its unit: ns,
	events or bytes. Folded stacks hold counts, or values where samples
	weigh unequally, as waits do. A name that flame graph tools would misread is changed: "rule 7" becomes "rule\_7".

	The HTML report is one offline page. It always has inlined functions, callers and source, and short names unless -D is
	given. -t and --significant filter it. It refuses -d, -w, -s, -r, -a and -%.

*--search-dirs*=LIST, *--base-dirs*=LIST
	Where the sources for HTML and the terminal browser are sought, as for opannotate.

*--explain*
	Tell, for each image, where its symbols and lines came from, or what was searched and what to do.

*--compare*=cost|share
	What a comparison is about. cost gives the total and then each function, before and after, in time
	or the event's unit, and needs no *-l*. Several sessions on a side are then repeats: they are
	averaged, and show the run-to-run spread, which is otherwise taken as 1.5%. Sides with different
	since: or until: terms are scaled to equal time. share is the default, except for HTML. Either way,
	names such as f.cold and f.isra.0 count for their function.

*--significant*
	In a comparison, keep only changes larger than noise. Measured time counts as if the
	clock had sampled it, so a single long wait can be significant.

*--fail-above*=N
	Fail if a symbol's share rose significantly, and by more than N percentage points. With
	*--compare*=cost, fail if the total, a function or a group rose by more than noise and than N% of
	the baseline's total.

*--fail-with*=STATUS
	The exit status for such a regression, from 1 to 255; the default is 1. Errors keep 1, and wrong
	usage 2. Without *--fail-above*, N is 0.

*--interval*=PERIOD
	Print a report for each period of the clock, such as 1m.

*--follow*
	Keep printing reports as intervals, or whole periods, arrive.

*--browse*
	Explore images, symbols, callers and callees, source and assembly in the terminal. ? lists the keys,
	as does opbrowse(1), and q quits.

*--top*
	The same browser, live: it shows the latest interval or period.

@filtering@
@reading@
@about@
@cache@