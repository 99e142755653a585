need_library(PFM perfmon/pfmlib.h libpfm4-dev libpfm.a pfm)
need_library(CAP sys/capability.h libcap-dev cap)
need_library(SECCOMP seccomp.h libseccomp-dev seccomp)

add_component(collector system events source unwind jit track count store run import control confine)
target_link_libraries(collector PUBLIC op ${PFM} ${CAP} ${SECCOMP})
