# SPDX-License-Identifier: MIT
# These libraries are loaded into other people's programs. So they are plain C, and need only the C library.

# The commands' flags for position-independent executables would make these executables too.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
    get_directory_property(flags ${property})
    list(REMOVE_ITEM flags -fPIE -pie -no-pie)
    set_directory_properties(PROPERTIES ${property} "${flags}")
endforeach()
set(CMAKE_C_STANDARD 11)
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_definitions(_GNU_SOURCE)

# A host that loads the library again must find it as it left it, with the same dump; hence nodelete.
add_library(opagent SHARED opagent.c announce.c dump_file.c dump_place.c function_table.c line_table.c)
target_link_libraries(opagent PRIVATE Threads::Threads)
target_link_options(opagent PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/opagent.map LINKER:-z,nodelete)
set_target_properties(opagent PROPERTIES VERSION 1.0.0 SOVERSION 1 PUBLIC_HEADER opagent.h
                                         LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/opagent.map)
install(TARGETS opagent LIBRARY COMPONENT agents PUBLIC_HEADER COMPONENT agents)
set(installed_libraries libopagent.so libopagent.so.1)

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(opagent.pc.in opagent.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/opagent.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT agents)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME LICENSE.libopagent COMPONENT agents)

# CMake's FindJNI would want the JVM's libraries too, which an agent does not link.
file(GLOB jdks /usr/lib/jvm/*)
find_path(JVMTI_INCLUDE jvmticmlr.h HINTS ${JAVA_HOME} ENV JAVA_HOME PATHS /usr/lib/jvm/default-java ${jdks}
          PATH_SUFFIXES include)
if(JVMTI_INCLUDE)
    add_library(jvmti_oprofile MODULE jvmti/agent.c jvmti/java_method.c jvmti/source_map.c)
    target_include_directories(jvmti_oprofile SYSTEM PRIVATE ${JVMTI_INCLUDE} ${JVMTI_INCLUDE}/linux)
    target_link_libraries(jvmti_oprofile PRIVATE opagent)
    set_target_properties(jvmti_oprofile PROPERTIES C_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN)
    install(TARGETS jvmti_oprofile LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT agents)
    list(APPEND installed_libraries libjvmti_oprofile.so)
else()
    message(STATUS "No JDK was found, so the JVMTI agent is not built; install default-jdk-headless, or set JAVA_HOME")
endif()

# OProfile keeps its libraries in a folder of their own, and existing builds and scripts look there.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/oprofile)
foreach(name ${installed_libraries})
    file(CREATE_LINK ../${name} ${CMAKE_CURRENT_BINARY_DIR}/oprofile/${name} SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/oprofile/${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/oprofile COMPONENT agents)
endforeach()
