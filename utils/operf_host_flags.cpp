#include "utils/operf_host_flags.h"

#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"

namespace op {
namespace {

/// The others concern the session here. The board gets --max-size in another way.
bool is_for_board(std::string_view flag)
{
    return flag != "session-dir" && flag != "append" && flag != "group" && flag != "max-size";
}

std::string parse_host(const std::string& text)
{
    std::string host(trim(text));
    // ssh would take one with a dash for a flag.
    if (host.empty() || host.starts_with('-') || printable(host) != host ||
        host.find(' ') != std::string::npos)
        fail_usage("--host: '{}' is not valid; give USER@BOARD, and ssh's flags with --ssh", text);
    return host;
}

i64 parse_link_timeout(const std::string& text)
{
    const i64 timeout = parse_duration(text).value_or(0);
    if (timeout < 3 * second)
        fail_usage("--link-timeout: '{}' is not valid; give 3 seconds or more", text);
    return timeout;
}

} // namespace

void add_host_flags(option_table& table, host_request& request)
{
    for (option& flag : table) {
        if (!is_for_board(flag.name))
            continue;
        const bool needs_value = flag.value && flag.value[0] != '[';
        flag.apply = [&request, name = flag.name, needs_value, apply = flag.apply](const std::string& value) {
            apply(value);
            request.flags.push_back(needs_value || !value.empty() ? strf("--{}={}", name, value)
                                                                  : strf("--{}", name));
        };
    }
    const option_table more = {
        {"host", 0, "USER@BOARD", "record there, through ssh, into a session here",
         [&](auto& value) { request.board.host = parse_host(value); }},
        {"ssh", 0, "COMMAND", "with --host: what to run for ssh, such as 'ssh -p 2222'",
         [&](auto& value) { request.board.ssh = split_command_line("--ssh", value); }},
        {"copy", 0, "FILE", "with --host: put it into a new folder there, and run in that; may be repeated",
         [&](auto& value) { request.copied_files.push_back(value); }},
        {"root", 0, "DIR", "with --host: the board's sysroot here, or none; it is remembered",
         set_text(request.root)},
        {"image-path", 0, "LIST", "with --host: folders with its drivers and programs, or none; likewise",
         add_to_list(request.image_path)},
        {"collector", 0, "FILE", "with --host: the static operf to run there",
         set_text(request.board.collector)},
        {"link-timeout", 0, "SECONDS", "with --host: after what silence the link has dropped (default 30)",
         [&](auto& value) { request.link_timeout = parse_link_timeout(value); }},
        {"fetch", 0, nullptr, "with --host: only get what a dropped link has left there",
         set_flag(request.only_fetches)},
    };
    table.insert(table.end(), more.begin(), more.end());
}

void check_host_flags(const host_request& request, const operf_request& recording)
{
    const host_request unset;
    const bool has_companion = request.board.ssh != unset.board.ssh || !request.board.collector.empty() ||
                               !request.copied_files.empty() || !request.root.empty() ||
                               !request.image_path.empty() || request.link_timeout != unset.link_timeout ||
                               request.only_fetches;
    if (request.board.host.empty() && has_companion)
        fail_usage(
            "--ssh, --copy, --root, --image-path, --collector, --link-timeout and --fetch need --host");
    if (!request.board.host.empty() && recording.collection.chosen.has_vmlinux())
        fail_usage("--vmlinux cannot be combined with --host; give its folder with --image-path");
    if (request.only_fetches && (!request.flags.empty() || !recording.command.empty()))
        fail_usage("--fetch records nothing; leave out the command, and the flags for recording");
}

} // namespace op
