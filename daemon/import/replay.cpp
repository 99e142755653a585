#include "daemon/import/replay.h"

#include "daemon/import/conversion_plan.h"
#include "daemon/import/lost_samples.h"
#include "daemon/import/ordered_records.h"
#include "daemon/import/perf_format.h"
#include "daemon/import/recorded_events.h"
#include "daemon/import/recorded_files.h"
#include "daemon/import/recorded_kernel.h"
#include "daemon/import/replay_clock.h"
#include "daemon/import/sample_decoder.h"
#include "daemon/store/session_store.h"

namespace op {
namespace {

/// So large that an import never drops old samples, as a daemon does at --max-size.
constexpr u64 unlimited_session_size = u64{1} << 40;

u64 samples_in_anonymous_code(const finished_samples& done)
{
    u64 sum = 0;
    for (const image_samples& one : done.samples.images) {
        if (one.image.kind != image_kind::anonymous)
            continue;
        for (const auto& entry : one.counts.entries())
            sum += entry.amount.count;
    }
    return sum;
}

/// Feeds a converter with one recording's records, which come in order of time, and stores what it counts.
class replayer {
public:
    replayer(const surveyed_recording& recording, const replay_plan& plan)
        : header_(recording.header()), events_(describe_events(recording)),
          info_(describe_recording(header_, events_.distinct, plan.request)),
          kernel_(recording, plan.kallsyms, plan.request.kallsyms),
          files_(recording, kernel_, plan.request.root,
                 std::min(recording.file.input().written_at, plan.end)),
          converter_(plan_conversion(info_, plan.request), system_view::none(), files_,
                     kernel_space(kallsyms_image_name,
                                  "the recording does not say where its kernel was; record as root")),
          store_(plan.open_session, {info_, unlimited_session_size}),
          decoder_(header_, std::bind_front(&replayer::count_sample, this)),
          clock_(recording.survey, plan.end), losses_(recording),
          has_off_cpu_(std::any_of(header_.events.begin(), header_.events.end(),
                                   std::mem_fn(&recorded_event::is_off_cpu)))
    {
    }

    void receive(const record& next, u64 time)
    {
        const replay_clock::due_work due = clock_.advance_to(time);
        if (due.new_pass)
            converter_.begin_pass();
        if (due.new_interval)
            store_interval();

        switch (next.type) {
        case PERF_RECORD_SAMPLE:
            if (const std::optional<u32> writer = header_.event_of(next))
                decoder_.add_sample(next, *writer);
            break;
        case perf_format::deferred_call_chain:
            decoder_.add_deferred_call_chain(next);
            break;
        case PERF_RECORD_MMAP:
        case PERF_RECORD_MMAP2:
            add_mapping(next);
            break;
        case PERF_RECORD_LOST:
            losses_.add_lost_record(next, converter_.trouble());
            break;
        case PERF_RECORD_LOST_SAMPLES:
            if (!is_final_total(next, header_))
                convert(next);
            break;
        case PERF_RECORD_EXIT:
            // The totals of --off-cpu come last, and need the mappings of processes that have ended by then.
            if (!has_off_cpu_)
                convert(next);
            break;
        default:
            convert(next);
        }
    }

    /// Stores the last interval, and returns a sentence for each thing that is missing.
    strings finish()
    {
        const u64 without_user_frames = decoder_.finish();
        losses_.finish(converter_.trouble());
        store_interval();
        strings missing;
        if (without_user_frames != 0)
            missing.push_back(strf("{} stacks lack their user part, whose deferred record is missing",
                                   without_user_frames));
        if (jit_samples_ != 0)
            missing.push_back(
                strf("{} samples are in JIT code, whose names are not in the recording; add them from "
                     "a jitdump with perf inject --jit, or record with operf, which also reads perf maps",
                     jit_samples_));
        return missing;
    }

private:
    void count_sample(const decoded_sample& decoded)
    {
        converter_.count_sample(decoded.sample, decoded.cpu_mode,
                                {decoded.layout, events_.number_of[decoded.event], 0});
    }

    void convert(const record& next)
    {
        const u32 writer = header_.event_of(next).value_or(0);
        converter_.receive(next, {header_.events[writer].layout, events_.number_of[writer], 0});
    }

    /// The mappings of a virtual machine are left out.
    void add_mapping(const record& next)
    {
        if (next.cpu_mode() == PERF_RECORD_MISC_KERNEL)
            kernel_.add_mapping(parse_mapping(next), converter_.kernel());
        else if (perf_format::is_user_mapping(next))
            convert(next);
    }

    void store_interval()
    {
        finished_samples done = converter_.take();
        jit_samples_ += samples_in_anonymous_code(done);
        done.date_slices(clock_.wall_offset());
        store_.store(std::move(done), clock_.end_interval(), /*force=*/true);
    }

    const perf_header& header_;
    session_events events_;
    recording_info info_;
    recorded_kernel kernel_;
    recorded_files files_;
    converter converter_;
    session_store store_;
    sample_decoder decoder_;
    replay_clock clock_;
    lost_sample_account losses_;
    bool has_off_cpu_;
    u64 jit_samples_ = 0;
};

} // namespace

strings replay_recording(surveyed_recording& recording, const replay_plan& plan)
{
    replayer replay(recording, plan);
    read_in_order(recording, wanted_records::all, std::bind_front(&replayer::receive, &replay));
    return replay.finish();
}

} // namespace op
