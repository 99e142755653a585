#pragma once

#include "libutil++/base/text.h"
#include "libutil++/base/warning_sink.h"

namespace op {

/// While it lives, it keeps a copy of each warning, for a report that is read without stderr at hand.
class warning_log final : warning_sink {
public:
    warning_log() { divert_warnings(this); }
    warning_log(const warning_log&) = delete;
    warning_log& operator=(const warning_log&) = delete;
    ~warning_log() { divert_warnings(nullptr); }

    /// Without the command's name, and each only once.
    const strings& texts() const { return texts_; }

private:
    void receive(std::string_view line) override;

    strings texts_;
};

} // namespace op
