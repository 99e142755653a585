#pragma once

#include "libpp/profile/profile.h"

#include <span>

namespace op {

/// What a server that takes pprof may need otherwise than a file has it.
struct pprof_variant {
    std::span<const stack_row> rows; ///< of the profile
    i64 time = 0;
    std::string (*type_name)(std::string_view event_name) = printable;
    /// Null for all recorded labels, with `application` and `event`.
    std::map<std::string, std::string> (*labels_of)(const label_set&) = nullptr;
};

/// One gzipped protobuf message.
std::string encode_pprof(const profile& sampled, const profile_options& options,
                         const pprof_variant& variant);

} // namespace op
