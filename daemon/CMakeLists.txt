need_library(PFM perfmon/pfmlib.h libpfm4-dev libpfm.a pfm)

add_component(collector . attribute control events import jit source store unwind)
target_link_libraries(collector PUBLIC op ${PFM})
