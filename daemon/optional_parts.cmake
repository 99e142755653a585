# The parts of the collector that a build may leave out. Their sources are compiled apart from the others, so that
# changing an option compiles only them again.
add_library(optional_parts OBJECT)
target_sources(collector PRIVATE $<TARGET_OBJECTS:optional_parts>)

# optional_part(CONDITION stand-in source...): compiles the sources if the variable CONDITION is true, and otherwise the stand-in.
function(optional_part condition stand_in)
    list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE sources)
    get_target_property(others collector SOURCES)
    list(REMOVE_ITEM others ${sources})
    set_target_properties(collector PROPERTIES SOURCES "${others}")
    if(${condition})
        target_sources(optional_parts PRIVATE ${sources})
    else()
        target_sources(optional_parts PRIVATE ${stand_in})
    endif()
endfunction()

optional_part(TRUE "" system/optional_parts.cpp)
foreach(option OPSUITE_EBPF OPSUITE_SECCOMP OPSUITE_TRACEPOINTS OPSUITE_LIBPFM)
    target_compile_definitions(optional_parts PRIVATE ${option}=$<BOOL:${${option}}>)
endforeach()

optional_part(OPSUITE_TRACEPOINTS absent/without_tracepoints.cpp events/tracefs.cpp)

optional_part(OPSUITE_SECCOMP absent/without_seccomp.cpp confine/call_filter.cpp)
if(OPSUITE_SECCOMP)
    need_library(SECCOMP seccomp.h "libseccomp-dev, or give -DOPSUITE_SECCOMP=OFF" seccomp)
    target_link_libraries(collector PUBLIC ${SECCOMP})
endif()

optional_part(OPSUITE_LIBPFM absent/without_libpfm.cpp events/pfm.cpp events/pfm_library.cpp)
if(OPSUITE_LIBPFM)
    need_library(PFM perfmon/pfmlib.h "libpfm4-dev, or give -DOPSUITE_LIBPFM=OFF" pfm)
    if(OPSUITE_STATIC)
        target_compile_definitions(optional_parts PRIVATE OPSUITE_STATIC)
        target_link_libraries(collector PUBLIC ${PFM})
    else() # libpfm4 is loaded on demand
        target_link_libraries(collector PUBLIC ${CMAKE_DL_LIBS})
    endif()
endif()

optional_part(OPSUITE_EBPF absent/without_ebpf.cpp source/bpf_calls.cpp interpreter/script_stacks.cpp)
include(interpreter/bpf/program.cmake)
optional_part(has_script_program absent/without_libbpf.cpp interpreter/script_program.cpp)
