#include "libop/config/collection_options.h"

#include "libop/model/labels.h"
#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"
#include "libutil++/os/file.h"

namespace op {

std::string with_absolute_images(const std::string& list)
{
    strings items = split_list(list);
    for (std::string& item : items) {
        const bool is_path = item.find('/') != std::string::npos;
        const bool is_file_here = path_exists(item) && lower(item) != "all";
        if (!item.starts_with('*') && (is_path || is_file_here))
            item = absolute_path(item);
    }
    return join_list(items);
}

std::optional<u32> parse_group_number(std::string_view what, const std::string& group)
{
    constexpr u64 highest_id = UINT32_MAX - 1; // chown() takes the next one to mean "no change"
    const bool is_all_digits = !group.empty() && group.find_first_not_of("0123456789") == std::string::npos;
    if (!is_all_digits && !parse_number(group))
        return std::nullopt;
    return static_cast<u32>(parse_in_range(what, group, 0, highest_id));
}

option_table collection_options(const setting_receiver& set)
{
    const setting_binder to{set};
    const auto to_yes_or_no = [&set](const char* key, const char* flag) {
        return [=](const std::string& value) { set(key, value.empty() ? "y" : value, flag); };
    };
    const auto add_label = [set](const std::string& value) {
        if (looks_like_label_list(value))
            warn(strf("--label={} is one label, with a comma in its value; for two, repeat --label", value));
        set("LABEL", std::string(trim(value)), "--label");
    };
    const auto set_group = [set](const std::string& value) {
        parse_group_number("--group", value); // so that a wrong one is not stored
        set("GROUP", value, "--group");
    };
    const auto weights = std::make_shared<strings>();
    const auto add_weight = [set, weights](const std::string& value) {
        append_list(*weights, value);
        set("WEIGHTS", join_list(*weights), "--weight");
    };
    return {
        {"wall", 0, "[y|n]", "record waiting time beside CPU time, with stacks",
         to_yes_or_no("WALL", "--wall")},
        {"weight", 0, "argN|FIELD", "what a hit of a probe or a tracepoint adds to the value, or none",
         add_weight},
        {"children", 0, "[y|n]", "with --pid, also the children that exist already",
         to_yes_or_no("CHILDREN", "--children")},
        {"stack-size", 0, "BYTES", "how much of each user stack to copy for unwinding",
         to("STACK_SIZE", "--stack-size")},
        {"unwind", 0, "auto|fp", "unwind by tables, or cheaply by frame pointers", to("UNWIND", "--unwind")},
        {"script-frames", 0, "[y|n]", "show Python's functions in stacks (default y)",
         to_yes_or_no("SCRIPT_FRAMES", "--script-frames")},
        {"flush-interval", 0, "SECONDS", "how often samples are committed (default 10)",
         to("FLUSH_INTERVAL", "--flush-interval")},
        {"preset", 0, "field|none", "a low rate and rare writes, for a product's flash",
         to("PRESET", "--preset")},
        {"write-interval", 0, "TIME", "keep samples in memory, and write them this seldom",
         to("WRITE_INTERVAL", "--write-interval")},
        {"max-size", 0, "SIZE", "the most that the session may take on disk (default 256M)",
         to("MAX_SIZE", "--max-size")},
        {"cpu", 0, "LIST", "sample only these CPUs, or all", to("CPUS", "--cpu")},
        {"cgroup", 0, "PATH", "sample only this cgroup and those below it, or all", to("CGROUP", "--cgroup")},
        {"group", 0, "NAME", "let this group read a system-wide session, or none", set_group},
        {"buffer-size", 0, "N", "samples that the ring buffers hold together",
         to("BUF_SIZE", "--buffer-size")},
        {"include-idle", 0, "[y|n]", "count idle time as rows",
         to_yes_or_no("INCLUDE_IDLE", "--include-idle")},
        {"label", 0, "KEY=VALUE", "give all samples this label, or none; may be repeated", add_label},
        {"record-command", 0, "[y|n]", "label samples with command lines, which may hold secrets",
         to_yes_or_no("RECORD_COMMAND", "--record-command")},
    };
}

} // namespace op
