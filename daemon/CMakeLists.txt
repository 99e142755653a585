need_library(PFM perfmon/pfmlib.h libpfm4-dev pfm)
need_library(CAP sys/capability.h libcap-dev cap)
need_library(SECCOMP seccomp.h libseccomp-dev seccomp)

add_component(collector system events source unwind jit track interpreter count store run import control confine)
target_link_libraries(collector PUBLIC op ${CAP} ${SECCOMP} ${CMAKE_DL_LIBS})
if(OPSUITE_STATIC) # otherwise libpfm4 is loaded on demand
    target_compile_definitions(collector PRIVATE OPSUITE_STATIC)
    target_link_libraries(collector PUBLIC ${PFM})
endif()
include(interpreter/bpf/program.cmake)

# Both ends of operf --host.
add_component(remote remote)
target_link_libraries(remote PUBLIC collector)
