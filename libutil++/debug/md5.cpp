#include "libutil++/debug/md5.h"

#include "libutil++/bytes.h"

#include <array>
#include <cmath>

namespace op {
namespace {

constexpr size_t md5_block_size = 64;
constexpr u32 md5_steps = 64;
using md5_state = std::array<u32, 4>;

std::array<u32, md5_steps> md5_sines()
{
    std::array<u32, md5_steps> sines{};
    for (u32 step = 0; step < md5_steps; ++step)
        sines[step] = static_cast<u32>(std::ldexp(std::abs(std::sin(step + 1.0)), 32));
    return sines;
}

void add_md5_block(md5_state& state, byte_reader block)
{
    static const auto sines = md5_sines();
    constexpr int rotations[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    std::array<u32, 16> words{};
    for (u32& word : words)
        word = block.get<u32>();
    auto [a, b, c, d] = state;
    for (u32 step = 0; step < md5_steps; ++step) {
        const u32 round = step / 16;
        const u32 mixed[] = {(b & c) | (~b & d), (b & d) | (c & ~d), b ^ c ^ d, c ^ (b | ~d)};
        const u32 word[] = {step, 5 * step + 1, 3 * step + 5, 7 * step};
        const u32 sum = a + mixed[round] + sines[step] + words[word[round] % 16];
        a = d;
        d = c;
        c = b;
        b += std::rotl(sum, rotations[round][step % 4]);
    }
    state = {state[0] + a, state[1] + b, state[2] + c, state[3] + d};
}

} // namespace

std::string md5_of(std::string_view bytes)
{
    const size_t in_whole_blocks = bytes.size() / md5_block_size * md5_block_size;
    byte_writer padded;
    padded.raw(bytes.substr(in_whole_blocks)).put(u8{0x80});
    while ((padded.data.size() + sizeof(u64)) % md5_block_size != 0)
        padded.put(u8{0});
    padded.put(u64{bytes.size()} * 8);

    md5_state state{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    for (byte_reader in : {byte_reader(bytes.substr(0, in_whole_blocks)), byte_reader(padded.data)})
        while (!in.done())
            add_md5_block(state, in.part(md5_block_size));
    byte_writer digest;
    for (const u32 word : state)
        digest.put(word);
    return digest.data;
}

} // namespace op
