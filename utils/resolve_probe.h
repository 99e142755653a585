#pragma once

#include "libop/model/event.h"
#include "libutil++/base/error.h"
#include "libutil++/bfd/probe_target.h"
#include "libutil++/os/file.h"

namespace op {

inline probe resolve_probe(const std::string& text)
{
    // A program of that name in the working folder goes first.
    if (const std::optional<probe> in_kernel = parse_kernel_probe(text); in_kernel && !open_regular("kernel"))
        return *in_kernel;
#ifdef OPSUITE_COLLECTOR_ONLY
    fail("cannot probe {}: this build has no libbfd to find symbols with; use a full build", text);
#else
    const probe_target target = find_probe_target(text);
    return {text, target.path, target.offset};
#endif
}

} // namespace op
