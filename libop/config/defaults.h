#pragma once

#include "libutil++/base/address.h"

namespace op {

inline constexpr const char* system_session_dir = "/var/lib/oprofile";
constexpr u64 default_max_size = 256 << 20;

} // namespace op
