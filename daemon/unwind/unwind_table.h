#pragma once

#include "daemon/unwind/lasting_rules.h"
#include "daemon/unwind/rule_finder.h"
#include "daemon/unwind/unwind_budget.h"

#include <tsl/robin_map.h>

namespace op {

/// The unwind rules of one image. Each is worked out when it is first needed, and is then cached. Only the
/// thread that drains the perf rings uses it. It never blocks for longer than that thread's file_patience.
class unwind_table {
public:
    /// `path` is used only to look for a separate debug file.
    unwind_table(shared_file file, std::string path,
                 std::shared_ptr<unwind_budget> budget = std::make_shared<unwind_budget>());
    unwind_table(const unwind_table&) = delete;
    unwind_table& operator=(const unwind_table&) = delete;
    ~unwind_table();

    /// Null while the file is closed. What is cached stays usable, and the rest is `not_ready`.
    void set_file(shared_file file) { finder_.set_file(std::move(file)); }

    /// `offset` is that of the interrupted instruction, or else of the last byte of the frame's call.
    /// If `only_cached`, a rule that is not in the cache is `withheld`. The rule is valid until the next call
    /// on any table of the same budget.
    const unwind_rule& find(file_offset offset, bool interrupted, bool only_cached)
    {
        used_in_round_ = budget_->round();
        const unwind_rule* cached = rules_.find(offset, has_own_rule_for_call(interrupted));
        return cached ? *cached : work_out(offset, interrupted, only_cached);
    }
    /// What the byte after this offset is as a return address. It is `not_ready` if the code cannot be read
    /// now, or is not in memory and `only_cached`.
    return_site site_after(file_offset offset, bool only_cached);
    /// See second_opinion_from_code(). Its arguments and its result are like those of find().
    const unwind_rule& second_opinion(file_offset offset, bool interrupted, bool only_cached);
    /// fp - sp for a frame at this offset. Nothing if its function's code does not show it, or cannot be read
    /// now.
    std::optional<u64> distance_to_fp(file_offset offset);
    /// A few bytes of the image; empty if they cannot be read now.
    std::string read_bytes(file_offset offset, size_t size);
    /// Null if the image cannot be unwound, or cannot be read now.
    const architecture* cpu();

    // For the budget.

    u64 used_in_round() const { return used_in_round_; }
    void drop_blocks();
    void drop_rules();
    void drop_sections() { finder_.drop_sections(); }
    /// Forgets the failures that may have passed, and the rules that were worked out around them.
    void allow_retries();

private:
    bool has_own_rule_for_call(bool interrupted) const { return !interrupted && has_overriding_rules_; }
    bool holds_for_whole_row(const unwind_rule& rule, row_extent row) const;
    const unwind_rule& work_out(file_offset offset, bool interrupted, bool only_cached);
    bool prepare_look_up(bool may_read_file);
    void count_memory();

    rule_cache rules_;
    lasting_rules lasting_;
    rule_cache second_opinions_;
    bool has_overriding_rules_ = false;
    bool has_provisional_rules_ = false;
    u64 used_in_round_ = 0;
    std::shared_ptr<unwind_budget> budget_;
    u64 counted_bytes_ = 0;
    tsl::robin_map<u64, return_site, seeded_number_hash> call_sites_; ///< the answers of site_after()
    std::map<u64, std::optional<u64>> distances_to_fp_;
    rule_finder finder_;
};

} // namespace op
