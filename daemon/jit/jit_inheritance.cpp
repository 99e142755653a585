#include "daemon/jit/jit_inheritance.h"

namespace op {

jit_inheritance jit_inheritance::extended(std::shared_ptr<look> parents, u64 fork_time) const
{
    constexpr size_t most_ancestors = 8;
    jit_inheritance next = *this;
    if (next.looks_.size() == most_ancestors)
        next.looks_.erase(next.looks_.begin());
    next.looks_.emplace_back(std::move(parents), fork_time);
    return next;
}

bool jit_inheritance::is_ready(bool may_wait) const
{
    for (const auto& [ancestors, fork_time] : looks_) {
        auto& call = ancestors->call;
        if (!call)
            continue;
        if (may_wait ? !call->wait() : !call->is_done())
            return false;
        ancestors->found = call->take();
        call.reset();
    }
    return true;
}

std::vector<jit_file> jit_inheritance::files() const
{
    std::vector<jit_file> all;
    for (const auto& [ancestors, fork_time] : looks_)
        if (const std::optional<jit_file>& found = ancestors->found)
            all.emplace_back(*found).fork_time = fork_time;
    return all;
}

} // namespace op
