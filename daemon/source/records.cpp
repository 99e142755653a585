// What records of all types have: a header, a time and an event id.
#include "daemon/source/records.h"

#include <array>

namespace op {
namespace {

// A sample starts with the words IDENTIFIER, IP, TID, TIME, ADDR, ID.
constexpr u64 sample_fields_before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
constexpr u64 sample_fields_before_id = sample_fields_before_time | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;

// A side-band record ends with the words TID, TIME, ID, STREAM_ID, CPU, IDENTIFIER. They follow text of any
// length, so they are found from the end.
constexpr u64 trailer_fields_after_id = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
constexpr u64 trailer_fields_after_time = PERF_SAMPLE_ID | trailer_fields_after_id;

/// `fields_before` are the fields that the sample has before the wanted word.
u64 word_of_sample(const record& r, u64 fields_before)
{
    return native_reader(r.body).skip(bytes_for_mask(fields_before)).get<u64>();
}

/// `fields_after` are the fields that the trailer has after the wanted word.
u64 word_of_trailer(const record& r, u64 fields_after)
{
    const u64 distance_from_end = bytes_for_mask(fields_after) + record_word_bytes;
    if (r.body.size() < distance_from_end)
        fail("a record is too short for its trailer");
    return native_reader(r.body).skip(r.body.size() - distance_from_end).get<u64>();
}

} // namespace

record_layout record_layout::of(const perf_event_attr& attr)
{
    const bool is_of_scheduler =
        attr.type == PERF_TYPE_SOFTWARE &&
        (attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES || attr.config == PERF_COUNT_SW_CPU_MIGRATIONS);
    return {.sample_type = attr.sample_type,
            .read_format = attr.read_format,
            .branch_sample_type = attr.branch_sample_type,
            .user_registers = attr.sample_regs_user,
            .sample_id_all = attr.sample_id_all != 0,
            .marks_exec = attr.comm_exec != 0,
            .monotonic_clock = attr.use_clockid != 0 && attr.clockid == CLOCK_MONOTONIC,
            .interrupt_registers = attr.sample_regs_intr,
            .longest_chain = attr.sample_max_stack,
            .samples_own_caller = is_of_scheduler || attr.type == PERF_TYPE_TRACEPOINT};
}

record record::from(std::string_view bytes)
{
    byte_reader in = native_reader(bytes);
    record result;
    result.type = in.get<u32>();
    result.misc = in.get<u16>();
    const u16 size = in.get<u16>();
    if (size < sizeof(perf_event_header))
        fail("a record is shorter than its header");
    result.body = in.take(size - sizeof(perf_event_header));
    return result;
}

u64 bytes_before_time(const record_layout& layout)
{
    return bytes_for_mask(layout.sample_type & sample_fields_before_time);
}

u64 time_of(const record& r, const record_layout& layout)
{
    const u64 fields = layout.sample_type;
    if ((fields & PERF_SAMPLE_TIME) == 0)
        return 0;
    if (r.type == PERF_RECORD_SAMPLE)
        return word_of_sample(r, fields & sample_fields_before_time);
    if (!layout.sample_id_all)
        return 0;
    return word_of_trailer(r, fields & trailer_fields_after_time);
}

sample_record parse_trailer(const record& r, const record_layout& layout)
{
    // The first of a word's two 32-bit numbers is the one at the lower address.
    const auto halves_before = [&](u64 fields_after) {
        return std::bit_cast<std::array<i32, 2>>(word_of_trailer(r, layout.sample_type & fields_after));
    };
    sample_record trailer{.time = time_of(r, layout)};
    if ((layout.sample_type & PERF_SAMPLE_TID) != 0) {
        const auto [pid, tid] = halves_before(PERF_SAMPLE_TIME | trailer_fields_after_time);
        trailer.pid = pid;
        trailer.tid = tid;
    }
    if ((layout.sample_type & PERF_SAMPLE_CPU) != 0)
        trailer.cpu = halves_before(PERF_SAMPLE_IDENTIFIER)[0];
    return trailer;
}

std::optional<u64> event_id_of(const record& r, const record_layout& layout)
{
    const bool is_sample = r.type == PERF_RECORD_SAMPLE;
    if (!is_sample && !layout.sample_id_all)
        return std::nullopt;
    const u64 fields = layout.sample_type;
    // IDENTIFIER is the id at a place that no other field moves: a sample's first word, and a trailer's last.
    if ((fields & PERF_SAMPLE_IDENTIFIER) != 0)
        return is_sample ? word_of_sample(r, 0) : word_of_trailer(r, 0);
    if ((fields & PERF_SAMPLE_ID) == 0)
        return std::nullopt;
    if (is_sample)
        return word_of_sample(r, fields & sample_fields_before_id);
    return word_of_trailer(r, fields & trailer_fields_after_id);
}

} // namespace op
