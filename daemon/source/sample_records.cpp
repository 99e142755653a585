// The parsers of records.h for samples. parse_sample() runs for every sample, and must not allocate.
#include "daemon/source/records.h"

namespace op {
namespace {

/// Takes the field PERF_SAMPLE_READ, whose layout `read_format` gives.
std::string_view take_counter_readings(byte_reader& in, u64 read_format)
{
    const std::string_view start = in.rest();
    const bool is_group = (read_format & PERF_FORMAT_GROUP) != 0;
    const u64 counter_count = is_group ? in.get<u64>() : 1;
    const u64 bytes_per_counter =
        record_word_bytes + bytes_for_mask(read_format & (PERF_FORMAT_ID | read_format_lost));
    in.skip(bytes_for_mask(read_format & read_format_times));
    in.take_array(counter_count, bytes_per_counter);
    return start.substr(0, start.size() - in.left());
}

/// Takes the field PERF_SAMPLE_BRANCH_STACK, and returns its entries.
std::string_view take_branch_stack(byte_reader& in, u64 branch_sample_type)
{
    const u64 entry_count = in.get<u64>();
    in.skip(bytes_for_mask(branch_sample_type & branch_sample_hw_index));
    const std::string_view entries = in.take_array(entry_count, sizeof(perf_branch_entry));
    if ((branch_sample_type & branch_sample_counters) != 0)
        in.take_array(entry_count, record_word_bytes);
    return entries;
}

/// A kernel thread has no user registers.
void parse_user_registers(byte_reader& in, u64 register_mask, sample_record& sample)
{
    sample.register_abi = in.get<u64>();
    if (sample.register_abi != PERF_SAMPLE_REGS_ABI_NONE)
        sample.registers = in.take(record_word_bytes * static_cast<u64>(std::popcount(register_mask)));
}

/// The field is the size of a buffer, the buffer, and how much of it the kernel could fill. The last is left
/// out if the size is 0.
void parse_stack_copy(byte_reader& in, sample_record& sample)
{
    const u64 buffer_size = in.get<u64>();
    if (buffer_size == 0)
        return;
    const std::string_view buffer = in.take(buffer_size);
    const u64 filled_size = in.get<u64>();
    sample.stack = byte_reader(buffer).take(filled_size);
    sample.stack_is_full = filled_size == buffer_size;
}

} // namespace

// Flattened for the boards' builds, which are optimised for size and would call a function for each field.
[[gnu::flatten]] sample_record parse_sample(const record& r, const record_layout& layout)
{
    byte_reader in = native_reader(r.body);
    const auto has = [&](u64 field) { return (layout.sample_type & field) != 0; };
    const auto skip_words = [&](u64 fields) { in.skip(bytes_for_mask(layout.sample_type & fields)); };

    // The fields stand in this order, which is not that of their bits.
    sample_record sample;
    skip_words(PERF_SAMPLE_IDENTIFIER);
    if (has(PERF_SAMPLE_IP))
        sample.ip = runtime_address(in.get<u64>());
    if (has(PERF_SAMPLE_TID)) {
        sample.pid = in.get<i32>();
        sample.tid = in.get<i32>();
    }
    if (has(PERF_SAMPLE_TIME))
        sample.time = in.get<u64>();
    if (has(PERF_SAMPLE_ADDR))
        sample.data_address = in.get<u64>();
    skip_words(PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID);
    if (has(PERF_SAMPLE_CPU)) {
        sample.cpu = in.get<i32>();
        in.skip(sizeof(u32)); // reserved
    }
    if (has(PERF_SAMPLE_PERIOD))
        sample.period = in.get<u64>();
    if (has(PERF_SAMPLE_READ))
        sample.readings = take_counter_readings(in, layout.read_format);
    if (has(PERF_SAMPLE_CALLCHAIN))
        sample.call_chain = in.take_array(in.get<u64>(), record_word_bytes);
    if (has(PERF_SAMPLE_RAW))
        sample.raw = in.take(in.get<u32>());
    if (has(PERF_SAMPLE_BRANCH_STACK))
        sample.branches = take_branch_stack(in, layout.branch_sample_type);
    if (has(PERF_SAMPLE_REGS_USER))
        parse_user_registers(in, layout.user_registers, sample);
    if (has(PERF_SAMPLE_STACK_USER))
        parse_stack_copy(in, sample);

    const bool more_is_wanted = has(PERF_SAMPLE_REGS_INTR) || has(sample_cgroup);
    if (!more_is_wanted)
        return sample;
    skip_words(PERF_SAMPLE_WEIGHT | sample_weight_struct | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION);
    if (has(PERF_SAMPLE_REGS_INTR)) {
        const u64 abi = in.get<u64>();
        if (abi != PERF_SAMPLE_REGS_ABI_NONE)
            sample.interrupt_registers = in.take(bytes_for_mask(layout.interrupt_registers));
    }
    if (has(sample_cgroup)) {
        skip_words(PERF_SAMPLE_PHYS_ADDR);
        sample.cgroup = in.get<u64>();
    }
    return sample;
}

u64 interrupt_register(const sample_record& sample, const record_layout& layout, u64 register_bit)
{
    if ((layout.interrupt_registers & register_bit) == 0 || sample.interrupt_registers.empty())
        return 0;
    const u64 registers_before = layout.interrupt_registers & (register_bit - 1);
    return native_reader(sample.interrupt_registers).skip(bytes_for_mask(registers_before)).get<u64>();
}

std::vector<counter_reading> parse_readings(const sample_record& sample, const record_layout& layout)
{
    if (sample.readings.empty())
        return {};
    const u64 format = layout.read_format;
    const bool is_group = (format & PERF_FORMAT_GROUP) != 0;
    const u64 bytes_of_times = bytes_for_mask(format & read_format_times);
    byte_reader in = native_reader(sample.readings);
    // A group has its size and its times before all values. A lone counter has its times after its value.
    if (is_group)
        in.skip(record_word_bytes + bytes_of_times);

    std::vector<counter_reading> readings;
    while (!in.done()) {
        counter_reading& reading = readings.emplace_back();
        reading.value = in.get<u64>();
        if (!is_group)
            in.skip(bytes_of_times);
        if ((format & PERF_FORMAT_ID) != 0)
            reading.id = in.get<u64>();
        in.skip(bytes_for_mask(format & read_format_lost));
    }
    return readings;
}

} // namespace op
