#pragma once

#include "libpp/profile/profile.h"

/// What a profile fails to tell: the facts behind both the warnings and opreport --explain.
namespace op {

inline constexpr const char* why_no_lines_in_plt = "they are in PLT stubs, which have no source";

/// The opened binaries in which a count, such as `&binary::unnamed`, is not 0; largest first.
std::vector<const binary*> binaries_by(const profile& sampled, u64 binary::*count);

/// Stacks that end early for one reason.
struct truncated_stacks {
    u64 count;
    std::string why; ///< the cause and the cure
};
std::vector<truncated_stacks> truncations_of(const profile& sampled);

/// The dwz, .dwo and .dwp files that each binary's DWARF refers to in vain, each once.
std::map<const binary*, std::vector<missing_debug_file>> missing_debug_files_of(const profile& sampled);

/// Code that several identical functions were folded into.
struct folded_code {
    u64 samples;
    const function* shared;

    auto operator<=>(const folded_code&) const = default;
};
/// Largest first.
std::vector<folded_code> folded_code_of(const profile& sampled);

/// Losses and truncations are summed over all recordings, so their cures are worded for one: the latest.
recording_info recording_for_advice(const profile& sampled);

} // namespace op
