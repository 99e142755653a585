need_library(FMT fmt/core.h libfmt-dev)
need_library(XXHASH xxhash.h libxxhash-dev)
need_library(ROBIN_MAP tsl/robin_map.h robin-map-dev)
need_library(POPT popt.h libpopt-dev popt)
need_library(ELF gelf.h libelf-dev elf)
need_library(DW elfutils/libdw.h libdw-dev dw)
need_library(ZSTD zstd.h libzstd-dev zstd)
need_library(ZLIB zlib.h zlib1g-dev z)
need_library(LZMA lzma.h liblzma-dev lzma)
find_library(BZ2 bz2) # a static libdw may want it

add_component(util_core . os proc elf symbols)
set_source_files_properties(format.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(util_core PUBLIC ${POPT} ${DW} ${ELF} ${ZSTD} ${ZLIB} ${LZMA} $<$<BOOL:${BZ2}>:${BZ2}> Threads::Threads)
