#include "daemon/import/import.h"

#include "daemon/attribute/converter.h"
#include "daemon/import/recorded_machine.h"
#include "daemon/import/round_sorter.h"
#include "daemon/store/session_store.h"
#include "libop/legacy/odb.h"
#include "libop/session/session_dir.h"
#include "libutil++/os/output.h"
#include "libutil++/os/process.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

constexpr const char* import_draft = ".import";

event describe_recorded(const recorded_event& recorded)
{
    const perf_event_attr& attr = recorded.attr;
    event e{recorded.name, "recorded by perf", attr.sample_period};
    for (const generic_event& known : generic_events())
        if (e.name.empty() && known.type == attr.type && known.config == attr.config)
            e.name = known.name;
    // Modifiers and terms, as in "cycles:ppp" and "cpu-clock/period=1000/", are no part of the name.
    if (const size_t colon = e.name.rfind(':');
        colon != std::string::npos &&
        e.name.find_first_not_of("ukhpPGHIDSWe", colon + 1) == std::string::npos)
        e.name.erase(colon);
    if (e.name.find("/period=") != std::string::npos || e.name.find("/freq=") != std::string::npos)
        e.name.erase(e.name.find('/'));
    if (e.name.empty())
        e.name = strf("event-{}-{:#x}", attr.type, attr.config);
    e.kernel = !attr.exclude_kernel;
    e.user = !attr.exclude_user;
    e.weighted = attr.freq && (attr.sample_type & PERF_SAMPLE_PERIOD) != 0;
    return e;
}

class replay {
public:
    replay(const import_request& request, const perf_header& header, recorded_machine& machine,
           i64 written_at, const folder& target)
        : request_(request), header_(header), machine_(machine), written_at_(written_at), target_(target)
    {
    }

    u32 event_of(const record& r) const
    {
        if (header_.events.empty())
            fail("it is damaged: it describes no events");
        const auto id = header_.events.size() > 1 ? event_id_of(r, header_.events[0].layout) : std::nullopt;
        const auto known = id ? header_.event_of_id.find(*id) : header_.event_of_id.end();
        return known != header_.event_of_id.end() ? known->second : 0;
    }

    void receive(std::string_view bytes, u64 time)
    {
        if (!converter_)
            begin();
        record r = record::from(bytes);
        advance_to(time);
        const u32 event = event_of(r);
        if (event >= event_numbers_.size())
            fail("it is damaged: an event is described after the first records");
        if (r.type == PERF_RECORD_FORK && time == 0)
            r.misc |=
                PERF_RECORD_MISC_FORK_EXEC; // made up for a running process, by a perf too old to say so
        if ((r.type == PERF_RECORD_MMAP || r.type == PERF_RECORD_MMAP2) &&
            r.cpu_mode() != PERF_RECORD_MISC_USER && r.cpu_mode() != 0)
            return r.cpu_mode() == PERF_RECORD_MISC_KERNEL
                       ? machine_.add_kernel_mapping(parse_mapping(r), converter_->kernel())
                       : void();
        samples_ += r.type == PERF_RECORD_SAMPLE ? 1 : 0;
        converter_->receive(r, {header_.events[event].layout, event_numbers_[event], 0});
    }

    u64 finish()
    {
        if (samples_ == 0)
            fail("it holds no samples; record for longer");
        commit();
        return samples_;
    }

private:
    void begin()
    {
        recording_info info = header_.machine;
        interner<event> events;
        conversion how;
        for (const recorded_event& recorded : header_.events) {
            event_numbers_.push_back(events.add(describe_recorded(recorded)));
            if ((recorded.layout.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) != 0)
                info.callgraph_depth = how.chosen.callgraph_depth = deepest_stack;
            if (info.architecture.empty() &&
                recorded.layout.user_registers != 0) // an unfinished file does not say
                info.architecture = recorded.layout.user_registers >> 32 != 0  ? "aarch64"
                                    : recorded.layout.user_registers == 0xffff ? "armv7l"
                                                                               : "x86_64";
        }
        info.events = how.events = events.values();
        if (!info.events[0].kernel)
            info.notes.emplace_back("Kernel time was not sampled in this recording");
        info.recorded_by = recording_tool::perf;
        info.separate_lib = info.separate_kernel = true;
        how.chosen.separate_cpu = request_.separate_cpu;
        how.chosen.separate_thread = request_.separate_thread;
        how.machine = info.architecture;
        how.separate_idle = false;
        how.most_open_files = static_cast<size_t>(std::min<u64>(raise_descriptor_limit() / 2, 8192));
        how.finder = [this](const mapping_record& m, image& described) {
            return machine_.find_file(m, described);
        };
        converter_.emplace(std::move(how), system_view::none(),
                           kernel_space(kallsyms_image_name,
                                        "the recording does not say where its kernel was; record as root"));
        store_.emplace([this] { return target_.make(import_draft); }, info, u64{1} << 40, 0);
    }

