#pragma once

#include "libutil++/base/text.h"
#include "libutil++/os/output.h"

namespace op {

/// One event in ophelp's list.
struct event_help {
    struct mask {
        u64 code;
        std::string text;
    };
    std::string name;
    std::string description;
    u64 code = 0;
    u64 least_count = 0; ///< the shortest period that it may be sampled at
    std::vector<mask> masks;
};

/// ophelp's list of events, as text or XML.
void write_event_help(const std::string& cpu, const std::vector<event_help>& events, bool as_xml,
                      output& out);

} // namespace op
