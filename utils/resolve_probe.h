#pragma once

#include "libop/model/event.h"
#include "libutil++/base/error.h"
#include "libutil++/bfd/probe_target.h"

namespace op {

inline probe resolve_probe(const std::string& text)
{
#ifdef OPSUITE_COLLECTOR_ONLY
    fail("cannot probe {}: this build has no libbfd to find symbols with; use a full build", text);
#else
    const probe_target target = find_probe_target(text);
    return {text, target.path, target.offset};
#endif
}

} // namespace op
