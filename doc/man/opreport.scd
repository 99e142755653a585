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
list of values, and label:KEY=GLOB. All must hold. Numbers may be ranges. Several archives or sessions add up. Two
groups in braces, as in { session:previous } { }, compare the second profile with the first.

label:KEY=GLOB selects by a label, such as thread, process, user, container or a key of *--label*.
With nothing after the = it selects the samples that lack the label. Commas part alternatives,
unless the glob holds a further =, and \\, is a comma. A file whose name starts with "label:" is
still taken as an image.

An event that was recorded at several periods is one column, and its samples add up by their value;
count: selects one period. Periods that one recording sampled at the same time stay apart.

event:NAME:u, :k and :uk select an event by whether it samples user code, kernel code or both. An
archive with one session needs no session: term. With --callgraph, --inclusive, and the formats
folded, pprof and html, an image's name selects every stack that passes through the image, and
percentages are shares of those.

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
	weigh unequally. A name that flame graph tools would misread is changed: "rule 7" becomes "rule\_7".

*--search-dirs*=LIST, *--base-dirs*=LIST
	Where the HTML report's sources are sought, as for opannotate.

*--explain*
	Tell, for each image, where its symbols and lines came from, or what was searched and what to do.

*--significant*
	In a comparison, keep only changes larger than sampling noise.

*--fail-above*=POINTS
	Exit with 1 if a symbol's share rose significantly, and by more than this many percentage points.

*--interval*=PERIOD
	Print a report for each period of the clock, such as 1m.

*--follow*
	Keep printing reports as intervals, or whole periods, arrive.

*--top*
	Show the latest interval or period live in the terminal; q quits.

@filtering@
@reading@
@about@