// How ARM code is told from Thumb code: the words near an address vote, by how they would read as ARM
// instructions. Most of those have the condition "always" in their top bits, which few pairs of Thumb
// halfwords do.
#include "daemon/unwind/arm_decode.h"
#include "libutil++/arch/arm.h"

#include <cstdlib>

namespace op {
namespace {

enum instruction_set_vote : int { surely_thumb = -3, rather_thumb = -1, either_set = 0, surely_arm = 3 };

instruction_set_vote vote_of(u32 word)
{
    // Bits 31:28 of an ARM instruction.
    constexpr u32 first_rare_condition = 0x4, last_rare_condition = 0x7; // mi, pl, vs and vc
    constexpr u32 always = 0xe, no_condition = 0xf;
    const u32 condition = bit_field(word, 31, 28);
    // Bits 27:24.
    constexpr u32 first_load_or_store = 0x4, last_load_or_store = 0x5, branch = 0xa;
    const u32 group = bit_field(word, 27, 24);

    const bool is_data_processing_or_transfer = group <= last_load_or_store;
    const i64 high_part_of_distance = sign_extended(bit_field(word, 23, 16), 8);
    const bool is_near_branch =
        group == branch && (high_part_of_distance == 0 || high_part_of_distance == -1);
    if (is_near_branch || (condition == always && is_data_processing_or_transfer))
        return surely_arm;
    if (word == 0 || condition == always) // floating-point and multiple transfers look alike in both
        return either_set;
    if (condition == no_condition) {
        const bool is_neon_transfer_or_pld = group == first_load_or_store || group == last_load_or_store;
        return is_neon_transfer_or_pld ? either_set : rather_thumb;
    }
    if (condition >= first_rare_condition && condition <= last_rare_condition)
        return surely_thumb;
    return is_data_processing_or_transfer ? either_set : rather_thumb;
}

} // namespace

bool looks_like_thumb(link_address address, const code_reader& code)
{
    if (address.value % arm::word_size != 0)
        return true;
    // Each round adds two words ahead and one behind. The count stops as soon as the result is clear, so that
    // a neighbouring function has little say.
    constexpr int clear_lead = 9, lead_needed_for_arm = 4;
    constexpr i64 most_rounds = 20;
    const auto vote_at = [&](i64 words_ahead) -> int {
        const u64 at = address.value + static_cast<u64>(words_ahead * arm::word_size);
        return vote_of(read_code<u32>(code, at).value_or(0));
    };
    int lead_of_arm = 0;
    for (i64 round = 0; round < most_rounds && std::abs(lead_of_arm) < clear_lead; ++round)
        lead_of_arm += vote_at(2 * round) + vote_at(2 * round + 1) + vote_at(-round - 1);
    return lead_of_arm < lead_needed_for_arm;
}

} // namespace op
