#include "daemon/import/replay.h"

#include "daemon/import/conversion_plan.h"
#include "daemon/import/perf_format.h"
#include "daemon/import/recorded_events.h"
#include "daemon/import/recorded_files.h"
#include "daemon/import/recorded_kernel.h"
#include "daemon/import/round_sorter.h"
#include "daemon/import/sample_decoder.h"
#include "daemon/store/session_store.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

/// Counts records that come in order of time.
class replayer {
public:
    replayer(const perf_file& file, const recording_survey& survey, const replay_plan& plan)
        : header_(file.header()), survey_(survey), end_(plan.end),
          files_(header_, survey, plan.request.root, std::min(file.input().written_at, plan.end)),
          kernel_(file, survey, plan.given_symbols, plan.request.kallsyms),
          info_(describe_recording(header_, number_events())),
          converter_(
              plan_conversion(info_, plan.request, [this](auto& m, auto& i) { return find_file(m, i); }),
              system_view::none(),
              kernel_space(kallsyms_image_name,
                           "the recording does not say where its kernel was; record as root")),
          store_(plan.open_session, info_, u64{1} << 40, 0),
          decoder_(header_,
                   [this](auto& s, u16 cpu_mode, u32 event, auto& layout) {
                       converter_.count_sample(s, cpu_mode, {layout, event_numbers_[event], 0});
                   }),
          has_off_cpu_(std::any_of(header_.events.begin(), header_.events.end(),
                                   [](auto& e) { return e.is_off_cpu(); })),
          uncounted_losses_(header_.is_one_part() ? std::nullopt : survey.lost_samples_total)
    {
    }

    void receive(std::string_view bytes, u64 time)
    {
        advance_to(time);
        record r = record::from(bytes);
        if (r.type == PERF_RECORD_FORK &&
            time == 0) // made up for a running process, by a perf too old to say so
            r.misc |= PERF_RECORD_MISC_FORK_EXEC;
        // The totals of --off-cpu come last, and need the mappings of processes that have ended by then.
        const bool is_unwanted = (r.type == PERF_RECORD_EXIT && has_off_cpu_) ||
                                 (r.type == PERF_RECORD_LOST_SAMPLES && is_final_total(r, header_));
        if (r.type == PERF_RECORD_SAMPLE) {
            if (const auto event = header_.event_of(r))
                decoder_.add_sample(r, *event);
        } else if (r.type == perf_format::deferred_call_chain) {
            decoder_.add_deferred_call_chain(r);
        } else if (is_mapping(r)) {
            add_mapping(r);
        } else if (r.type == PERF_RECORD_LOST) {
            add_loss(r);
        } else if (!is_unwanted) {
            convert(r);
        }
    }

    strings finish()
    {
        const u64 without_callers = decoder_.finish();
        if (uncounted_losses_) {
            converter_.trouble()[counter::lost_samples] += *uncounted_losses_;
            converter_.trouble()[counter::lost_records] += survey_.lost_records_total;
        }
        commit();
        strings missing;
        if (without_callers != 0)
            missing.push_back(
                strf("{} stacks lack their user part, whose deferred record is missing", without_callers));
        if (jit_samples_ != 0)
            missing.push_back(
                strf("{} samples are in JIT code, whose names are not in the recording; add them from "
                     "a jitdump with perf inject --jit, or record with operf, which also reads perf maps",
                     jit_samples_));
        return missing;
    }

private:
    std::vector<event> number_events()
    {
        interner<event> distinct;
        for (const event& e : describe_events(header_, survey_))
            event_numbers_.push_back(distinct.add(e));
        return distinct.values();
    }

    unique_fd find_file(const mapping_record& m, image& described) const
    {
        unique_fd file = files_.find(m, described);
        if (m.name == "[vdso]" && described.content.build_id.empty() && kernel_.is_running_kernel())
            described.instance = 1;
        return file;
    }

    void convert(const record& r)
    {
        const u32 event = header_.event_of(r).value_or(0);
        converter_.receive(r, {header_.events[event].layout, event_numbers_[event], 0});
    }

