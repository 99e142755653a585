need_library(PFM perfmon/pfmlib.h libpfm4-dev libpfm.a pfm)

add_component(collector system events source unwind jit track count store run import control)
target_link_libraries(collector PUBLIC op ${PFM})
