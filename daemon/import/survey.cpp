#include "daemon/import/survey.h"

#include "daemon/import/perf_format.h"
#include "daemon/track/mapped_file.h"

namespace op {
namespace {

class surveyor {
public:
    explicit surveyor(const perf_header& header) : header_(header)
    {
        found_.events.resize(header.events.size());
    }

    void receive(std::string_view bytes)
    {
        const record r = record::from(bytes);
        const u64 place = places_++;
        ++found_.records[r.type];
        if (r.type == perf_format::finished_init && has_seen_samples_)
            is_in_tail_ = true;
        if (r.type >= perf_format::attr)
            return;
        if (header_.events.empty())
            fail("it is damaged: it describes no events");
        try {
            const u64 time = header_.time_of(r);
            note_time(time);
            note_contents(r, time);
            if (belongs_to_tail(r, time)) {
                tail_.emplace_back(bytes);
                found_.tail_places.insert(place);
            } else {
                note_change(r);
            }
        } catch (const error&) {
            fail("it is damaged: a record is shorter than its fields");
        }
    }

    recording_survey finish()
    {
        for (std::string& bytes : tail_)
            if (holds_from_the_start(record::from(bytes)))
                found_.opening_records.push_back(std::move(bytes));
        return std::move(found_);
    }

private:
    void note_time(u64 time)
    {
        if (time == 0 || time >= perf_format::first_false_time)
            return;
        found_.first_time = found_.first_time == 0 ? time : std::min(found_.first_time, time);
        found_.last_time = std::max(found_.last_time, time);
    }

    void note_contents(const record& r, u64 time)
    {
        if (r.type == PERF_RECORD_SAMPLE)
            note_sample(r);
        else if (is_mapping(r))
            note_mapping(r, time);
        else if (r.type == PERF_RECORD_LOST_SAMPLES && is_final_total(r, header_))
            note_total(r);
    }

    void note_sample(const record& r)
    {
        has_seen_samples_ = true;
        const auto number = header_.event_of(r);
        if (!number) {
            ++found_.samples_of_unknown_events;
            return;
        }
        const recorded_event& e = header_.events[*number];
        const sample_record s = parse_sample(r, e.layout);
        recording_survey::event_facts& facts = found_.events[*number];
        ++facts.samples;
        facts.period_varies |= e.has(PERF_SAMPLE_PERIOD) && s.period != e.attr.sample_period;
        facts.has_data_addresses |= s.data_address != 0;
        if (r.cpu_mode() != PERF_RECORD_MISC_KERNEL && r.cpu_mode() != PERF_RECORD_MISC_USER)
            ++found_.guest_samples;
    }

    void note_mapping(const record& r, u64 time)
    {
        const mapping_record m = parse_mapping(r);
        if (r.cpu_mode() != PERF_RECORD_MISC_KERNEL) {
            if (m.inode != 0 && m.executable)
                found_.files[std::string(without_deleted(m.name))].try_emplace(
                    m.inode, recording_survey::mapped_file{m.device, time});
        } else if (m.name.starts_with("[kernel.kallsyms]")) {
            found_.kernel_start = m.start.value;
        } else {
            found_.module_starts.insert(m.start.value);
        }
    }

    void note_total(const record& r)
    {
        const u64 total = native_reader(r.body).get<u64>();
        if ((r.misc & perf_format::misc_filtered_by_bpf) != 0) {
            found_.filtered_by_bpf += total;
            return;
        }
        const bool is_side_band = header_.writer_of(r).is_dummy();
        found_.lost_samples_total = found_.lost_samples_total.value_or(0) + (is_side_band ? 0 : total);
        found_.lost_records_total += is_side_band ? total : 0;
    }

    /// The records that perf makes up have no time. Where no record has one, only FINISHED_INIT tells.
    bool belongs_to_tail(const record& r, u64 time) const
    {
        const bool describes_state = is_mapping(r) || r.type == PERF_RECORD_COMM ||
                                     r.type == PERF_RECORD_FORK || r.type == PERF_RECORD_KSYMBOL ||
                                     r.type == PERF_RECORD_CGROUP;
        if (!describes_state || time != 0 || !has_seen_samples_)
            return false;
        const recorded_event& e = header_.writer_of(r);
        return is_in_tail_ || (e.layout.sample_id_all && e.has(PERF_SAMPLE_TIME));
    }

    void note_change(const record& r)
    {
        if (r.type == PERF_RECORD_COMM && (r.misc & PERF_RECORD_MISC_COMM_EXEC) != 0)
            execed_.insert(native_reader(r.body).get<i32>());
        if (is_mapping(r)) {
            const mapping_record m = parse_mapping(r);
            mapped_.emplace(m.pid, m.start.value);
        }
    }

    /// What came about during the recording has records of its own, and must not name earlier samples.
    bool holds_from_the_start(const record& r) const
    {
        if (r.type == PERF_RECORD_KSYMBOL || r.type == PERF_RECORD_CGROUP)
            return true;
        const i32 pid = native_reader(r.body).get<i32>();
        return !execed_.contains(pid) &&
               !(is_mapping(r) && mapped_.contains({pid, parse_mapping(r).start.value}));
    }

    const perf_header& header_;
    recording_survey found_;
    u64 places_ = 0;
    bool has_seen_samples_ = false, is_in_tail_ = false;
    strings tail_;
    std::set<i32> execed_;
    std::set<std::pair<i32, u64>> mapped_; ///< processes and addresses
};

} // namespace

u64 recording_survey::samples() const
{
    u64 sum = 0;
    for (const event_facts& facts : events)
        sum += facts.samples;
    return sum;
}

recording_survey survey_recording(perf_file& file)
{
    surveyor reader(file.header());
    file.read_records("reading", [&](std::string_view bytes) { reader.receive(bytes); });
    return reader.finish();
}

bool is_final_total(const record& r, const perf_header& header)
{
    if ((r.misc & perf_format::misc_filtered_by_bpf) != 0)
        return true;
    // perf reads its totals through PERF_FORMAT_LOST, and leaves the task and the time of their records zero.
    const recorded_event& e = header.writer_of(r);
    const bool has_task =
        e.layout.sample_id_all && e.has(PERF_SAMPLE_TID) && native_reader(r.body).skip(8).get<u64>() != 0;
    return (e.layout.read_format & read_format_lost) != 0 && !has_task && header.time_of(r) == 0;
}

} // namespace op
