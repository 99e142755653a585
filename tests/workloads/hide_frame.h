/* Between two of these, a function's code does not show where its caller is. Only a table does. */
#pragma once

#ifdef __x86_64__
#define HIDE_FRAME __asm__ volatile("mov %%rsp, %%rax; mov %%rax, %%rsp" : : : "rax", "memory")
#else
#define HIDE_FRAME __asm__ volatile("mov x9, sp; mov sp, x9" : : : "x9", "memory")
#endif
