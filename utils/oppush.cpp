#include "libpp/push/oppush.h"

#include "libpp/push/sent_intervals.h"
#include "libpp/select/sessions.h"
#include "libutil++/base/quantity.h"
#include "libutil++/os/options.h"

#ifndef OPSUITE_COLLECTOR_ONLY
#include "libpp/commands/report_source.h"
#include "libpp/commands/to_pyroscope.h"
#endif

namespace op {
namespace {

struct push_flags {
    std::string clickhouse, pyroscope;
    server_login login;
    std::optional<i64> period;
    std::string root;
    strings image_path;
};

i64 parse_period(const std::string& text)
{
    const std::optional<i64> period = parse_duration(text);
    if (!period || *period < 100 * millisecond)
        fail_usage("--interval: '{}' is not valid; give a time of 0.1 s or more, such as 30s or 10m", text);
    return *period;
}

option_table push_options(push_request& request, push_flags& flags)
{
    constexpr u64 most_retries = 1'000'000;
    return {
        {"clickhouse", 0, "URL", "send to http[s]://[USER@]HOST:PORT/DATABASE", set_text(flags.clickhouse)},
        {"pyroscope", 0, "URL", "send to the Pyroscope server at this URL", set_text(flags.pyroscope)},
        {"session-dir", 0, "DIR", "where the samples are", set_text(request.session_dir)},
        {"state-dir", 0, "DIR", "where to remember what was sent", set_text(request.state_dir)},
        {"follow", 0, nullptr, "stay, and send what is recorded later", set_flag(request.follow)},
        {"interval", 0, "TIME", "how often --follow sends (default 10s)",
         [&](const std::string& text) { flags.period = parse_period(text); }},
        {"retries", 0, "N", "how often to try again, without --follow (default 3)",
         [&](const std::string& text) {
             request.retries = parse_in_range("--retries", text, 0, most_retries);
         }},
        {"password-file", 0, "FILE", "holds the user's password", set_text(flags.login.password_file)},
        {"ca-file", 0, "FILE", "trust only the certificates in this PEM file", set_text(flags.login.ca_file)},
        {"image-path", 'p', "LIST", "for --pyroscope: folders with binaries", add_to_list(flags.image_path)},
        {"root", 'R', "DIR", "for --pyroscope: the top of the target's file system", set_text(flags.root)},
    };
}

specification parse_session_terms(const strings& terms)
{
    for (const std::string& term : terms) {
        const std::string tag = lower(term.substr(0, term.find(':') + 1));
        if (!any_glob_matches({"session:", "session-exclude:", "archive:"}, tag))
            fail_usage("an argument is no term; name sessions as session:NAME or archive:PATH, and the "
                       "server with a flag");
    }
    return parse_specification(terms).main;
}

std::unique_ptr<push_destination> destination_for([[maybe_unused]] const push_request& request,
                                                  const push_flags& flags)
{
    if (flags.clickhouse.empty() == flags.pyroscope.empty())
        fail_usage("give either --clickhouse=URL or --pyroscope=URL; for both, run oppush twice");
    if (!flags.clickhouse.empty())
        return clickhouse_destination(flags.clickhouse, flags.login);
#ifdef OPSUITE_COLLECTOR_ONLY
    fail("--pyroscope must name functions, which this collector-only build cannot; use a whole build");
#else
    return pyroscope_destination(flags.pyroscope, flags.login, [&] {
        return places_for({.root = flags.root, .image_path = flags.image_path}, request.spec,
                          find_sessions(request.spec, request.session_dir));
    });
#endif
}

int run_push(int argc, const char** argv)
{
    push_request request{.session_dir = default_session_dir(), .state_dir = default_push_state_dir()};
    push_flags flags;
    const std::optional<strings> terms =
        parse_options({"oppush", "--clickhouse=URL [OPTION...] [session:NAME] [archive:FILE]"},
                      push_options(request, flags), argc, argv);
    if (!terms) // --help or --version was answered
        return 0;
    if (flags.period && !request.follow)
        fail_usage("--interval needs --follow; add it");
    request.period = flags.period.value_or(request.period);
    request.spec = parse_session_terms(*terms);
    return run_oppush(request, *destination_for(request, flags));
}

} // namespace
} // namespace op

int main(int argc, const char** argv)
{
    return op::run_main("oppush", [&] { return op::run_push(argc, argv); });
}
