# Compiles the eBPF program that reads scripts' frames, and builds it into the collector.
option(OPSUITE_EBPF "Read the frames of scripts by eBPF, if clang and libbpf are installed" ON)
if(NOT OPSUITE_EBPF OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    return()
endif()
find_program(BPF_CLANG clang)
find_path(BPF_INCLUDE bpf/libbpf.h)
find_library(BPF NAMES libbpf.a bpf) # of the archive, only what is called is loaded
if(NOT BPF_CLANG OR NOT BPF_INCLUDE OR NOT BPF)
    message(WARNING "Stacks will lack Python's functions; for those, install clang and libbpf-dev")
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

target_sources(collector PRIVATE scripts_object.inc)
set_source_files_properties(interpreter/script_program.cpp PROPERTIES
    COMPILE_DEFINITIONS OPSUITE_EBPF INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(collector SYSTEM PRIVATE ${BPF_INCLUDE})
target_link_libraries(collector PUBLIC ${BPF} ${ELF} ${ZLIB})
