#pragma once

#include "daemon/jit/jit_budget.h"
#include "daemon/jit/jit_search.h"
#include "daemon/jit/jit_trouble.h"
#include "daemon/jit/jit_unnamed.h"

namespace op {

/// What is left of a file call's work, and what it has met.
struct jit_effort {
    static constexpr u64 bytes_in_a_unit = 256;

    u64 left = 0; ///< in the units of jit_limits::work_of_a_call
    std::set<jit_trouble> troubles;
    std::string problem; ///< why a file could not be read to its end

    bool is_spent() const { return left == 0; }
    void spend(u64 units) { left -= std::min(left, units); }
};

/// Keeps one process's jit_index up to date with its jit_log, and within its share of memory. A step that
/// returns false has spent its effort, and goes on at the next call. It belongs inside a file call.
class jit_reader {
public:
    /// Who is told of what read_until() meets. Either may be empty.
    struct listeners {
        jit_unnamed::name_listener on_named_late;           ///< needed after note_unnamed()
        std::function<void(u64 start, u64 size)> on_change; ///< other code may be there now
    };

    /// `ranges` is the quota for its index.
    jit_reader(const jit_budget& budget, std::shared_ptr<shared_quota> ranges, bool samples_have_clock_times);

    jit_log& log() { return log_; }
    const jit_index::range* find(u64 address) const { return index_.find(address); }
    const jit_index& index() const { return index_; }
    size_t size() const { return index_.size(); }
    /// The process's own file cannot be read on.
    void lose_own_file();

    /// The addresses that are about to be asked for, in any order. Their functions are forgotten last.
    void expect(std::vector<u64> addresses);
    /// Reads all that was announced by that time.
    bool read_until(u64 time, jit_effort& effort, const listeners& tell);
    /// Whether read_until() stopped at the end of the log, which may not have been written up to that time.
    bool is_at_end() const { return is_at_end_; }
    /// If not, the time of the record at which it stopped.
    u64 next_time() const { return next_time_; }
    bool is_forgotten(u64 address) const;
    /// Whether recall() has spent its effort, and must go on before anything else is read.
    bool is_searching() const { return search_.has_value(); }
    /// Finds out what is at a forgotten address, unless too much has been read again lately.
    bool recall(u64 address, u64 time, jit_effort& effort);

    /// An address was sampled before any function was announced there.
    void note_unnamed(u64 address, u64 time) { unnamed_.note(address, time); }
    const jit_unnamed& unnamed() const { return unnamed_; }

    /// Whether others have taken so much since that the index must shrink.
    bool is_too_large() const;
    void shrink_if_too_large(jit_effort& effort);
    /// Frees the buffers, at the end of a file call.
    void rest();

private:
    size_t most_ranges() const;
    std::span<const u64> wanted();
    void note_problem(const jit_event& event, jit_effort& effort);
    void apply(const jit_event& event, jit_effort& effort, const listeners& tell);
    void start_search(u64 address, jit_effort& effort);

    jit_log log_;
    jit_cursor cursor_;
    bool is_at_end_ = false;
    u64 next_time_ = 0;
    jit_index index_;
    quota_share index_share_;

    std::vector<u64> wanted_;
    bool is_wanted_sorted_ = false; ///< and has `unnamed_` too
    jit_unnamed unnamed_;

    std::optional<jit_search> search_;
    u64 searches_paid_at_ = 0; ///< the time of samples by which the searches so far have been earned
};

} // namespace op
