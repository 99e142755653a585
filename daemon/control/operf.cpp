#include "daemon/control/operf.h"

#include "daemon/control/run_target.h"
#include "daemon/run/recorder.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {

namespace {

void record_target(operf_request& request, run_target& target)
{
    settings& s = request.collection.chosen;
    const bool system_wide = s.pids.empty() && !request.collection.starts_at_exec;
    if (request.collection.starts_at_exec)
        s.pids = {target.pid()};
    const session_dir place(s.session_dir, policy_for(s, system_wide));
    recorder rec(request.collection);
    rec.start();
    // The stored samples move aside only when it is certain that new ones follow.
    target.release();
    rec.write_lazily_to(place, !request.append);
    rec.source().tell_of_limits();
    warn(request.command.empty()
             ? strf("Profiler started; press Ctrl-C or run 'kill -INT {}' to stop", getpid())
             : "Profiler started");

    const int others[] = {target.fd()};
    const bool is_attached = request.command.empty() && !system_wide;
    for (bool news = true; !target.is_over(news) && !(is_attached && rec.source().targets_ended());)
        news = rec.step(others);
    rec.finish(target.usage());

    std::string log = strf("Samples: {}\n", rec.samples_taken());
    for (const std::string& text : rec.trouble().complaints()) {
        warn(text);
        log += text + "\n";
    }
    write_all(place.samples().create_file("operf.log").get(), log, place.samples().path_of("operf.log"));
    warn(strf("Profiling done: {} samples in {}", rec.samples_taken(), s.session_dir));
}

} // namespace

int run_operf(operf_request request)
{
    run_target target(request.command, request.collection.chosen.pids);
    record_target(request, target);
    return target.wait(); // with the session folder free for another run
}

} // namespace op
