// Replays a perf recording through rings and the collector's pipeline, and times that: see tests/bench/more.
#include "daemon/import/perf_file.h"
#include "daemon/import/perf_format.h"
#include "daemon/import/round_sorter.h"
#include "daemon/store/session_store.h"
#include "libutil++/os/heap.h"
#include "tests/fixtures.h"

#include <ctime>

namespace {

using namespace op;

constexpr u64 samples_in_a_pass = 40; // on each CPU, at 1 kHz

/// A collector on a machine with many CPUs, among which the recording's samples are dealt out.
class busy_collector {
public:
    busy_collector(const record_layout& layout, size_t cpus)
        : layout_(layout),
          pipeline_(conversion_for(layout), system_view::none(), binaries_, kernel_space(system_view(), {})),
          store_([this] { return session_.open(); }, {.info = test_info(), .max_size = default_max_size})
    {
        const size_t size = (layout.sample_type & PERF_SAMPLE_STACK_USER) != 0 ? 2 << 20 : 128 << 10;
        for (size_t ring = 0; ring <= cpus; ++ring) // the first is for mappings and tasks
            readers_.push_back(&rings_.emplace_back(ring == 0 ? 8 << 20 : size, layout).reader);
    }

    void lay(std::string_view bytes)
    {
        const record r = record::from(bytes);
        const size_t cpus = rings_.size() - 1;
        if (r.type == PERF_RECORD_SAMPLE) {
            rings_[1 + laid_++ % cpus].write(bytes);
            if (laid_ % (cpus * samples_in_a_pass) == 0)
                timed([&] { drain(); });
        } else if (r.cpu_mode() != PERF_RECORD_MISC_KERNEL) {
            rings_[0].write(bytes);
        }
    }

    void finish()
    {
        timed([&] {
            drain();
            finished_samples done = pipeline_.take();
            if (done.samples.total() != laid_)
                fail("{} of {} samples were counted", done.samples.total(), laid_);
            store_.store(std::move(done), {second, 2 * second}, true);
        });
        const double rate = static_cast<double>(laid_) * CLOCKS_PER_SEC / static_cast<double>(spent_);
        std::puts(
            strf("{} samples, {:.0f} a second, or {:.0f} CPUs at 1 kHz", laid_, rate, rate / 1000).c_str());
    }

private:
    static conversion conversion_for(const record_layout& layout)
    {
        conversion how{{}, test_info().events, std::string(trim(output_of("uname -m")))};
        how.chosen.callgraph_depth = (layout.sample_type & PERF_SAMPLE_CALLCHAIN) != 0 ? deepest_stack : 0;
        how.chosen.separate_lib = how.chosen.separate_kernel = true;
        return how;
    }
    void timed(const std::function<void()>& work)
    {
        spent_ -= std::clock();
        work();
        spent_ += std::clock();
    }
    void drain()
    {
        pipeline_.begin_pass();
        drain_in_order(readers_, [&](size_t, const record& r) { pipeline_.receive(r, {layout_, 0, 0}); });
    }

    record_layout layout_;
    scratch session_;
    running_binaries binaries_{system_view(), session_.path(), false};
    converter pipeline_;
    session_store store_;
    std::deque<laid_ring> rings_;
    std::vector<ring*> readers_;
    u64 laid_ = 0;
    std::clock_t spent_ = 0;
};

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("throughput", [&] {
        if (argc != 3)
            fail_usage("usage: throughput PERF-DATA CPUS");
        use_small_heap();
        perf_file file(open_perf_input(argv[1]));
        const record_layout layout = file.header().events.at(0).layout;
        busy_collector collector(layout,
                                 static_cast<size_t>(std::max<u64>(1, parse_number(argv[2]).value_or(1))));
        round_sorter sorter([&](std::string_view bytes, u64) { collector.lay(bytes); });
        file.read_records("replaying", [&](std::string_view bytes) {
            const record r = record::from(bytes);
            if (r.type == perf_format::finished_round)
                sorter.end_round();
            else if (r.type < perf_format::attr)
                sorter.add(bytes, time_of(r, layout));
        });
        sorter.finish();
        collector.finish();
        return 0;
    });
}
