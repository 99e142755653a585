#pragma once

#include "libpp/profile/amounts.h"

/// What a profile fails to tell: the facts behind both the warnings and opreport --explain.
namespace op {

inline constexpr const char* why_no_lines_in_plt = "they are in PLT stubs, which have no source";

/// The opened binaries that have samples of a kind, such as `&binary::unnamed`; largest first.
std::vector<const binary*> binaries_by(const profile& sampled, tallies binary::*kind);

/// Stacks that end early for one reason.
struct truncated_stacks {
    amount_in_words amount; ///< "12 stacks", or "the stacks of 310.4 ms"
    std::string why;        ///< the cause and the cure
};
std::vector<truncated_stacks> truncations_of(const profile& sampled);

/// Waits whose stack was not recorded, for one reason.
struct stackless_waits {
    u64 time;
    double percent;  ///< of the waiting time
    std::string why; ///< the cause and the cure
};
/// Largest first.
std::vector<stackless_waits> stackless_waits_of(const profile& sampled);
/// All of them, without a reason.
stackless_waits all_stackless_waits(const profile& sampled);

/// The dwz, .dwo and .dwp files that each binary's DWARF refers to in vain, each once.
std::map<const binary*, std::vector<missing_debug_file>> missing_debug_files_of(const profile& sampled);

/// Code that several identical functions were folded into.
struct folded_code {
    tallies samples;
    const function* shared;
};
/// Largest first.
std::vector<folded_code> folded_code_of(const profile& sampled);

/// Losses and truncations are summed over all recordings, so their cures are worded for one: the latest.
recording_info recording_for_advice(const profile& sampled);

} // namespace op
