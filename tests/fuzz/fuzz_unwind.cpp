// The target `unwind`: the bytes are an ELF file, and their end is also a stack.
#include "daemon/unwind/fallback_unwinder.h"
#include "daemon/unwind/sleeper_unwinder.h"
#include "daemon/unwind/unwind_table.h"
#include "tests/fuzz/targets.h"

#include <cstdlib>

namespace op {
namespace {

/// Takes any return address for one in the image, so that walks go on.
class fuzzed_image final : public sleeper_code_map, public code_checker {
public:
    fuzzed_image(unwind_table& table, u64 size) : table_(table), size_(size) {}

    const unwind_rule* enter(const visit& frame) override
    {
        entered_ = file_offset(frame.address.value % size_);
        interrupted_ = frame.interrupted;
        if (frame.must_follow_call && table_.site_after(entered_, false) == return_site::implausible)
            return nullptr;
        return &table_.find(entered_, frame.interrupted, false);
    }

    std::optional<u64> distance_to_fp() override { return table_.distance_to_fp(entered_); }
    void keep_frames(size_t) override {}

    return_site site_after(runtime_address call_end) override
    {
        return table_.site_after(file_offset(call_end.value % size_), false);
    }
    const unwind_rule& second_opinion() override
    {
        return table_.second_opinion(entered_, interrupted_, false);
    }
    void add_gap() override {}

    process_text text()
    {
        return {[this](link_address at, size_t size) {
                    return table_.read_bytes(file_offset(at.value % size_), size);
                },
                [](u64 slot) { return std::optional(slot); }};
    }

private:
    unwind_table& table_;
    u64 size_;
    file_offset entered_;
    bool interrupted_ = false;
};

/// Even offsets, spread over the file's first code section, or else over all of it.
std::vector<file_offset> places_to_unwind_from(const elf_file& elf, u64 file_size)
{
    constexpr u64 count = 16;
    const elf_section* text = elf.section(".text");
    const u64 start = text ? text->header.sh_offset : 0;
    const u64 size = text ? text->header.sh_size : file_size;
    std::vector<file_offset> places;
    for (u64 i = 0; i < count; ++i)
        places.emplace_back((start + size / count * i) & ~u64{1});
    return places;
}

} // namespace

void fuzz_unwind(std::string_view bytes)
{
    constexpr u64 small_budget = 16 << 10; // so that caches are dropped
    constexpr size_t stack_size = 256, most_frames = 4;
    const std::optional<elf_file> elf = elf_file::from_memory(bytes);
    if (!elf)
        return;
    const architecture& cpu = architecture_of_elf_machine(elf->header().e_machine);
    const auto budget = std::make_shared<unwind_budget>(bytes.size() % 2 == 0 ? 1 << 20 : small_budget);
    {
        unwind_table table(adopt_file(temporary_file(bytes)), "/nonexistent/image", budget);
        fuzzed_image image(table, bytes.size());
        const std::string_view stack = bytes.substr(bytes.size() - std::min(bytes.size(), stack_size));
        const process_text text = image.text();
        call_tracer::findings known_calls;
        for (const file_offset place : places_to_unwind_from(*elf, bytes.size())) {
            registers state{&cpu, place.value};
            state.value.fill(0x1000); // so any register points at the stack
            const u64 chain[] = {place.value, place.value + 8, place.value / 2};
            unwind_with_fallbacks({state, stack, true, chain}, image, image, most_frames);
            const sleeper_copy asleep{.call = {.sp = 0x1000, .pc = place.value},
                                      .user_stack = std::string(stack)};
            unwind_sleeper({cpu, image, text, known_calls}, asleep, most_frames);
        }
    }
    const bool all_is_given_back = budget->cached_bytes() == 0 && budget->lent_bytes() == 0;
    if (!all_is_given_back)
        std::abort();
}

} // namespace op
