#pragma once

#include "daemon/jit/jit_budget.h"
#include "daemon/jit/jit_log.h"
#include "libutil++/base/range_map.h"

#include <functional>

namespace op {

/// The addresses that were sampled before any function was announced there. Their samples are counted in
/// generation 0, which can get only one name at each address. A writer that buffers may announce several
/// functions there at once, so a function is only a candidate until the log has been read past the samples.
class jit_unnamed {
public:
    /// Gets a function that all those samples in its range belong to, and whether it was the first there.
    using name_listener = std::function<void(const jit_function&, bool is_first)>;

    explicit jit_unnamed(const jit_budget& budget) : share_(budget.unnamed_addresses) {}

    /// Calls must come in order of time.
    void note(u64 address, u64 time);
    bool empty() const { return sampled_.empty(); }
    bool has_dropped_some() const { return has_dropped_some_; }
    /// Whether several functions may have had the samples of one address.
    bool has_ambiguous_ones() const { return has_ambiguous_ones_; }
    void append_addresses(std::vector<u64>& to) const;

    /// The code in that range ends its life, at a time that may be unknown.
    void retire(u64 start, u64 size, std::optional<u64> time, const name_listener& on_named);
    /// Takes in the log's next function. Returns how many addresses it has looked at.
    size_t announce(const jit_function& function, bool is_first, std::optional<u64> time,
                    const name_listener& on_named);
    /// The log has been read past all the samples.
    void settle(const name_listener& on_named);

private:
    struct sample_times {
        u64 first = UINT64_MAX;
        u64 last = 0;
    };
    struct candidate {
        jit_function function;
        bool is_first;
        sample_times sampled;
    };
    void name(const candidate& winner, const name_listener& on_named);

    std::map<u64, sample_times> sampled_; ///< by address
    range_map<candidate> candidates_;     ///< each holds one of those addresses, or more
    quota_share share_;
    bool has_dropped_some_ = false;
    bool has_ambiguous_ones_ = false;
};

} // namespace op
