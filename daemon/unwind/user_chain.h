#pragma once

#include "daemon/unwind/frame_step.h"

namespace op {

/// The kernel's own walk through a sample's frame records. It reaches beyond the stack copy, and to other
/// stacks, but has only the return address of each record. Records are numbered from 0, the one that the
/// sampled fp points at.
class user_chain {
public:
    /// `entries` starts with the sampled pc. `is_cut` says that the kernel stopped at its limit.
    user_chain(std::span<const u64> entries, bool is_cut, const frame_state& sampled,
               const stack_memory& memory);

    /// The record at an address. That is known for those in the copy, and for the first one beyond it.
    std::optional<size_t> record_at(u64 address) const;
    std::optional<u64> return_address(size_t record) const;
    bool is_cut() const { return is_cut_; }

private:
    std::span<const u64> return_addresses_;
    bool is_cut_;
    u64 first_record_;
    u64 address_mask_;
    const stack_memory& memory_;
};

} // namespace op
