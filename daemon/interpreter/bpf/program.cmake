# Compiles the eBPF program that reads scripts' frames, and builds it into the collector. Sets has_script_program.
set(has_script_program FALSE)
if(NOT OPSUITE_EBPF OR NOT OPSUITE_LIBBPF OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    return()
endif()
find_program(BPF_CLANG clang)
find_path(BPF_INCLUDE bpf/libbpf.h)
find_library(BPF NAMES libbpf.a bpf) # of the archive, only what is called is loaded
find_library(ELF elf) # for libbpf
if(NOT BPF_CLANG OR NOT BPF_INCLUDE OR NOT BPF OR NOT ELF)
    message(WARNING "Stacks will lack Python's functions; for those, install clang and libbpf-dev")
    return()
endif()

include(CheckIncludeFileCXX)
set(CMAKE_REQUIRED_INCLUDES ${BPF_INCLUDE})
check_include_file_cxx(bpf/libbpf.h HAS_USABLE_LIBBPF_H)
unset(CMAKE_REQUIRED_INCLUDES)
if(NOT HAS_USABLE_LIBBPF_H)
    message(WARNING "Stacks will lack Python's functions, since libbpf.h does not compile; it needs newer kernel headers")
    return()
endif()

# The program is the same for each architecture, and takes only integer types from this machine's asm/ headers.
execute_process(COMMAND ${BPF_CLANG} -print-multiarch OUTPUT_VARIABLE host OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
file(GLOB parts CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.[ch])
add_custom_command(OUTPUT scripts_object.inc
    COMMAND ${BPF_CLANG} -target bpf -O2 -g -Wall -Wextra $<$<BOOL:${OPSUITE_WERROR}>:-Werror> -I${PROJECT_SOURCE_DIR}
            -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -idirafter ${BPF_INCLUDE} -idirafter /usr/include/${host}
            -c ${CMAKE_CURRENT_LIST_DIR}/scripts.c -o scripts.o
    COMMAND od -An -v -tu1 scripts.o | sed "s/[0-9][0-9]*/&,/g" > scripts_object.inc
    DEPENDS ${parts} COMMAND_EXPAND_LISTS VERBATIM)

set(has_script_program TRUE)
target_sources(optional_parts PRIVATE scripts_object.inc)
target_include_directories(optional_parts PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(optional_parts SYSTEM PRIVATE ${BPF_INCLUDE})
target_link_libraries(collector PUBLIC ${BPF} ${ELF} ${ZLIB})
