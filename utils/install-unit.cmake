# Runs at install time, when the prefix is final. Writes the systemd unit with the path of the installed daemon.
# `bindir` is CMAKE_INSTALL_BINDIR, which may be absolute.
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
get_filename_component(daemon "${bindir}/oprofiled" ABSOLUTE BASE_DIR "${prefix}")
get_filename_component(unit lib/systemd/system/oprofiled.service ABSOLUTE BASE_DIR "${prefix}")

# In a unit, % starts a specifier, and a space ends the command's path.
string(REPLACE "%" "%%" daemon "${daemon}")
if(daemon MATCHES " ")
    set(daemon "\"${daemon}\"")
endif()

message(STATUS "Installing: $ENV{DESTDIR}${unit}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/oprofiled.service.in" "$ENV{DESTDIR}${unit}" @ONLY NO_SOURCE_PERMISSIONS)
list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${unit}")
