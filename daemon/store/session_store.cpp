#include "daemon/store/session_store.h"

#include "libutil++/os/process.h"

namespace op {
namespace {

constexpr i64 longest_idle_wait = 600 * second;
constexpr size_t most_waiting_intervals = 6;
constexpr size_t most_waiting_entries = 100'000;

/// Adds samples without taking more memory: those at places that `held` lacks are only counted as unstored.
/// With stacks that is all of them, since the flat counts and the stacks must hold the same samples.
void add_at_known_places(const sample_set& more, sample_set& held)
{
    const auto in_order = [](const auto& a, const auto& b) { return a.comes_before(b); };
    u64 unstored = more.total();
    for (const image_samples& from : more.images) {
        const std::optional<u32> image = held.find_image(from.image);
        if (!image || !held.stack_counts.empty())
            continue;
        count_table& counts = held.images[*image].counts;
        std::vector<count_table::entry> accepted;
        for (count_table::entry entry : from.counts.entries()) {
            const std::optional<u32> context = held.contexts.find(more.contexts[entry.context]);
            entry.context = context.value_or(0);
            if (context &&
                std::binary_search(counts.entries().begin(), counts.entries().end(), entry, in_order)) {
                accepted.push_back(entry);
                unstored -= entry.amount.count;
            }
        }
        counts.add(std::move(accepted));
    }
    held.trouble += more.trouble;
    held.trouble[counter::unstored_samples] += unstored;
}

} // namespace

session_store::session_store(std::function<folder()> open, recording_info info, u64 max_size,
                             size_t most_watched_files)
    : open_(std::move(open)), info_(std::move(info)), max_size_(max_size), keeper_(most_watched_files)
{
}

session_writer& session_store::writer()
{
    return writer_ ? *writer_ : writer_.emplace(open_(), info_, max_size_);
}

saved_files* session_store::saved_if_open()
{
    try {
        return &writer().saved();
    } catch (const error&) { // the next commit reports it
        return nullptr;
    }
}

void session_store::close()
{
    waiting_.clear();
    keeper_.forget_held();
    let_go();
}

void session_store::let_go()
{
    has_written_ = false;
    writer_.reset();
}

void session_store::notice(image described, const file_reference& file, bool prominent)
{
    keeper_.keep(described, file, saved_if_open(), prominent);
}

/// Under 1% of one CPU at the default rate, which is what a machine does when it does nothing.
bool session_store::is_idle(const interval& one) const
{
    constexpr double idle_share = 0.01;
    constexpr u64 assumed_period = 10 * millisecond; // for an event whose count is not a time
    double most_samples = 0;
    for (const event& sampled : info_.events) {
        if (sampled.has_every_occurrence())
            return one.samples.busy_total() == 0;
        const bool is_clock = sampled.unit == value_unit::nanoseconds;
        u64 period = is_clock ? sampled.count : std::max(sampled.count, assumed_period);
        if (sampled.weighted) // its count is a frequency
            period = std::max<u64>(1, second / sampled.count);
        most_samples += idle_share * static_cast<double>(one.span.length()) / static_cast<double>(period);
    }
    return static_cast<double>(one.samples.busy_total()) <= most_samples && !one.samples.trouble.has_losses();
}

/// An idle interval may wait for more of its kind, to spare the disk.
bool session_store::may_wait() const
{
    const bool only_idle_time_waits = waiting_.size() == 1 && last_waiting_is_idle_;
    return has_written_ && only_idle_time_waits && waiting_[0].span.length() < longest_idle_wait;
}

void session_store::keep_files(finished_samples& finished)
{
    saved_files* saved = saved_if_open();
    const u64 busy_samples = finished.samples.busy_total();
    for (size_t number = 0; number < finished.files.size(); ++number) {
        if (!finished.files[number].notes)
            continue;
        image_samples& sampled = finished.samples.images[number];
        u64 own_samples = 0;
        for (const count_table::entry& entry : sampled.counts.entries())
            own_samples += entry.amount.count;
        keeper_.keep(sampled.image, finished.files[number], saved, is_prominent(own_samples, busy_samples));
    }
    finished.files.clear();
    if (saved)
        keeper_.copy_held(*saved);
}

void session_store::hold(interval next, bool idle)
{
    size_t entries = 0;
    for (const interval& one : waiting_) {
        one.samples.compact();
        entries += one.samples.rough_size_with_contexts();
    }
    const bool crowded = waiting_.size() >= most_waiting_intervals || entries > most_waiting_entries;
    const bool follows_on =
        !waiting_.empty() && std::abs(next.span.start - waiting_.back().span.end) < second;
    const bool extends_idle_time = idle && last_waiting_is_idle_ && follows_on;
    if (crowded || extends_idle_time) {
        if (entries <= most_waiting_entries)
            waiting_.back().samples.add(next.samples);
        else
            add_at_known_places(next.samples, waiting_.back().samples);
        limit_contexts(waiting_.back().samples, info_.separate_cgroup);
        waiting_.back().span.widen(next.span);
        waiting_.back().slice_borders.clear();
    } else {
        waiting_.push_back(std::move(next));
    }
    last_waiting_is_idle_ = idle;
}

void session_store::store(finished_samples finished, time_span span, bool force)
{
    keep_files(finished);
    interval next{span, std::move(finished.samples), std::move(finished.slice_borders)};
    const bool idle = is_idle(next);
    if (span.length() > 0 || !next.samples.images.empty())
        hold(std::move(next), idle);
    if (waiting_.empty() || (!force && idle && may_wait()))
        return;
    for (const std::string& note : notes_)
        writer().add_note(note);
    writer().commit(waiting_);
    waiting_.clear();
    has_written_ = true;
    if (const u64 dropped = writer_->keep_within_size())
        warn(strf("dropped the oldest {} samples to stay within --max-size", dropped));
}

} // namespace op
