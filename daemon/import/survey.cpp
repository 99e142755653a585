#include "daemon/import/survey.h"

#include "daemon/import/perf_format.h"
#include "daemon/import/tail_records.h"
#include "daemon/track/mapped_file.h"

namespace op {
namespace {

/// Fills a survey from all records of a recording, in the order of the file.
class surveyor {
public:
    surveyor(const perf_header& header, recording_survey& survey)
        : header_(header), survey_(survey), tail_(header)
    {
        survey_.events.resize(header.events.size());
    }

    void receive(std::string_view bytes)
    {
        const record next = record::from(bytes);
        if (header_.events.empty() && !perf_format::is_tool_record(next))
            fail("it is damaged: it describes no events");
        try {
            const u64 time = header_.time_of(next);
            note_time(time);
            note_contents(next, time);
            if (tail_.add(bytes, time))
                survey_.tail_positions.insert(position_);
        } catch (const error&) { // all that can fail here is a read past the record's end
            fail("it is damaged: a record is shorter than its fields");
        }
        ++survey_.records_by_type[next.type];
        ++position_;
    }

    void finish() { survey_.opening_records = tail_.true_from_the_start(); }

private:
    void note_time(u64 time)
    {
        if (time == 0 || time >= perf_format::first_false_time)
            return;
        survey_.first_time = survey_.first_time == 0 ? time : std::min(survey_.first_time, time);
        survey_.last_time = std::max(survey_.last_time, time);
    }

    void note_contents(const record& next, u64 time)
    {
        if (next.type == PERF_RECORD_SAMPLE)
            note_sample(next);
        else if (perf_format::is_mapping(next))
            note_mapping(next, time);
        else if (next.type == PERF_RECORD_LOST)
            note_loss(next);
        else if (is_final_total(next, header_))
            note_final_total(next);
    }

    void note_sample(const record& next)
    {
        const std::optional<u32> index = header_.event_of(next);
        if (!index) {
            ++survey_.samples_of_unknown_events;
            return;
        }
        const recorded_event& writer = header_.events[*index];
        const sample_record sample = parse_sample(next, writer.layout);
        recording_survey::event_facts& facts = survey_.events[*index];
        ++facts.samples;
        if (writer.has(PERF_SAMPLE_PERIOD) && sample.period != writer.attr.sample_period)
            facts.period_varies = true;
        if (sample.data_address != 0)
            facts.has_data_addresses = true;
        if (next.cpu_mode() != PERF_RECORD_MISC_KERNEL && next.cpu_mode() != PERF_RECORD_MISC_USER)
            ++survey_.guest_samples;
    }

    void note_mapping(const record& next, u64 time)
    {
        const mapping_record mapping = parse_mapping(next);
        if (next.cpu_mode() != PERF_RECORD_MISC_KERNEL)
            survey_.add_mapped_file(mapping, time);
        else if (mapping.name.starts_with(perf_format::kernel_mapping_name))
            survey_.kernel_start = mapping.start.value;
        else
            survey_.module_starts.insert(mapping.start.value);
    }

    void note_loss(const record& next)
    {
        const bool is_first_round = !survey_.records_by_type.contains(perf_format::finished_round);
        if (is_first_round)
            survey_.lost_at_start += parse_lost_count(next);
    }

    void note_final_total(const record& next)
    {
        const u64 total = parse_lost_count(next);
        if ((next.misc & perf_format::misc_filtered_by_bpf) != 0) {
            survey_.filtered_by_bpf += total;
            return;
        }
        if (!survey_.lost_samples_total)
            survey_.lost_samples_total = 0;
        if (header_.writer_of(next).is_dummy())
            survey_.lost_side_band_total += total;
        else
            *survey_.lost_samples_total += total;
    }

    const perf_header& header_;
    recording_survey& survey_;
    tail_records tail_;
    u64 position_ = 0;
};

} // namespace

u64 recording_survey::samples() const
{
    u64 sum = 0;
    for (const event_facts& facts : events)
        sum += facts.samples;
    return sum;
}

void recording_survey::add_mapped_file(const mapping_record& mapping, u64 time)
{
    if (mapping.inode == 0 || !mapping.executable)
        return;
    const std::string path(without_deleted(mapping.name));
    mapped_files[path].try_emplace(mapping.inode, first_mapping{mapping.device, time});
}

surveyed_recording::surveyed_recording(const std::string& path) : file(open_perf_input(path))
{
    surveyor reader(file.header(), survey);
    file.read_records("reading", [&](std::string_view bytes) { reader.receive(bytes); });
    reader.finish();
}

bool is_final_total(const record& candidate, const perf_header& header)
{
    if (candidate.type != PERF_RECORD_LOST_SAMPLES)
        return false;
    if ((candidate.misc & perf_format::misc_filtered_by_bpf) != 0)
        return true;
    // perf reads its totals through PERF_FORMAT_LOST, and leaves the task and the time of their records zero.
    const recorded_event& writer = header.writer_of(candidate);
    if ((writer.layout.read_format & read_format_lost) == 0 || header.time_of(candidate) != 0)
        return false;
    if (!writer.layout.sample_id_all || !writer.has(PERF_SAMPLE_TID))
        return true;
    const u64 pid_and_tid = native_reader(candidate.body).skip(sizeof(u64)).get<u64>(); // after the total
    return pid_and_tid == 0;
}

} // namespace op
