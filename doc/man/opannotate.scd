opannotate(1) "opsuite"

# NAME

opannotate - annotate source or assembly with samples

# SYNOPSIS

*opannotate* (--source | --assembly) [OPTION...] [PROFILE SPECIFICATION]

# DESCRIPTION

Prints every sampled source file, or function, with counts in the margin. What cannot be shown is
summed up on standard error, with the cure. opreport(1) explains the specification.

A source file is checked against the checksum in the DWARF, where there is one. Standard error
tells of each file that has changed or is only a guess. Samples in code to which the compiler gave
line 0 stand at the end of their function's file. *-i* and *-e* also name a function's cold parts
and clones.

For a recording with *--wall* the margin has times, in the unit that the opening comment gives: a
column each for running and waiting, or their sum with event:wall or *--by*. A wait stands at the
call that waited, in the innermost function outside the kernel and the C and C++ libraries.

# OPTIONS

*-s*, *--source*; *-a*, *--assembly*
	What to annotate. Together they are interleaved.

*--inclusive*
	With *--source*, add a second column: the samples of the line and of all that it calls, inlined or not. A sample counts once for a
	line, also in a recursion. Files are ordered, and *-t* is applied, by that total, and an image's name selects every stack that
	passes through it. Without recorded stacks, only inlined calls are added.

*-o*, *--output-dir*=DIR
	Write one file for each source, at DIR plus the path where it was found.

*-d*, *--search-dirs*=LIST
	Folders in which ever shorter tails of each recorded path are tried.

*-b*, *--base-dirs*=LIST
	Prefixes to remove from recorded paths first. A file that is found so is not a guess.

*--include-file*=LIST, *--exclude-file*=LIST
	Keep, or leave out, sources that match these globs.

*--objdump-params*=FLAGS
	Of objdump's flags, *-M*, *-l* and *--show-raw-insn* are honoured.

@filtering@
@reading@
@about@
@cache@