#pragma once

#include "daemon/jit/jit_inheritance.h"
#include "daemon/jit/jit_namer.h"
#include "daemon/jit/jit_unwinder.h"
#include "libop/model/image.h"

namespace op {

/// The names of one process's anonymous code, from its /tmp/perf-PID.map or its jitdump. It is asked about
/// frames, and answers some time later, since all reading is done in file calls. Only the thread that drains
/// the rings uses it. Its files are open for as long as it lives.
class jit_source {
public:
    jit_source(const system_view& system, const jit_process& owner, bool has_monotonic_clock,
               const std::shared_ptr<jit_budget>& budget, jit_inheritance inherited);
    /// `path` is where the process has it. Frames wait until it is open.
    void use_dump(file_call<opened_file> opening, std::string_view path);
    jit_inheritance bequeath(u64 fork_time, u64 pass);
    /// The process will write no more, so a map's last line counts even without its newline.
    void note_writer_ended() { writer_has_ended_ = true; }
    void note_sampled_mapping(runtime_address start, runtime_address end);
    /// The image as a session is to store it, with any problem so far.
    image description() const;
    const jit_limits& limits() const { return budget_->limits; }

    /// How to unwind a frame. Unlike its name, that is needed at once. It is valid until the next call.
    const unwind_rule& rule_at(const jit_visit& frame);

    /// Calls must come in order of time.
    void ask(runtime_address address, u64 time);
    /// How many of the oldest frames have their answer.
    size_t answers() const { return answers_.size(); }
    /// The generation of the oldest frame.
    u16 take_answer();
    /// The functions that were sampled in the interval, or named late, and not taken yet.
    std::vector<saved_symbol> take_symbols() { return std::exchange(symbols_, {}); }

    /// The next round is to answer all frames, though a jitdump may not have been written up to them, and to
    /// look for the names of earlier samples.
    void hurry() { is_urgent_ = true; }
    /// Takes the result of a file call that is done, and starts the next that is due. Never waits.
    void advance(const jit_interval& interval, u64 pass);
    /// Waits for the file call under way, as the thread's patience allows. False if it is not done.
    bool wait() const;
    /// Whether advance() has more to do for the frames so far, or for hurry().
    bool is_busy() const;
    /// How many file calls have run out of effort, and left their round to the next.
    u64 long_calls() const { return long_calls_; }
    /// Answers all frames now. Those whose functions are not known yet get their names later, if at all.
    void stop_waiting();
    /// After the last take_symbols() of an interval.
    void end_interval();

private:
    /// Frames that stop_waiting() has answered before the namer did.
    struct late_batch {
        late_frames counted; ///< without frames if they get no names
        size_t unanswered;
    };
    void look_now();
    void start_round();
    bool round_is_due(u64 pass) const;
    bool may_miss_names() const;
    void collect();
    void collect_dump();
    void collect_report();
    void take_report(jit_report report);
    void note_generation(u16 generation);
    bool has_late_answers() const { return !late_.empty() && late_.front().unanswered == 0; }

    std::shared_ptr<jit_budget> budget_;
    image description_;
    std::set<jit_trouble> troubles_;
    std::string problem_; ///< why a file was not read to its end

    jit_files files_;
    std::optional<file_call<opened_file>> dump_opening_;
    std::string dump_path_;
    jit_inheritance inherited_;
    bool has_sent_frames_ = false;
    std::shared_ptr<jit_inheritance::look> last_bequest_;
    u64 last_bequest_pass_ = 0;

    jit_unwinder unwinder_;
    bool unwinder_has_dumps_ = false;
    bool has_waited_for_ancestors_ = false;

    std::shared_ptr<jit_namer> namer_; ///< a file call has it while `call_` is set; null if one has failed
    std::optional<file_call<jit_report>> call_;
    jit_interval interval_;
    u64 last_round_pass_ = 0;
    u64 long_calls_ = 0;
    i64 round_start_ = 0;
    bool is_in_round_ = false;
    bool has_found_no_file_ = false;
    bool is_urgent_ = false;
    bool prefers_delay_ = false;
    bool writer_has_ended_ = false;
    bool restarts_generations_ = false;
    bool should_check_generations_ = false;

    std::vector<jit_frame> unsent_;
    std::deque<runtime_address> awaited_; ///< the frames that have no answer, sent or not
    std::deque<u16> answers_;
    std::deque<late_batch> late_;
    quota_share late_share_;
    u32 late_generation_ = jit_generations::first_for_late_names;
    std::vector<saved_symbol> symbols_;
};

} // namespace op