    void advance_to(u64 time)
    {
        if (time <= now_)
            return;
        if (now_ == 0) {
            start_ = pass_start_ = time;
            wall_offset_ = header_.wall_offset
                               ? static_cast<u64>(*header_.wall_offset)
                               : static_cast<u64>(written_at_) - std::max(time, header_.last_time);
        }
        now_ = time;
        if (now_ - pass_start_ > 100 * millisecond) {
            pass_start_ = now_;
            converter_->begin_pass(0);
        }
        if (now_ - start_ > 10 * second && ++commits_ < 10'000)
            commit();
    }

    void commit()
    {
        const auto wall = [&](u64 time) {
            return static_cast<i64>(std::clamp<u64>(time + wall_offset_, 1, INT64_MAX / 4));
        };
        store_->store(converter_->take(), {std::min(wall(start_), wall(now_)), wall(now_) + 1}, true);
        start_ = now_;
    }

    const import_request& request_;
    const perf_header& header_;
    recorded_machine& machine_;
    i64 written_at_;
    const folder& target_;
    std::vector<u32> event_numbers_;
    std::optional<converter> converter_;
    std::optional<session_store> store_;
    u64 samples_ = 0, commits_ = 0;
    u64 start_ = 0, pass_start_ = 0, now_ = 0, wall_offset_ = 0;
};

template <typename Step>
auto naming_the_input(const std::string& name, Step step)
{
    try {
        return step();
    } catch (const error& e) {
        fail("cannot import {}: {}", name,
             e.what() == std::string_view("the data is cut short")
                 ? "it is damaged: a record is shorter than its fields"
                 : e.what());
    }
}

} // namespace

void import_perf_data(const import_request& request)
{
    const unique_fd input(request.input == "-" ? dup(STDIN_FILENO)
                                               : open(request.input.c_str(), O_RDONLY | O_CLOEXEC));
    if (!input)
        fail("cannot read {}: {}; check its path and permissions", request.input, errno_text());
    const struct stat status = status_of(input.get());
    const i64 written_at = S_ISREG(status.st_mode) ? nanoseconds(status.st_mtim) : wall_now();
    const auto file =
        naming_the_input(request.input, [&] { return std::make_unique<perf_file>(input.get()); });
    recorded_machine machine(file->header(), written_at, request.root, request.kallsyms);
    const bool is_new_folder = !path_exists(request.session_dir);
    std::optional<session_dir> place;
    // A recording that was private stays so.
    place.emplace(request.session_dir,
                  access_policy{S_ISREG(status.st_mode) && (status.st_mode & S_IROTH) != 0 ? 0644U : 0600U});
    place->samples().remove(import_draft);
    try {
        const u64 samples = naming_the_input(request.input, [&] {
            replay pipeline(request, file->header(), machine, written_at, place->samples());
            round_sorter sorter([&](std::string_view bytes, u64 time) { pipeline.receive(bytes, time); });
            file->read_records([&](std::string_view bytes) {
                if (bytes.empty())
                    return sorter.end_round();
                const record r = record::from(bytes);
                const u32 event = pipeline.event_of(r);
                sorter.add(bytes, time_of(r, file->header().events[event].layout));
            });
            sorter.finish();
            return pipeline.finish();
        });
        if (file->is_unfinished())
            warn(strf("{} is unfinished, as when perf is killed; {} samples were salvaged, and the last ones "
                      "are missing",
                      request.input, samples));
    } catch (const error&) {
        place->samples().remove(import_draft);
        if (is_new_folder) {
            place->top().remove("samples");
            place.reset();
            rmdir(request.session_dir.c_str());
        }
        throw;
    }
    place->rotate();
    place->samples().rename(import_draft, "current");
    place->samples().sync();
}

bool convert_sample_file(const std::string& input, const std::string& output_path, bool force)
{
    const odb_file file = naming_the_input(input, [&] {
        const unique_fd fd = open_regular(input);
        if (!fd)
            fail("{}", errno_text());
        return decode_odb(read_all(fd.get(), "it", 1 << 30));
    });
    if (file.has_local_layout && !force)
        return false;
    output out(output_path);
    out.write(encode_odb(file));
    out.flush();
    return true;
}

} // namespace op
