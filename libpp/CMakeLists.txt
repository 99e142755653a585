need_library(JSON nlohmann/json.hpp nlohmann-json3-dev)
need_library(PUGIXML pugixml.hpp libpugixml-dev libpugixml.a pugixml)
need_library(PROTOZERO protozero/pbf_writer.hpp libprotozero-dev)

# The HTML report's page, script and style are compiled in.
foreach(part html css js)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/output/html/report.${part})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} text)
    file(CONFIGURE OUTPUT report_${part}.inc CONTENT "R\"asset(@text@)asset\"\n" @ONLY)
endforeach()

add_component(pp select resolve profile sources output annotate commands)
target_include_directories(pp PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pp PUBLIC op util_bfd ${PUGIXML})
