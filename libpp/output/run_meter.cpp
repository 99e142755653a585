#include "libpp/output/run_meter.h"

#include "libpp/output/difference.h"

namespace op {
namespace {

/// The value of all samples of an event, whether or not they are selected.
double recorded_value_of(const profile& sampled, const report_event& counted)
{
    const loaded_samples& samples = sampled.data.samples;
    std::vector<bool> is_counted(samples.events.size());
    for (const u32 number : counted.periods)
        is_counted[number] = true;
    double sum = 0;
    for (const image_samples& holder : samples.images)
        for (const count_table::entry& entry : holder.counts.entries())
            if (is_counted[samples.contexts[entry.context].event])
                sum += static_cast<double>(entry.amount.value);
    return sum;
}

/// Samples come at a fixed period, so the number of all of them is no matter of chance. Chance only decides
/// whether one meets the selected code, and whether a clock's tick finds the job running.
double chance_in_total(const profile& sampled, const report_event& counted, double selected_value)
{
    const double unselected =
        1 - selected_value / std::max(recorded_value_of(sampled, counted), selected_value);
    const double time =
        sampled.data.fleet ? sampled.data.device_time() : static_cast<double>(sampled.data.sampled_time());
    if (counted.summary.unit != value_unit::nanoseconds || time == 0)
        return unselected;
    const double not_running = std::max(0.0, 1 - selected_value / time);
    // Squared, since a job that runs for much of the time does so for many periods at a stretch.
    return std::max(std::min(unselected, not_running), not_running * not_running);
}

} // namespace

bool is_exact_count(const event& counted)
{
    return counted.has_every_occurrence() && counted.unit != value_unit::nanoseconds;
}

tally amount_of_event(const profile& sampled, const tallies& counts, u32 event_number)
{
    tally sum;
    for (size_t klass = 0; klass < counts.size(); ++klass)
        if (sampled.classes[klass].event == event_number)
            sum += counts[klass];
    return sum;
}

run_meter::run_meter(const cost_run& run, const report_event& wanted)
    : run_(run), event_(event_in_run(*run.sampled, wanted))
{
    const profile& sampled = *run.sampled;
    u64 largest_value = 0;
    for (size_t klass = 0; klass < sampled.classes.size(); ++klass) {
        if (sampled.classes[klass].event == event_ && sampled.totals[klass].value > largest_value) {
            largest_value = sampled.totals[klass].value;
            largest_class_ = klass;
        }
    }
    total_value_ = static_cast<double>(amount_of_event(sampled, sampled.totals, event_).value);
    if (total_value_ != 0)
        chance_in_total_ = chance_in_total(sampled, sampled.events[event_], total_value_);
}

run_cost run_meter::cost_of(const tallies& counts) const
{
    if (total_value_ == 0)
        return {.weight = run_.weight};
    const profile& sampled = *run_.sampled;
    const tally amount = amount_of_event(sampled, counts, event_);
    const auto value = static_cast<double>(amount.value);
    const double step = run_.scale * noisy_sample_value(amount, sampled, largest_class_);
    // Given the total, a part of it is binomial.
    const double share = value / total_value_;
    const double chance =
        is_exact_count(sampled.events[event_].summary) ? 0 : 1 - share + share * chance_in_total_;
    return {
        .cost = run_.scale * value, .variance_per_cost = chance * step, .step = step, .weight = run_.weight};
}

} // namespace op
