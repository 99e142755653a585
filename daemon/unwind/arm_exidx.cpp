// Finds a function's unwind instructions.
//
// .ARM.exidx is sorted by function, and each entry has two words. The first points at the function. The
// second says that it cannot be unwound, or holds its instructions, or points at them in .ARM.extab.
#include "daemon/unwind/arm_exidx.h"

#include "libutil++/arch/arm.h"

namespace op {
namespace {

constexpr u64 exidx_entry_size = 2 * arm::word_size;
constexpr u32 exidx_cantunwind = 1;

/// The tables' pointers ("prel31") are 31-bit distances from the word that holds them.
u32 prel31_target(u64 address, u32 word)
{
    return static_cast<u32>(address + static_cast<u64>(sign_extended(word, 31)));
}

/// A word of the compact model holds instructions. Any other holds a pointer.
bool is_compact_model(u32 word)
{
    return has_bit(word, 31);
}

/// Instructions are bytes, packed into words from the top down. This takes the lowest `count` of them.
std::string instruction_bytes_of(u32 word, int count)
{
    std::string bytes;
    for (int byte = count - 1; byte >= 0; --byte)
        bytes += static_cast<char>(word >> (8 * byte));
    return bytes;
}

/// `word` lies at `address`, and is the second of an index entry.
std::optional<std::string> read_exidx_instructions(u64 address, u32 word, const code_reader& code)
{
    if (word == exidx_cantunwind)
        return std::nullopt;
    if (!is_compact_model(word)) {
        address = prel31_target(address, word);
        word = read_code<u32>(code, address).value_or(0);
    }

    constexpr u32 short_format = 0x80; // the top byte for personality routine 0
    std::string instructions;
    u32 further_words = 0;
    if (!is_compact_model(word)) {
        // This points at a personality routine. GCC's routines find a count and three instructions after it.
        address += arm::word_size;
        word = read_code<u32>(code, address).value_or(0);
        further_words = bit_field(word, 31, 24);
        instructions = instruction_bytes_of(word, 3);
    } else if (bit_field(word, 31, 24) == short_format) {
        instructions = instruction_bytes_of(word, 3);
    } else {
        further_words = bit_field(word, 23, 16);
        instructions = instruction_bytes_of(word, 2);
    }
    for (; further_words != 0; --further_words) {
        address += arm::word_size;
        const std::optional<u32> next = read_code<u32>(code, address);
        if (!next)
            return std::nullopt;
        instructions += instruction_bytes_of(*next, arm::word_size);
    }
    return instructions;
}

/// By binary search: how many entries are for functions that start at or before the address.
u64 count_exidx_entries_up_to(link_address address, const exidx_table& table, const code_reader& code)
{
    u64 low = 0;
    u64 high = table.size / exidx_entry_size;
    while (low < high) {
        const u64 middle = low + (high - low) / 2;
        const u64 entry = table.start.value + middle * exidx_entry_size;
        const u32 function = prel31_target(entry, read_code<u32>(code, entry).value_or(0));
        if (function <= address.value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

} // namespace

std::optional<unwind_rule> exidx_table::find(link_address address, const code_reader& code) const
{
    const u64 count = count_exidx_entries_up_to(address, *this, code);
    if (count == 0)
        return std::nullopt;
    const u64 second_word = start.value + (count - 1) * exidx_entry_size + arm::word_size;
    const u32 content = read_code<u32>(code, second_word).value_or(exidx_cantunwind);
    const std::optional<std::string> instructions = read_exidx_instructions(second_word, content, code);
    return instructions ? run_exidx_instructions(*instructions) : std::nullopt;
}

} // namespace op
