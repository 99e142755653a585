#include "daemon/control/call_counter.h"

namespace op {
namespace {

collection_request request_to_sample_calls(const count_request& request, const std::vector<i32>& pids)
{
    collection_request sampling{.probes = request.probes, .starts_at_exec = !request.command.empty()};
    sampling.chosen.pids = pids;
    sampling.chosen.cpus = request.cpus;
    sampling.chosen.separate_cpu = request.separate_cpu;
    // The collector cannot be confined to threads, so take() picks out their samples.
    sampling.chosen.separate_thread = request.separate_thread || !request.threads.empty();
    return sampling;
}

/// The row that calls with these labels go to. Nothing if they are of a thread that was not chosen.
std::optional<i32> unit_of_calls(const count_request& request, const label_set& labels)
{
    const i32 tid = labels.number(label_key::tid);
    const std::vector<i32>& threads = request.threads;
    if (!threads.empty() && !std::binary_search(threads.begin(), threads.end(), tid))
        return std::nullopt;
    if (request.separate_cpu)
        return labels.number(label_key::cpu);
    if (request.separate_thread)
        return tid;
    return count_row::all_units;
}

} // namespace

call_counter::call_counter(const count_request& request, const std::vector<i32>& pids)
    : request_(request), collector_(request_to_sample_calls(request, pids))
{
    collector_.enable(true);
}

std::vector<count_row> call_counter::take()
{
    const sample_set hits = collector_.take().samples;
    const std::vector<event>& probes = collector_.info().events;
    std::vector<std::map<i32, u64>> calls(probes.size()); // by probe, and then by unit
    for (const image_samples& of_image : hits.images) {
        for (const auto& entry : of_image.counts.entries()) {
            const context& where = hits.contexts[entry.context];
            if (const std::optional<i32> unit = unit_of_calls(request_, where.labels))
                calls[where.event][*unit] += entry.amount.count;
        }
    }

    std::vector<count_row> rows;
    for (u32 event = 0; event < calls.size(); ++event) {
        const std::string& name = probes[event].name;
        if (calls[event].empty())
            rows.push_back({name});
        for (const auto& [unit, count] : calls[event])
            rows.push_back({name, unit, count});
    }
    const u64 lost = hits.trouble[counter::lost_samples] + hits.trouble[counter::throttles];
    if (lost != 0)
        warn(strf("{} calls came too fast to be told apart, and are missing; probe a function that is called "
                  "less often",
                  lost));
    return rows;
}

} // namespace op
