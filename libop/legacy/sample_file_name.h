#pragma once

#include "libop/model/event.h"
#include "libop/model/image.h"

namespace op {

/// What the path of one of OProfile's sample files says. It has one of two forms, the second for a call
/// graph:
///
///     APP/{dep}/IMAGE/EVENT.COUNT.UNIT_MASK.TGID.TID.CPU
///     APP/{dep}/IMAGE/{cg}/CALLEE/EVENT.COUNT.UNIT_MASK.TGID.TID.CPU
///
/// APP, IMAGE and CALLEE are each {root}/PATH, {kern}/NAME or {anon:NAME}/TGID.LOW.HIGH.
struct sample_file_name {
    image app;
    image sampled; ///< in a call graph file, the caller's image
    std::optional<image> callee;
    event counted;
    // Each of these is -1 where the name says "all".
    i32 tgid = -1;
    i32 tid = -1;
    i32 cpu = -1;
};

/// `path` starts below the session's folder. Nothing if it is not the name of a sample file.
std::optional<sample_file_name> parse_sample_file_name(std::string_view path);

} // namespace op
