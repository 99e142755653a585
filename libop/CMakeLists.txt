add_component(op model config session legacy)
target_link_libraries(op PUBLIC util_core)

# A library of its own, so that the daemon does without libarchive. Only its tar format is used, and the shared
# one would load a dozen other libraries.
if(NOT OPSUITE_PREFER_SHARED)
    find_library(ARCHIVE libarchive.a)
endif()
need_library(ARCHIVE archive.h libarchive-dev archive)
find_library(BZ2 bz2) # a static libarchive may want it
add_component(op_bundle bundle)
target_link_libraries(op_bundle PUBLIC op ${ARCHIVE} ${ZLIB} $<$<BOOL:${BZ2}>:${BZ2}>)

if(OPSUITE_PUSH)
    add_component(op_fleet fleet)
    target_link_libraries(op_fleet PUBLIC op util_net)
endif()
