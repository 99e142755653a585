// How ARM code is told from Thumb code.
#include "daemon/unwind/arm_decode.h"

namespace op {
namespace {

/// Positive if the word is much likelier in ARM code than as two halves of Thumb code, negative if the
/// reverse. Most ARM instructions have the condition "always", 0xe, in their top bits.
int evidence_for_arm(u32 word)
{
    const u32 condition = word >> 28, group = word >> 24 & 0xf;
    const u32 distance = word >> 16 & 0xff;
    const bool is_near_branch = group == 0xa && (distance == 0 || distance == 0xff);
    if (is_near_branch || (condition == 0xe && group <= 5))
        return 3;
    if (word == 0 || condition == 0xe) // floating-point and multiple transfers look alike in both
        return 0;
    if (condition == 0xf)
        return group == 4 || group == 5 ? 0 : -1; // NEON's loads and stores, and pld
    const bool is_rare_condition = condition >= 4 && condition <= 7;
    return is_rare_condition ? -3 : group <= 5 ? 0 : -1;
}

} // namespace

bool looks_like_thumb(link_address address, const code_reader& code)
{
    if (address.value % 4 != 0)
        return true;
    // The window grows until the evidence is clear, so that a neighbouring function has little say.
    constexpr int clear = 9, most_words = 40;
    const auto evidence_at = [&](u64 at) { return evidence_for_arm(read_code<u32>(code, at).value_or(0)); };
    int evidence = 0;
    for (u64 words = 0; words < most_words && std::abs(evidence) < clear; words += 2)
        evidence += evidence_at(address.value + 4 * words) + evidence_at(address.value + 4 * words + 4) +
                    evidence_at(address.value - 2 * words - 4);
    return evidence < clear / 2;
}

} // namespace op
