oparchive(1) "opsuite"

# NAME

oparchive - pack a session for another machine

# SYNOPSIS

*oparchive* -o DIR [OPTION...] [PROFILE SPECIFICATION]

# DESCRIPTION

Copies whole sessions, and the binaries, modules and debug files of the selected samples, into a
tree that mirrors the root. The report tools read it as archive:DIR. opreport(1) explains the
specification.

# OPTIONS

*-o*, *--output-directory*=DIR
	Where the archive goes.

*-l*, *--list-files*
	Only name the files.

*--sources*, *--search-dirs*=LIST, *--base-dirs*=LIST
	Also pack the sampled source files; where to seek them, as in opannotate(1). A source whose path
	is relative, shared or guessed gets a place of its own under var/lib/oprofile/sources.

*-x*, *--exclude-dependent*
	Pack only each application's own image.

@reading@
@about@