#pragma once

#include "libutil++/base/text.h"
#include "libutil++/base/warning_sink.h"

#include <functional>

namespace op::browse {

/// Keeps what warn() is given from stderr, for as long as it lives. They may be nested.
class kept_warnings final : warning_sink {
public:
    kept_warnings();
    kept_warnings(const kept_warnings&) = delete;
    kept_warnings& operator=(const kept_warnings&) = delete;
    ~kept_warnings();

    /// Without the program's name; each text once, and only the latest hundred.
    const strings& texts() const { return texts_; }

private:
    void receive(std::string_view line) override;

    kept_warnings* outer_;
    strings texts_;
};

/// What an action warns of.
strings warnings_of(const std::function<void()>& action);

} // namespace op::browse
