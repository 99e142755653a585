need_library(FMT fmt/core.h libfmt-dev)
need_library(XXHASH xxhash.h libxxhash-dev)
need_library(ROBIN_MAP tsl/robin_map.h robin-map-dev)
need_library(POPT popt.h libpopt-dev popt)
need_library(ZSTD zstd.h libzstd-dev zstd)
need_library(ZLIB zlib.h zlib1g-dev z)

add_component(util_core base os arch proc elf symbols)
set_source_files_properties(base/format.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(util_core SYSTEM PUBLIC ${FMT_INCLUDE} ${ROBIN_MAP_INCLUDE})
target_link_libraries(util_core PUBLIC ${POPT} ${ZSTD} ${ZLIB} Threads::Threads)

if(OPSUITE_PUSH)
    need_library(CURL curl/curl.h libcurl4-openssl-dev)
    add_component(util_net net)
    # An object of its own, which a static oppush leaves out.
    set_source_files_properties(net/loaded_curl.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_compile_definitions(util_net PRIVATE $<$<BOOL:${OPSUITE_STATIC}>:OPSUITE_STATIC>)
    target_link_libraries(util_net PUBLIC util_core ${CMAKE_DL_LIBS})
endif()

if(OPSUITE_COLLECTOR_ONLY)
    return()
endif()

need_library(ELF gelf.h libelf-dev elf)
need_library(DW elfutils/libdw.h libdw-dev dw)
need_library(LZMA lzma.h liblzma-dev lzma)
find_library(BZ2 bz2) # a static libdw may want it

# The multiarch pair, where it is installed, disassembles other machines' code.
need_library(BFD bfd.h binutils-dev bfd-multiarch bfd)
if(BFD MATCHES multiarch)
    need_library(OPCODES dis-asm.h binutils-multiarch-dev opcodes-multiarch)
else()
    need_library(OPCODES dis-asm.h binutils-dev opcodes)
endif()
find_path(IBERTY_INCLUDE NAMES libiberty/demangle.h demangle.h) # Debian's place, and Fedora's
need_library(IBERTY demangle.h "libiberty-dev or binutils-devel" iberty)
find_library(SFRAME sframe) # a static libbfd may want it
set(bfd_support ${IBERTY} $<$<BOOL:${SFRAME}>:${SFRAME}> ${ZSTD} ${ZLIB} ${CMAKE_DL_LIBS})

add_component(util_bfd bfd debug)
target_compile_definitions(util_bfd PRIVATE PACKAGE="opsuite" $<$<BOOL:${OPSUITE_STATIC}>:OPSUITE_STATIC>)
target_link_libraries(util_bfd PUBLIC util_core ${DW} ${ELF} ${ZSTD} ${ZLIB} ${LZMA} $<$<BOOL:${BZ2}>:${BZ2}>)

# Commands choose their libbfd. One that never disassembles takes the native archives where there are any: they read
# every machine's symbols, and merely loading the multiarch pair takes megabytes and milliseconds.
find_library(SMALL_BFD NAMES libbfd.a bfd)
find_library(SMALL_OPCODES NAMES libopcodes.a opcodes)
set(BFD_LIBRARIES util_bfd ${OPCODES} ${BFD} ${bfd_support} PARENT_SCOPE)
set(SMALL_BFD_LIBRARIES util_bfd ${SMALL_OPCODES} ${SMALL_BFD} ${bfd_support} PARENT_SCOPE)
file(STRINGS ${OPCODES_INCLUDE}/dis-asm.h styled REGEX fprintf_styled_ftype)
if(styled)
    target_compile_definitions(util_bfd PRIVATE STYLED_DISASSEMBLY)
endif()
