opbrowse(1) "opsuite"

# NAME

opbrowse - the terminal browser of opreport

# SYNOPSIS

*opreport --browse* [OPTION...] [PROFILE SPECIFICATION]

*opreport --top* [OPTION...] [PROFILE SPECIFICATION]

# DESCRIPTION

Leads from images to symbols, to their callers and callees, and to annotated source and assembly. *opreport*(1) runs it
from its own folder, and describes the options. Run by itself, it is *opreport --browse*.

# KEYS

*Up*, *Down*, *k*, *j*, *PgUp*, *PgDn*, *Space*, *Home*, *End*, *g*, *G*
	Move. *<* and *>* scroll sideways.

*Enter*, *Right*, *l*
	Open the row.

*Esc*, *Backspace*, *Left*, *h*
	Go back.

*/*, *n*, *N*
	Search; go to the next or the previous match.

*I*, *S*
	List the images, or the symbols of all images. *o* changes the order, and *r* reverses it.

*c*, *s*, *a*, *w*
	Show the function's callers and callees, source, assembly, or whole name.

*Tab*, *Shift-Tab*, *f*
	Go to the next or the previous hot line; to the function's next file or inlined copy.

*L*, *x*
	Filter by a label; remove the filter.

*e*, *i*
	Show the next event; count all inlined functions as functions, as *--inline* does.

*!*, *?*
	Show the warnings; the help.

*p*, *q*
	Pause *--top*; quit.

# ENVIRONMENT

*TERM*
	The terminal's type. Common types work without a terminfo database.

*LINES*, *COLUMNS*
	The window's size, where the terminal tells none, as on a serial line.

*NO_COLOR*
	Turns colours off.

@about@
