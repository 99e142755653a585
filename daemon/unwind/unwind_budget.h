#pragma once

#include "daemon/unwind/memory_loan.h"

#include <unordered_set>
#include <vector>

namespace op {

class unwind_table;

/// Limits the memory and the time that all unwind tables take together. Only the thread that drains the rings
/// uses it.
///
/// Blocks of files and cached rules are dropped as soon as they pass the limit. Whole sections are slow to
/// load again, so they are dropped only from idle tables, and have limits of their own: see memory_loan.
class unwind_budget {
public:
    static constexpr u64 passes_in_round = 64;

    explicit unwind_budget(u64 most_cached_bytes = 24 << 20) : most_cached_(most_cached_bytes) {}

    /// At the start of each round, idle tables give up sections, and failed reads may be tried again.
    void begin_pass();
    /// In bytes: the blocks and rules, and the whole sections.
    u64 cached_bytes() const { return cached_; }
    u64 lent_bytes() const { return *lent_; }

    // For the tables.

    void add(unwind_table& table) { tables_.insert(&table); }
    void remove(unwind_table& table) { tables_.erase(&table); }
    const memory_loan::ledger& ledger() const { return lent_; }
    u64 round() const { return passes_ / passes_in_round; }
    /// A table's blocks and rules have changed in size.
    void recount(u64 bytes_before, u64 bytes_now) { cached_ = cached_ - bytes_before + bytes_now; }
    /// Empties caches if they are past the limit.
    void make_room();
    /// In the unit of rule_finder::work().
    void count_work(u64 work) { work_in_pass_ += work; }
    /// Whether look-ups have taken so long in this pass that the rings are filling up.
    bool is_out_of_time() const;

private:
    std::vector<unwind_table*> least_recently_used_first() const;
    void begin_round();

    u64 passes_ = 0;
    u64 work_in_pass_ = 0;
    u64 most_cached_;
    u64 cached_ = 0;
    memory_loan::ledger lent_ = std::make_shared<std::atomic<u64>>(0);
    std::unordered_set<unwind_table*> tables_;
};

} // namespace op
