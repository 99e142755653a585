#pragma once

#include "daemon/source/ring.h"

#include <memory>

namespace op {

/// The smallest size that a perf ring can have: one page.
size_t smallest_ring_bytes();

/// Owns the memory mapping of an event's perf ring.
class mapped_ring {
public:
    /// `data_bytes` is a power of two, and at least smallest_ring_bytes(). On failure the result is null and
    /// errno is set; the usual cause is the limit on locked memory.
    static std::unique_ptr<mapped_ring> map(int event, size_t data_bytes, const record_layout& layout);
    mapped_ring(const mapped_ring&) = delete;
    mapped_ring& operator=(const mapped_ring&) = delete;
    ~mapped_ring();

    ring& records() { return records_; }

private:
    mapped_ring(std::span<char> memory, const record_layout& layout);

    std::span<char> memory_;
    ring records_;
};

} // namespace op
