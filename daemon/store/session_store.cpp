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

session_store::session_store(std::function<folder()> open, store_plan how)
    : open_(std::move(open)), info_(std::move(how.info)), max_size_(how.max_size),
      is_sent_on_(how.is_sent_on), keeper_(how.most_watched_files, /*keeps_copies=*/how.write_interval == 0),
      spares_flash_(how.write_interval != 0), backlog_(info_, how.write_interval), history_(how.history)
{
}

session_writer& session_store::writer()
{
    const write_style style = spares_flash_ || is_sent_on_ ? write_style::sparing : write_style::usual;
    return writer_ ? *writer_ : writer_.emplace(open_(), info_, max_size_, style);
}

recording_info session_store::noted_info() const
{
    recording_info noted = info_;
    noted.notes.insert(noted.notes.end(), notes_.begin(), notes_.end());
    return noted;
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
    busy_time_waits_ = false;
    write_problem_.reset();
    backlog_.take();
    history_.clear();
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
    if (spares_flash_)
        return !busy_time_waits_;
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

void session_store::hold(interval next)
{
    const bool idle = is_idle(next);
    size_t entries = 0;
    for (const interval& one : waiting_) {
        one.samples.compact();
        entries += one.samples.rough_size_with_contexts();
    }
    const bool crowded = waiting_.size() >= most_waiting_intervals || entries > most_waiting_entries;
    const bool follows_on =
        !waiting_.empty() && std::abs(next.span.start - waiting_.back().span.end) < second;
    const bool extends_idle_time = idle && last_waiting_is_idle_ && follows_on;
    if (spares_flash_ && (crowded || extends_idle_time)) {
        join_sparingly(waiting_.back(), next, info_.separate_cgroup);
    } else if (crowded || extends_idle_time) {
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
    busy_time_waits_ = busy_time_waits_ || !idle;
}

void session_store::hold_for_write_interval(interval next)
{
    next.ids = {next_id_};
    next_id_.first = ++next_id_.last;
    history_.add(noted_info(), next);
    backlog_.add(std::move(next));
}

void session_store::write_waiting()
{
    try {
        for (const std::string& note : notes_)
            writer().add_note(note);
        writer().commit(waiting_);
    } catch (const error& failure) {
        write_problem_ = failure.what();
        throw;
    }
    write_problem_.reset();
    waiting_.clear();
    busy_time_waits_ = false;
    has_written_ = true;
    if (const u64 dropped = writer_->keep_within_size(); dropped != 0 && !is_sent_on_)
        warn(strf("dropped the oldest {} samples to stay within --max-size", dropped));
}

void session_store::store(finished_samples finished, time_span span, bool force)
{
    keep_files(finished);
    interval next{span, std::move(finished.samples), std::move(finished.slice_borders)};
    const bool has_content = span.length() > 0 || !next.samples.images.empty();
    if (has_content && spares_flash_)
        hold_for_write_interval(std::move(next));
    else if (has_content)
        hold(std::move(next));

    if (spares_flash_ && !force && !backlog_.is_due()) {
        if (write_problem_) // it still stands, and every new try would wear the flash
            throw error(*write_problem_);
        return;
    }
    for (interval& joined : backlog_.take())
        hold(std::move(joined));
    if (!waiting_.empty() && (force || !may_wait()))
        write_waiting();
}

} // namespace op
