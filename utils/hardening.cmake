# The compiler's and linker's defences, and how the commands are linked.
include(CheckCSourceRuns)
include(CheckLinkerFlag)

add_compile_options(-fstack-protector-strong)
add_link_options(-Wl,-z,relro,-z,now -Wl,-z,noexecstack)

string(REGEX MATCH "^(Release|RelWithDebInfo|MinSizeRel)$" is_optimized "${CMAKE_BUILD_TYPE}")

# Fortified calls need the optimizer, and would go past a sanitizer's own checks. A packager's level stands.
if(is_optimized AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize|_FORTIFY_SOURCE")
    add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()

if(NOT OPSUITE_PIE)
    add_link_options(-no-pie $<$<BOOL:${OPSUITE_STATIC}>:-static>)
elseif(NOT is_optimized) # the toolchain's default
    add_link_options($<$<BOOL:${OPSUITE_STATIC}>:-static>)
elseif(OPSUITE_STATIC)
    # The C library must have start-up code that relocates the program. Debian 12's for armhf has none.
    check_linker_flag(C -static-pie HAS_STATIC_PIE)
    add_compile_options($<IF:$<BOOL:${HAS_STATIC_PIE}>,-fPIE,-fno-PIE>)
    add_link_options($<IF:$<BOOL:${HAS_STATIC_PIE}>,-static-pie,-static>)
else()
    add_compile_options(-fPIE)
    add_link_options(-pie)
endif()

# Packed relocations take a hundredth of the room, on disk and in memory. The loader must know them too.
if(OPSUITE_PIE AND is_optimized AND NOT CMAKE_CROSSCOMPILING)
    set(CMAKE_REQUIRED_LINK_OPTIONS -pie -Wl,-z,pack-relative-relocs,--fatal-warnings)
    check_c_source_runs("int main(void) { return 0; }" HAS_PACKED_RELOCATIONS)
    unset(CMAKE_REQUIRED_LINK_OPTIONS)
    add_link_options($<$<BOOL:${HAS_PACKED_RELOCATIONS}>:LINKER:-z,pack-relative-relocs>)
endif()
