#include "daemon/jit/jit_cfi_reader.h"

#include "daemon/jit/jit_cfi.h"
#include "libutil++/os/process.h"

namespace op {

jit_cfi_reader::jit_cfi_reader(const jit_budget& budget, jit_files files, std::vector<jit_file> inherited)
    : work_of_a_call_(budget.limits.work_of_a_call), files_(std::move(files)),
      inherited_(std::move(inherited)),
      reader_(budget, budget.unwound_ranges, /*samples_have_clock_times=*/true)
{
}

/// Returns the size of the process's own dump.
std::optional<u64> jit_cfi_reader::look_at_files()
{
    for (jit_file& parents : std::exchange(inherited_, {}))
        reader_.log().inherit(std::move(parents));
    std::optional<jit_file> own = files_.dump() ? files_.look() : std::nullopt;
    if (!own || !own->is_dump)
        return std::nullopt;
    const u64 size = own->size;
    reader_.log().follow(std::move(*own));
    return size;
}

/// The addresses nearby that have no function either, so that they need no calls of their own.
jit_cfi_row jit_cfi_reader::gap_around(u64 address) const
{
    constexpr u64 reach = 16 << 10;
    jit_cfi_row gap{.start = address - std::min(address, reach), .end = address + reach};
    reader_.index().overlapping(gap.start, gap.end, [&](const jit_index::range& known) {
        if (known.end <= address)
            gap.start = known.end;
        else
            gap.end = std::min(gap.end, known.start);
    });
    return gap;
}

jit_cfi_row jit_cfi_reader::row_at(u64 address, u64 time, const architecture& cpu)
{
    const jit_index::range* range = reader_.find(address);
    if (!range)
        return gap_around(address);
    if (range->value.what == jit_index::state::forgotten) // the search for it has not been earned yet
        return {.start = address, .end = address + 1, .expires_at = time + second};
    if (range->value.what == jit_index::state::dead)
        return {.start = range->start, .end = range->end};

    const jit_function& function = range->value.function;
    jit_cfi_row found{jit_cfi_row::kind::undescribed, range->start, range->end, range->value.unsure_until};
    const std::string record = reader_.log().read_unwinding(function);
    row_extent row;
    if (auto rule = rule_from_jitdump(record, {function.start, function.size}, address, cpu, row)) {
        found.what = jit_cfi_row::kind::described;
        found.start = address - std::min(row.before, address - range->start);
        found.end = address + std::clamp<u64>(row.from_here, 1, range->end - address);
        found.rule = std::move(*rule);
    } else if (!record.empty()) { // it may describe other parts of the function
        found.start = address;
        found.end = address + 1;
    }
    return found;
}

jit_cfi_answer jit_cfi_reader::find(u64 address, u64 time, const architecture& cpu)
{
    constexpr size_t most_changes = 256;
    jit_cfi_answer answer;
    const auto note_change = [&](u64 start, u64 size) {
        if (answer.changed.size() < most_changes)
            answer.changed.emplace_back(start, start + size);
        else
            answer.changed.back() = {0, UINT64_MAX};
    };
    const auto looked_at = static_cast<u64>(monotonic_now());
    const bool had_dump = files_.dump() != nullptr;
    const std::optional<u64> size = look_at_files();
    if (had_dump && !size) {
        reader_.lose_own_file();
        note_change(0, UINT64_MAX);
    }

    jit_effort effort{work_of_a_call_};
    reader_.expect({address});
    // A search that an earlier call has begun keeps the reader where it is.
    const bool is_found = (!reader_.is_searching() || reader_.recall(address, time, effort)) &&
                          reader_.read_until(time, effort, {.on_change = note_change}) &&
                          (!reader_.is_forgotten(address) || reader_.recall(address, time, effort));
    if (is_found) {
        answer.row = row_at(address, time, cpu);
        answer.valid_until = reader_.is_at_end() ? looked_at : reader_.next_time() - 1;
        if (reader_.is_at_end() && !size)
            answer.valid_until = UINT64_MAX; // what it inherited does not change
        if (reader_.is_at_end())
            answer.size_read = size;
    }
    answer.has_met_cfi = reader_.log().has_met_cfi();
    reader_.rest();
    return answer;
}

} // namespace op
