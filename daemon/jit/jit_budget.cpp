#include "daemon/jit/jit_budget.h"

#include <sys/resource.h>

namespace op {

quota_share& quota_share::operator=(quota_share&& other) noexcept
{
    std::swap(quota_, other.quota_);
    std::swap(held_, other.held_);
    return *this;
}

size_t quota_share::allowance() const
{
    if (!quota_)
        return 0;
    const size_t half = quota_->most_.total / 2;
    const size_t of_others = quota_->total_ - held_;
    const size_t holders = quota_->holders_ + (held_ == 0 ? 1 : 0);
    const auto left_of = [&](size_t amount) { return amount - std::min(amount, of_others); };
    const size_t equal_part = std::min(half / holders, left_of(quota_->most_.total));
    return std::min(quota_->most_.each, std::max(left_of(half), equal_part));
}

void quota_share::set(size_t amount)
{
    if (amount == held_)
        return;
    if (held_ == 0)
        ++quota_->holders_;
    if (amount == 0)
        --quota_->holders_;
    quota_->total_ += amount - held_;
    held_ = amount;
}

bool quota_share::try_add(size_t more)
{
    const bool has_room = held_ + more <= allowance();
    if (has_room)
        set(held_ + more);
    return has_room;
}

void quota_share::leave()
{
    quota_.reset();
    held_ = 0;
}

/// Binaries may take two thirds of the descriptors.
size_t jit_limits::most_open_jit_files()
{
    constexpr rlim_t most = 4096;
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    return static_cast<size_t>(std::min(limit.rlim_cur / 4, most));
}

shared_file jit_budget::keep_open(shared_file file, bool can_be_reopened)
{
    const size_t most = can_be_reopened ? limits.open_files / 2 : limits.open_files;
    if (open_files_++ >= most) {
        --open_files_;
        return nullptr;
    }
    const program_file* kept = file.get();
    return {kept, [budget = shared_from_this(), file = std::move(file)](const program_file*) mutable {
                file.reset();
                --budget->open_files_;
            }};
}

} // namespace op
