oparchive(1) "opsuite"

# NAME

oparchive - pack a session for another machine

# SYNOPSIS

*oparchive* -o DIR|FILE.opz [OPTION...] [PROFILE SPECIFICATION]

# DESCRIPTION

Copies whole sessions, and the binaries, modules and debug files of the selected samples, into a
tree that mirrors the root. The report tools read it as archive:DIR. opreport(1) explains the
specification.

A name that ends in .opz gives a bundle: that tree as one tar file with zstd, which is read as
archive:FILE.opz. It has only the intervals that --since and --until select.

In the collector-only build, oparchive makes only bundles. It takes -o, --no-binaries, --session-dir, --since
and --until, and terms for sessions and times.

# OPTIONS

*-o*, *--output-directory*=DIR|FILE.opz
	Where the archive goes.

*--no-binaries*
	Pack only the samples, with the names of kernel and JIT code.

*-l*, *--list-files*
	Only name the files.

*--sources*, *--search-dirs*=LIST, *--base-dirs*=LIST
	Also pack the sampled source files; where to seek them, as in opannotate(1). A source whose path
	is relative, shared or guessed gets a place of its own under var/lib/oprofile/sources.

*-x*, *--exclude-dependent*
	Pack only each application's own image.

@reading@
@about@