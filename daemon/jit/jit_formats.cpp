#include "daemon/jit/jit_formats.h"
#include "libutil++/bytes.h"

namespace op {
namespace {

constexpr size_t largest_jitdump_record = 16 << 20;
constexpr u32 jitdump_magic = 0x4a695444;
enum : u32 { jit_code_load = 0, jit_code_move = 1, jit_debug_info = 2 };

} // namespace

std::optional<jit_function> parse_perf_map_line(std::string_view line)
{
    const auto start = parse_number(take_word(line), 16);
    const auto size = parse_number(take_word(line), 16);
    if (!start || !size || trim(line).empty())
        return std::nullopt;
    return jit_function{runtime_address(*start), *size, std::string(trim(line).substr(0, longest_jit_name))};
}

void jitdump_parser::parse_record(std::string_view whole, std::vector<jit_function>& functions)
{
    byte_reader in(whole, std::endian::native);
    const u32 type = in.get<u32>();
    jit_function f{.time = in.skip(4).get<u64>()};
    if (type == jit_code_load) {
        f.start = runtime_address(in.skip(16).get<u64>()); // after the pid, the tid and the address of the mapping
        f.size = in.get<u64>();
        f.name = in.skip(8).c_string().substr(0, longest_jit_name);
        f.code_offset = in.left() >= f.size ? position_ + (whole.size() - in.left()) : 0;
        if (lines_address_ == f.start.value)
            f.lines = std::exchange(lines_, {});
        functions.push_back(std::move(f));
    } else if (type == jit_code_move) {
        f.moved_from = runtime_address(in.skip(16).get<u64>());
        f.start = runtime_address(in.get<u64>());
        functions.push_back(std::move(f));
    } else if (type == jit_debug_info) {
        lines_.clear();
        lines_address_ = in.get<u64>();
        for (u64 count = in.get<u64>(); count != 0; --count) {
            const u64 distance = std::max(in.get<u64>() - lines_address_, line_bias_) - line_bias_;
            const u32 line = in.part(8).get<u32>();
            const std::string_view file = in.c_string().substr(0, longest_jit_name);
            const bool repeats_file = file == "\xff" && !lines_.empty();
            if (lines_.size() < 4096)
                lines_.emplace_back(distance, source_line{repeats_file ? lines_.back().second.file : std::string(file), line});
        }
        std::stable_sort(lines_.begin(), lines_.end(), [](auto& a, auto& b) { return a.first < b.first; });
    }
}

void jitdump_parser::feed(std::string_view bytes, std::vector<jit_function>& functions)
{
    while (bytes.size() >= wanted_) {
        byte_reader in(bytes, std::endian::native);
        const bool is_header = position_ == 0;
        if (is_header && in.get<u32>() != jitdump_magic)
            fail("it is not a jitdump file");
        const u32 size = in.skip(4).get<u32>();
        if (size < (is_header ? 40 : 16) || size > largest_jitdump_record)
            fail("a record at offset {} has an impossible size", position_);
        if ((wanted_ = size) > bytes.size())
            return;
        if (is_header) {
            // V8, which signs its padding so, adds the size of an ELF header to the address of each line.
            line_bias_ = in.skip(4).get<u32>() == 0xdeadbeef ? 0x40 : 0;
            clock_times_ = (in.skip(12).get<u64>() & 1) == 0;
        } else {
            parse_record(bytes.substr(0, size), functions);
        }
        bytes.remove_prefix(size);
        position_ += size;
        wanted_ = 16;
    }
}

} // namespace op
