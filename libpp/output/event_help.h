#pragma once

#include "libutil++/base/text.h"
#include "libutil++/os/output.h"

namespace op {

struct event_help {
    struct mask {
        u64 code;
        std::string text;
    };
    std::string name, description;
    u64 code = 0, least_count = 0;
    std::vector<mask> masks;
};

/// ophelp's list of events, as text or XML.
void write_event_help(const std::string& cpu, const std::vector<event_help>& events, bool as_xml,
                      output& out);

} // namespace op