    void add_mapping(const record& r)
    {
        const mapping_record m = parse_mapping(r);
        if (r.cpu_mode() == PERF_RECORD_MISC_KERNEL)
            return kernel_.add_mapping(m, converter_.kernel());
        if (r.cpu_mode() != PERF_RECORD_MISC_USER && r.cpu_mode() != PERF_RECORD_MISC_CPUMODE_UNKNOWN)
            return; // a guest's
        convert(r);
        const process* owner = m.name == "[vdso]" ? converter_.processes().find(m.pid) : nullptr;
        const auto* range = owner ? owner->code.find(m.start.value) : nullptr;
        live_image* vdso = range ? range->value.image.get() : nullptr;
        if (vdso && vdso->awaits_open && sought_vdsos_.insert(vdso).second)
            files_.find_vdso(m, *vdso);
    }

    /// A LOST record tells when, but counts all kinds of record. The final total tells how many were samples.
    void add_loss(const record& r)
    {
        const u64 before = converter_.trouble()[counter::lost_samples];
        convert(r);
        if (!uncounted_losses_)
            return;
        const u64 counted =
            std::min(*uncounted_losses_, converter_.trouble()[counter::lost_samples] - before);
        converter_.trouble()[counter::lost_samples] = before + counted;
        *uncounted_losses_ -= counted;
    }

    void advance_to(u64 time)
    {
        constexpr u64 most_intervals = 10'000;
        if (time <= now_ || time >= perf_format::first_false_time)
            return;
        now_ = time;
        if (now_ - pass_start_ > 100 * millisecond) {
            pass_start_ = now_;
            converter_.begin_pass(0);
        }
        if (now_ - start_ > 10 * second && ++intervals_ < most_intervals)
            commit();
    }

    i64 wall_time(u64 time) const
    {
        const auto wall = static_cast<i64>(static_cast<u64>(end_) - (survey_.last_time - time));
        return std::clamp<i64>(wall, 1, INT64_MAX / 4);
    }

    void commit()
    {
        finished_samples done = converter_.take();
        for (const image_samples& one : done.samples.images)
            if (one.image.kind == image_kind::anonymous)
                for (const auto& entry : one.counts.entries())
                    jit_samples_ += entry.amount.count;
        store_.store(std::move(done), {std::min(wall_time(start_), wall_time(now_)), wall_time(now_) + 1},
                     true);
        start_ = now_;
    }

    const perf_header& header_;
    const recording_survey& survey_;
    i64 end_;
    recorded_files files_;
    recorded_kernel kernel_;
    std::vector<u32> event_numbers_; ///< the session's, for each of the header's
    recording_info info_;
    converter converter_;
    session_store store_;
    sample_decoder decoder_;
    bool has_off_cpu_;
    std::optional<u64> uncounted_losses_; ///< of perf's final total
    std::set<const live_image*> sought_vdsos_;
    u64 intervals_ = 0, jit_samples_ = 0;
    u64 start_ = survey_.first_time, pass_start_ = start_, now_ = start_;
};

} // namespace

strings replay_recording(perf_file& file, const recording_survey& survey, const replay_plan& plan)
{
    replayer counting(file, survey, plan);
    for (const std::string& bytes : survey.opening_records)
        counting.receive(bytes, 0);
    round_sorter sorter([&](std::string_view bytes, u64 time) { counting.receive(bytes, time); });
    // A backward ring is written out at the end, long after the rounds that its samples belong to.
    const bool keeps_rounds = !file.header().has_backward_rings();
    u64 place = 0;
    file.read_records("importing", [&](std::string_view bytes) {
        const record r = record::from(bytes);
        const bool is_in_tail = survey.tail_places.contains(place++);
        if (r.type == perf_format::finished_round && keeps_rounds)
            sorter.end_round();
        else if (r.type < perf_format::attr && !is_in_tail)
            sorter.add(bytes, file.header().time_of(r));
    });
    sorter.finish();
    return counting.finish();
}

} // namespace op
