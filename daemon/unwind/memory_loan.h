#pragma once

#include "libutil++/base/address.h"

#include <atomic>
#include <memory>

namespace op {

/// A share of the memory for sections of CFI that are held whole. It is taken before the memory is allocated,
/// so the limits also hold while several threads load sections at once.
class memory_loan {
public:
    /// In bytes: for one loan, and for all together.
    static constexpr u64 largest = 48 << 20;
    static constexpr u64 most_lent = 64 << 20;

    /// The sum of all loans.
    using ledger = std::shared_ptr<std::atomic<u64>>;

    explicit memory_loan(ledger lent) : lent_(std::move(lent)) {}
    memory_loan(memory_loan&&) noexcept = default;
    memory_loan& operator=(memory_loan&&) = delete;
    ~memory_loan()
    {
        if (lent_)
            *lent_ -= size_;
    }

    enum class answer : u8 { granted, too_large, no_room_now };
    /// Nothing changes unless it is granted.
    answer resize(u64 size)
    {
        if (size > largest)
            return answer::too_large;
        u64 before = *lent_;
        do {
            if (before - size_ + size > most_lent)
                return answer::no_room_now;
        } while (!lent_->compare_exchange_weak(before, before - size_ + size));
        size_ = size;
        return answer::granted;
    }

private:
    ledger lent_; ///< null once it is moved from
    u64 size_ = 0;
};

} // namespace op
