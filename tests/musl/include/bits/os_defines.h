// Stands in for the header that adapts Debian's libstdc++ to glibc. The names are those that libstdc++'s
// headers use.
#pragma once

#include <features.h>

#define __NEED_locale_t
#include <bits/alltypes.h>
typedef locale_t __locale_t;

#define _GLIBCXX_GTHREAD_USE_WEAK 0

// The classes of characters, as the bits of the table that musl keeps for programs which were compiled for
// glibc.
enum {
    _ISblank = 0x1,
    _IScntrl = 0x2,
    _ISpunct = 0x4,
    _ISalnum = 0x8,
    _ISupper = 0x100,
    _ISlower = 0x200,
    _ISalpha = 0x400,
    _ISdigit = 0x800,
    _ISxdigit = 0x1000,
    _ISspace = 0x2000,
    _ISprint = 0x4000,
    _ISgraph = 0x8000,
};
