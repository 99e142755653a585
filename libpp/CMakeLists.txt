# Choosing, packing and pushing sessions needs no libbfd.
add_component(pp_pack select pack)
target_link_libraries(pp_pack PUBLIC op_bundle)
if(OPSUITE_PUSH)
    add_component(pp_push push)
    target_link_libraries(pp_push PUBLIC pp_pack op_fleet)
endif()
if(OPSUITE_COLLECTOR_ONLY)
    return()
endif()

need_library(JSON nlohmann/json.hpp nlohmann-json3-dev)
need_library(PUGIXML pugixml.hpp libpugixml-dev libpugixml.a pugixml)
need_library(PROTOZERO protozero/pbf_writer.hpp libprotozero-dev)

# The HTML report's page, script and style are compiled in.
include(output/html/embed.cmake)
embed_page(${CMAKE_CURRENT_SOURCE_DIR}/output/html)

add_component(pp resolve profile fleet sources output annotate commands)
target_include_directories(pp PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pp PUBLIC pp_push util_bfd ${PUGIXML})

# The terminal browser is a library of its own, so that only opbrowse links ncurses.
need_library(NCURSES curses.h libncurses-dev ncursesw)
find_library(TINFO NAMES tinfow tinfo) # where it is not a part of ncurses
# A bare board has no terminfo, so the VT100's description is compiled in.
execute_process(COMMAND infocmp -0 -q -Q1 vt100 OUTPUT_VARIABLE vt100 OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
add_component(pp_browse browse)
set_source_files_properties(browse/terminal_type.cpp PROPERTIES COMPILE_DEFINITIONS OPSUITE_VT100="${vt100}")
set_source_files_properties(browse/terminal.cpp browse/terminal_type.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(pp_browse PUBLIC pp ${NCURSES} $<$<BOOL:${TINFO}>:${TINFO}>)
