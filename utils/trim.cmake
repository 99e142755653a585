# Keeps out of a static oprofiled some 270 KB that it never runs, but that the linker cannot tell from what it does.
# It relies on names inside libzstd, and is tested with version 1.5.4.

# The daemon compresses at level 1 without a dictionary, and refuses the formats from before zstd 0.8. libzstd can be
# compiled without all the rest; a distribution's is not. So its references to the rest are bent to abort().
set(other_levels "ZSTD_compressBlock_(doubleFast|greedy|lazy|bt)[A-Za-z0-9_]*")
set(their_tables "ZSTD_(fillDoubleHashTable|insertAndFindFirstIndex|row_update|updateTree|dedicatedDictSearch_lazy_loadDictionary)")
set(early_formats "(ZSTD|ZBUFF)v0[1-7]_[A-Za-z_]+")
execute_process(COMMAND ${CMAKE_NM} --undefined-only ${ZSTD} OUTPUT_VARIABLE references ERROR_QUIET)
string(REGEX MATCHALL "${other_levels}|${their_tables}|${early_formats}" unused "${references}")
list(REMOVE_DUPLICATES unused)
foreach(name ${unused})
    target_link_options(oprofiled PRIVATE LINKER:--wrap=${name},--defsym=__wrap_${name}=abort)
endforeach()

# These two lead to that code. Nothing defines their wrappers, so the link fails if the daemon comes to call either.
target_link_options(oprofiled PRIVATE LINKER:--wrap=ZSTD_createCCtx,--wrap=ZSTD_createDStream)

target_sources(oprofiled PRIVATE no_demangler.cpp)
