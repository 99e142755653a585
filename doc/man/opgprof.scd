opgprof(1) "opsuite"

# NAME

opgprof - write gprof's gmon.out

# SYNOPSIS

*opgprof* [OPTION...] IMAGE [PROFILE SPECIFICATION]

# DESCRIPTION

Writes one binary's histogram, and its calls if stacks were recorded. gprof's times and calls are
then counts of samples; where samples weigh unequally, of samples of average weight. opreport(1)
explains the specification.

# OPTIONS

*-o*, *--output-filename*=FILE
	Where to write; the default is gmon.out. With *--by*, each value's file is FILE.RANK-VALUE, and
	standard output lists them.

*-t*, *--threshold*=PERCENT
	Leave out symbols below this share.

@reading@
@about@