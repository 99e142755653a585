#include "daemon/jit/jit_source.h"

#include "libutil++/base/hash.h"
#include "libutil++/os/process.h"

namespace op {

jit_source::jit_source(const system_view& system, const jit_process& owner, bool has_monotonic_clock,
                       const std::shared_ptr<jit_budget>& budget, jit_inheritance inherited)
    : budget_(budget), description_{image_kind::anonymous, "anon"}, files_(system, owner, budget),
      inherited_(std::move(inherited)), unwinder_(system, *budget),
      namer_(std::make_shared<jit_namer>(*budget, has_monotonic_clock)), late_share_(budget->late_frames)
{
    description_.tgid = owner.pid;
    description_.instance =
        hash_bytes(strf("{} {}", wall_now(), monotonic_now()), static_cast<u64>(owner.pid));
    look_now();
}

/// For what can be found only through a process that lives: its /tmp, its owner, its dump's folders.
void jit_source::look_now()
{
    if (!namer_ || is_in_round_ || has_sent_frames_ || !unsent_.empty())
        return;
    start_round();
    wait();
    collect();
}

void jit_source::use_dump(file_call<opened_file> opening, std::string_view path)
{
    collect();
    if (dump_opening_)
        return;
    opening.wait();
    dump_opening_ = std::move(opening);
    dump_path_ = path;
    collect_dump();
    if (!dump_opening_)
        look_now();
}

/// Not during a round, whose report would undo it.
void jit_source::collect_dump()
{
    if (is_in_round_ || !dump_opening_ || !dump_opening_->is_done())
        return;
    file_call<opened_file> done = std::move(*dump_opening_);
    dump_opening_.reset();
    files_.use_dump(done.take(), dump_path_);
    unwinder_has_dumps_ = false;
}

const unwind_rule& jit_source::rule_at(const jit_visit& frame)
{
    if (dump_opening_)
        collect();
    if (!unwinder_has_dumps_ && inherited_.is_ready(!std::exchange(has_waited_for_ancestors_, true))) {
        unwinder_.use_dumps(*budget_, files_, inherited_.files());
        unwinder_has_dumps_ = true;
    }
    return unwinder_.rule_at(frame);
}

jit_inheritance jit_source::bequeath(u64 fork_time, u64 pass)
{
    if (std::exchange(last_bequest_pass_, pass) != pass || !last_bequest_) {
        collect();
        last_bequest_ = std::make_shared<jit_inheritance::look>();
        last_bequest_->call =
            start_file_call(files_.device(), [files = files_]() mutable { return files.look(); });
    }
    return inherited_.extended(last_bequest_, fork_time);
}

void jit_source::note_sampled_mapping(runtime_address start, runtime_address end)
{
    const bool is_first = description_.high.value == 0;
    description_.low = is_first ? start : std::min(description_.low, start);
    description_.high = std::max(description_.high, end);
}

image jit_source::description() const
{
    strings causes = explain(troubles_);
    for (const std::string& text : {problem_, files_.problem()})
        if (!text.empty())
            causes.insert(causes.begin(), text);
    image described = description_;
    described.problem = join(causes, "; also, ");
    return described;
}

void jit_source::ask(runtime_address address, u64 time)
{
    unsent_.push_back({address.value, time});
    awaited_.push_back(address);
}

u16 jit_source::take_answer()
{
    const u16 generation = answers_.front();
    answers_.pop_front();
    return generation;
}

void jit_source::start_round()
{
    const auto order = std::make_shared<jit_order>(jit_order{
        .files = files_,
        .interval = interval_,
        .frames = std::exchange(unsent_, {}),
        .is_urgent = std::exchange(is_urgent_, false),
        .writer_has_ended = writer_has_ended_,
        .restarts_generations = std::exchange(restarts_generations_, false),
    });
    if (!order->frames.empty() && !std::exchange(has_sent_frames_, true))
        order->inherited = inherited_.files();
    for (; has_late_answers(); late_.pop_front()) {
        late_share_.set(late_share_.held() - late_.front().counted.frames.size());
        order->late.push_back(std::move(late_.front().counted));
    }
    should_check_generations_ = false;
    is_in_round_ = true;
    round_start_ = monotonic_now();
    call_ = start_file_call(files_.device(),
                            [namer = namer_, order] { return namer->start_round(std::move(*order)); });
}

/// The namer's answers come in the order of the frames, so those of late batches are first.
void jit_source::note_generation(u16 generation)
{
    const auto batch =
        std::find_if(late_.begin(), late_.end(), [](auto& one) { return one.unanswered != 0; });
    if (batch == late_.end()) {
        answers_.push_back(generation);
        awaited_.pop_front();
        return;
    }
    std::vector<jit_address>& frames = batch->counted.frames;
    if (!frames.empty())
        frames[frames.size() - batch->unanswered].generation = generation;
    --batch->unanswered;
}

void jit_source::collect()
{
    if (call_ && call_->is_done())
        collect_report();
    collect_dump();
}

void jit_source::collect_report()
{
    file_call<jit_report> done = std::move(*call_);
    call_.reset();
    try {
        take_report(done.take());
    } catch (const std::exception& cause) { // such as a lack of memory
        problem_ = strf("its perf map or jitdump was not read: {}", cause.what());
        namer_.reset();
        is_in_round_ = false;
    }
}

void jit_source::take_report(jit_report report)
{
    files_ = std::move(report.files);
    for (const u16 generation : report.generations)
        note_generation(generation);
    symbols_.insert(symbols_.end(), std::move_iterator(report.symbols.begin()),
                    std::move_iterator(report.symbols.end()));
    troubles_.merge(report.troubles);
    if (!report.problem.empty())
        problem_ = std::move(report.problem);
    description_.is_private = report.is_private;
    is_in_round_ = !report.is_round_done;
    if (is_in_round_)
        ++long_calls_;
    prefers_delay_ = report.prefers_delay;
    has_found_no_file_ = !report.has_file && inherited_.empty();
}

bool jit_source::is_busy() const
{
    if (!namer_)
        return false;
    if (is_in_round_ || !awaited_.empty() || !late_.empty())
        return true;
    return is_urgent_ && namer_->has_unnamed();
}

bool jit_source::round_is_due(u64 pass) const
{
    constexpr u64 passes_between_looks_at_a_dump = 8;
    if (dump_opening_ || (!has_sent_frames_ && !inherited_.is_ready(false)))
        return false;
    // The namer's memory is given back only in a round.
    if (namer_->index_is_too_large() || (should_check_generations_ && namer_->generations_are_too_large()))
        return true;
    const bool may_wait = prefers_delay_ && !is_urgent_ && late_.empty() &&
                          pass - last_round_pass_ < passes_between_looks_at_a_dump;
    return is_busy() && !may_wait;
}

void jit_source::advance(const jit_interval& interval, u64 pass)
{
    collect();
    if (call_)
        return;
    if (!namer_)
        return stop_waiting();
    if (is_in_round_) {
        call_ = start_file_call(files_.device(), [namer = namer_] { return namer->go_on(); });
    } else if (round_is_due(pass)) {
        interval_ = interval;
        last_round_pass_ = pass;
        start_round();
    } else if (!is_busy()) {
        is_urgent_ = false;
    }
    collect(); // it is done already if calls run on this thread
}

bool jit_source::wait() const
{
    if (call_)
        return call_->wait();
    if (dump_opening_)
        return dump_opening_->wait();
    return has_sent_frames_ || inherited_.is_ready(true);
}

/// Most processes with anonymous code have no file. A look that is a moment late is not why they lack names.
bool jit_source::may_miss_names() const
{
    const bool is_stalled = is_in_round_ && monotonic_now() - round_start_ > second;
    return !has_found_no_file_ || dump_opening_ || is_stalled;
}

void jit_source::stop_waiting()
{
    collect();
    if (is_busy() && may_miss_names())
        troubles_.insert(jit_trouble::slow_file);
    if (awaited_.empty())
        return;
    late_batch batch{{jit_address::nameless_generation}, awaited_.size()};
    // A batch has a cost of its own, so a hung file must not add one in each interval for ever.
    constexpr size_t most_batches = 64;
    const bool can_be_named = namer_ && late_.size() < most_batches &&
                              late_generation_ < jit_address::nameless_generation &&
                              late_share_.try_add(awaited_.size());
    if (can_be_named) {
        batch.counted.generation = static_cast<u16>(late_generation_++);
        for (const runtime_address address : awaited_)
            batch.counted.frames.push_back({address});
    } else {
        const size_t unsent = std::min(unsent_.size(), awaited_.size());
        unsent_.resize(unsent_.size() - unsent);
        unsent_.shrink_to_fit();
        batch.unanswered -= unsent;
    }
    answers_.insert(answers_.end(), awaited_.size(), batch.counted.generation);
    awaited_.clear();
    if (namer_ && batch.unanswered != 0)
        late_.push_back(std::move(batch));
    is_urgent_ = true;
}

/// A process that runs for months would use up the generations. Its code then goes on as another image.
void jit_source::end_interval()
{
    constexpr u32 most_used = jit_generations::first_for_late_names / 2;
    should_check_generations_ = true;
    if (!namer_ || is_in_round_ || !late_.empty())
        return;
    const u32 used_for_late_names = late_generation_ - jit_generations::first_for_late_names;
    if (restarts_generations_ || std::max<u32>(namer_->highest_generation(), used_for_late_names) < most_used)
        return;
    description_.instance = hash_bytes("", description_.instance);
    late_generation_ = jit_generations::first_for_late_names;
    restarts_generations_ = true;
}

} // namespace op
