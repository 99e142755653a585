# Runs at install time, when the prefix is final. Writes the systemd unit of each command in `services`, with its installed path.
# `bindir` is CMAKE_INSTALL_BINDIR, which may be absolute.
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
foreach(service ${services})
    get_filename_component(program "${bindir}/${service}" ABSOLUTE BASE_DIR "${prefix}")
    get_filename_component(unit lib/systemd/system/${service}.service ABSOLUTE BASE_DIR "${prefix}")

    # In a unit, % starts a specifier, and a space ends the command's path.
    string(REPLACE "%" "%%" program "${program}")
    if(program MATCHES " ")
        set(program "\"${program}\"")
    endif()

    message(STATUS "Installing: $ENV{DESTDIR}${unit}")
    configure_file("${CMAKE_CURRENT_LIST_DIR}/${service}.service.in" "$ENV{DESTDIR}${unit}" @ONLY NO_SOURCE_PERMISSIONS)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${unit}")
endforeach()
