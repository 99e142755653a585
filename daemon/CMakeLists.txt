need_library(CAP sys/capability.h libcap-dev cap)

add_component(collector system events source unwind jit track interpreter count store run import control confine)
target_link_libraries(collector PUBLIC op ${CAP})
include(optional_parts.cmake)

# Both ends of operf --host.
add_component(remote remote)
target_link_libraries(remote PUBLIC collector)
