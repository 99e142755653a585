#pragma once

#include "libutil++/base/address.h"

#include <cerrno>
#include <ctime>

#include <linux/perf_event.h>

/// Parts of the perf ABI that older kernel headers lack. Whether the running kernel has them is found out
/// when an event is opened.
namespace op {

/// PERF_FORMAT_LOST, of Linux 6.0. It is an enumerator, so the preprocessor cannot test for it.
constexpr u64 read_format_lost = 1U << 4;

} // namespace op
