#include "daemon/control/operf.h"

#include "daemon/confine/confinement.h"
#include "daemon/control/background_log.h"
#include "daemon/control/find_collector.h"
#include "daemon/control/run_target.h"
#include "daemon/run/recorder.h"
#include "daemon/source/bpf_calls.h"
#include "daemon/system/threads.h"

#include <unistd.h>

namespace op {
namespace {

/// With `is_attached`, it also ends when the chosen processes and all that they started have ended.
void record_until_over(recorder& recording, run_target& target, bool is_attached, i64 deadline)
{
    const int signals[] = {target.fd()};
    bool may_have_signal = true;
    while (!target.is_over(may_have_signal) && monotonic_now() < deadline) {
        if (is_attached && recording.source().targets_ended())
            return;
        may_have_signal = recording.step(signals);
    }
}

/// Waits for the disk for as long as the user does.
void write_last_samples(recorder& recording, run_target& target, background_log& log)
{
    bool has_told = false;
    const auto gives_up = [&] {
        if (!has_told && recording.stall_is_worth_a_warning()) {
            warn(strf("{}, or press Ctrl-C to give up the last samples", recording.describe_stall()));
            has_told = true;
        }
        const bool is_interrupted = target.take_interrupt();
        return is_interrupted && recording.is_stalled();
    };
    if (const recorder::outcome problem = recording.finish(target.usage(), gives_up))
        log.exit_at_once(*problem);
}

void mention_unsampled_children(const std::vector<i32>& pids)
{
    const size_t children = with_descendants(pids, system_view()).size() - pids.size();
    if (children != 0)
        warn(strf("{} running child process{} left out; --children takes them in", children,
                  children == 1 ? " is" : "es are"));
}

void record_target(operf_request& request, run_target& target)
{
    settings& chosen = request.collection.chosen;
    if (request.collection.starts_at_exec)
        chosen.pids = {target.pid()};
    const bool is_system_wide = chosen.pids.empty();
    const bool has_command = !request.command.empty();

    background_log log; // first, so that the folder is free before a stuck log is waited for
    session_dir session(chosen.session_dir, policy_for(chosen, is_system_wide));
    if (request.append)
        session.check_that_it_can_append();
    else
        session.check_that_it_can_rotate();
    if (!has_command && !is_system_wide && !chosen.children)
        mention_unsampled_children(chosen.pids);
    recorder recording(request.collection);
    recording.start();
    const i64 deadline = request.duration ? monotonic_now() + *request.duration : INT64_MAX;
    target.release();
    // Only now, with the events open and the command running, is it certain that new samples will take the
    // place of the stored ones.
    recording.write_lazily_to(session, /*rotate=*/!request.append);
    recording.source().tell_of_limits();
    if (has_command)
        warn("Profiler started");
    else if (request.is_for_agent)
        warn("Profiler started; press Ctrl-C to stop");
    else
        warn(strf("Profiler started; press Ctrl-C or run 'kill -INT {}' to stop", getpid()));

    record_until_over(recording, target, /*is_attached=*/!has_command && !is_system_wide, deadline);
    write_last_samples(recording, target, log);
    if (!request.is_for_agent)
        report_operf_totals(recording.samples_taken(), recording.trouble(), session);
}

} // namespace

void report_operf_totals(u64 samples, const counters& trouble, const session_dir& session)
{
    constexpr const char* log_name = "operf.log";
    std::string log = strf("Samples: {}\n", samples);
    for (const std::string& complaint : trouble.complaints()) {
        warn(complaint);
        log += complaint + "\n";
    }
    write_all(session.samples().create_file(log_name).get(), log, session.samples().path_of(log_name));
    warn(strf("Profiling done: {} samples in {}", samples, session.top().path()));
}

int run_operf(operf_request request)
{
    refuse_second_collector(request.collection.chosen.session_dir);
    request.collection.is_sent_on = request.is_for_agent;
    run_target target(request.command, request.collection.chosen.pids);
    if (request.is_for_agent)
        target.end_at_hangup();
    // The command is forked by now, and keeps the caller's privileges.
    collector_duties duties = duties_for(request.collection);
    duties.minds_command = !request.command.empty();
    request.collection.bpf_ids = list_bpf_programs_and_links();
    confine_collector(duties);
    record_target(request, target);
    // The command may outlive the recording. By now the session folder is free for another run.
    return target.wait();
}

} // namespace op
