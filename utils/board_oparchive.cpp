// oparchive in the collector-only build. Without libbfd it cannot find debug files or sources.
#include "libop/bundle/bundle_limits.h"
#include "libpp/pack/bundle_request.h"
#include "libpp/select/sessions.h"
#include "libpp/select/times.h"
#include "libutil++/base/error.h"
#include "libutil++/os/options.h"
#include "libutil++/os/process.h"

namespace {

using namespace op;

specification parse_sessions_and_times(const strings& terms)
{
    for (const std::string& term : terms) {
        const std::string tag = lower(term.substr(0, term.find(':') + 1));
        if (!any_glob_matches({"session:", "session-exclude:", "archive:", "since:", "until:"}, tag))
            fail_usage("this build of oparchive selects only by session and time; leave out {}",
                       tag.empty() ? term : tag);
    }
    return parse_specification(terms).main;
}

int run(int argc, const char** argv)
{
    bundle_request request{.binaries = packed_binaries::at_hand};
    std::string session_dir = default_session_dir(), since, until;
    const option_table table = {
        {"output-directory", 'o', "FILE", "the bundle to write; its name ends in .opz",
         set_text(request.path)},
        {"no-binaries", 0, nullptr, "pack only the samples",
         [&](auto&) { request.binaries = packed_binaries::none; }},
        {"session-dir", 0, "DIR", "where the samples are", set_text(session_dir)},
        {"since", 0, "TIME", "leave out what is older: 10m, 03:10, today, or a date", set_text(since)},
        {"until", 0, "TIME", "leave out what is newer", set_text(until)},
    };
    const auto terms =
        parse_options({"oparchive", "-o FILE.opz [OPTION...] [session:NAME]"}, table, argc, argv);
    if (!terms) // --help or --version was answered
        return 0;
    if (!is_bundle_name(request.path))
        fail_usage("this build of oparchive makes only bundles; give -o FILE.opz");
    const specification spec = parse_sessions_and_times(*terms);
    request.range = narrowed_by_terms(parse_time_range(since, until, wall_now()), spec, wall_now());
    request.sessions = find_sessions(spec, session_dir);
    write_bundle(request);
    return 0;
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("oparchive", [&] { return run(argc, argv); });
}
