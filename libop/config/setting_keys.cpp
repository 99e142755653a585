// How each setting is read from text and written as text, by its daemonrc key.
#include "libop/config/settings.h"
#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

struct setting_key {
    const char* key;
    std::function<void(const std::string& value, std::string_view what)> read;
    std::function<std::string()> write; ///< null for a key that only changes another
};

/// Whether a value takes a restriction away.
bool means_unset(const std::string& value)
{
    return value.empty() || lower(value) == "all" || lower(value) == "none";
}

setting_key flag_key(const char* key, bool& flag)
{
    return {key, [&](auto& value, auto what) { flag = !value.empty() && parse_yes_no(what, value); },
            [&] { return flag ? "1" : "0"; }};
}

template <typename T>
setting_key number_key(const char* key, T& number, u64 most)
{
    return {key,
            [&number, most](auto& value, auto what) {
                number = value.empty() ? 0 : static_cast<T>(parse_in_range(what, value, 0, most));
            },
            [&] { return std::to_string(number); }};
}

setting_key list_key(const char* key, strings& list)
{
    return {key, [&](auto& value, auto) { list = means_unset(value) ? strings() : split_list(value); },
            [&] { return join_list(list); }};
}

setting_key optional_text_key(const char* key, std::string& text)
{
    return {key, [&](auto& value, auto) { text = means_unset(value) ? "" : value; }, [&] { return text; }};
}

setting_key numbers_key(const char* key, std::vector<i32>& numbers)
{
    const auto read = [&](auto& value, auto what) {
        numbers = means_unset(value) ? std::vector<i32>() : parse_number_list(what, value);
    };
    const auto write = [&] {
        strings items;
        for (const i32 number : numbers)
            items.push_back(std::to_string(number));
        return join(items, ",");
    };
    return {key, read, write};
}

setting_key session_dir_key(std::string& path)
{
    return {"SESSION_DIR", [&](auto& value, auto) { path = value.empty() ? system_session_dir : value; },
            [&] { return path; }};
}

setting_key vmlinux_key(std::string& path)
{
    return {"VMLINUX", [&](auto& value, auto) { path = lower(value) == "none" ? "none" : value; },
            [&] { return path; }};
}

setting_key use_kallsyms_key(yes_no& choice)
{
    const auto read = [&](auto& value, auto what) {
        if (value.empty())
            choice = yes_no::unset;
        else
            choice = parse_yes_no(what, value) ? yes_no::yes : yes_no::no;
    };
    const auto write = [&] {
        if (choice == yes_no::unset)
            return "";
        return choice == yes_no::yes ? "y" : "n";
    };
    return {"USE_KALLSYMS", read, write};
}

setting_key kernel_range_key(std::string& range)
{
    const auto read = [&](const std::string& value, std::string_view what) {
        if (means_unset(value))
            return range.clear();
        const strings ends = split_list(value);
        const auto low = ends.size() == 2 ? parse_number(ends[0], 16) : std::nullopt;
        const auto high = ends.size() == 2 ? parse_number(ends[1], 16) : std::nullopt;
        if (!low || !high || *low >= *high)
            fail_usage("{}: '{}' is not valid; give the start and end of kernel text in hex, such as "
                       "c0008000,c0800000",
                       what, value);
        range = join(ends, ",");
    };
    return {"KERNEL_RANGE", read, [&] { return range; }};
}

setting_key flush_interval_key(i64& interval)
{
    const auto read = [&](const std::string& value, std::string_view what) {
        const i64 length = parse_duration(value).value_or(0);
        if (length < 10 * millisecond || length > 3600 * second)
            fail_usage("{}: '{}' is not valid; give seconds, from 0.01 to 3600", what, value);
        interval = length;
    };
    return {"FLUSH_INTERVAL", read, [&] { return strf("{}", static_cast<double>(interval) / second); }};
}

/// From a second to a day. With `may_be_off` it may also be 0 or "none".
setting_key duration_key(const char* key, i64& duration, bool may_be_off)
{
    const auto read = [&duration, may_be_off](const std::string& value, std::string_view what) {
        const std::optional<i64> length = means_unset(value) ? 0 : parse_duration(value);
        const bool is_off = may_be_off && length == 0;
        if (!is_off && (!length || *length < second || *length > 86400 * second))
            fail_usage("{}: '{}' is not valid; give a time from 1s to 24h, such as 10m", what, value);
        duration = length.value_or(0);
    };
    return {key, read, [&] { return strf("{}", static_cast<double>(duration) / second); }};
}

/// A preset leaves alone what the user has set to something else.
setting_key preset_key(settings& chosen)
{
    const auto read = [&](const std::string& value, std::string_view what) {
        const bool wants_field = lower(trim(value)) == "field";
        if (!wants_field && !value.empty() && lower(trim(value)) != "none")
            fail_usage("{}: '{}' is not valid; give field or none", what, value);
        const settings usual, field{.max_size = 16 << 20, .write_interval = 3600 * second};
        const settings &from = chosen.is_field ? field : usual, &to = wants_field ? field : usual;
        if (chosen.max_size == from.max_size)
            chosen.max_size = to.max_size;
        if (chosen.write_interval == from.write_interval)
            chosen.write_interval = to.write_interval;
        chosen.is_field = wants_field;
    };
    return {"PRESET", read, [&] { return chosen.is_field ? "field" : ""; }};
}

setting_key max_size_key(u64& size)
{
    const auto read = [&](const std::string& value, std::string_view what) {
        size = parse_size(what, value);
        if (size < (128 << 10))
            fail_usage("{}: '{}' is too small; give at least 128K", what, value);
    };
    return {"MAX_SIZE", read, [&] { return std::to_string(size); }};
}

setting_key stack_size_key(u32& stack_size)
{
    const auto read = [&](const std::string& value, std::string_view what) {
        constexpr u64 largest_copy = 65528; // a record's length has 16 bits, and a copy is whole words
        const u64 size = value.empty() ? 0 : parse_size(what, value);
        if (size > 65536 || (size != 0 && size < 64))
            fail_usage("{}: '{}' is not valid; give from 64 bytes to 64K, which is the kernel's limit", what,
                       value);
        stack_size = static_cast<u32>(std::min(largest_copy, (size + 7) / 8 * 8));
    };
    return {"STACK_SIZE", read, [&] { return std::to_string(stack_size); }};
}

setting_key unwind_key(bool& frame_pointers)
{
    const auto read = [&](const std::string& value, std::string_view what) {
        const std::string mode = lower(value);
        if (mode != "fp" && mode != "auto" && mode != "dwarf" && !mode.empty())
            fail_usage("{}: '{}' is not valid; give auto or fp", what, value);
        frame_pointers = mode == "fp";
    };
    return {"UNWIND", read, [&] { return frame_pointers ? "fp" : "auto"; }};
}

/// All the labels, as a list of KEY=VALUE.
setting_key labels_key(label_set& labels)
{
    const auto read = [&](const std::string& value, std::string_view what) {
        labels = {};
        for (const std::string& assignment : means_unset(value) ? strings() : split_list(value))
            add_given_label(labels, what, assignment);
    };
    const auto write = [&] {
        strings assignments;
        for (const label& one : labels.list())
            assignments.push_back(strf("{}={}", one.key, one.value));
        return join_list(assignments);
    };
    return {"LABELS", read, write};
}

/// Adds or replaces one label, as --label does.
setting_key one_label_key(label_set& labels)
{
    const auto read = [&](const std::string& value, std::string_view what) {
        if (lower(trim(value)) == "none")
            labels = {};
        else
            add_given_label(labels, what, value);
    };
    return {"LABEL", read, nullptr};
}

std::vector<setting_key> setting_keys(settings& chosen)
{
    constexpr u64 most_buffered = 1 << 26;
    return {
        session_dir_key(chosen.session_dir),
        preset_key(chosen), // before the keys whose defaults it changes
        flag_key("SEPARATE_LIB", chosen.separate_lib),
        flag_key("SEPARATE_KERNEL", chosen.separate_kernel),
        flag_key("SEPARATE_THREAD", chosen.separate_thread),
        flag_key("SEPARATE_CPU", chosen.separate_cpu),
        flag_key("SEPARATE_CGROUP", chosen.separate_cgroup),
        vmlinux_key(chosen.vmlinux),
        use_kallsyms_key(chosen.use_kallsyms),
        kernel_range_key(chosen.kernel_range),
        list_key("IMAGE_FILTER", chosen.image_filter),
        list_key("PROBES", chosen.probes),
        list_key("WEIGHTS", chosen.weights),
        flag_key("WALL", chosen.wall),
        number_key("CALLGRAPH", chosen.callgraph_depth, deepest_stack),
        stack_size_key(chosen.stack_size),
        unwind_key(chosen.frame_pointers),
        flag_key("SCRIPT_FRAMES", chosen.script_frames),
        number_key("BUF_SIZE", chosen.buffer_size, most_buffered),
        number_key("CPU_BUF_SIZE", chosen.cpu_buffer_size, most_buffered),
        number_key("BUF_WATERSHED", chosen.buffer_watershed, most_buffered),
        flush_interval_key(chosen.flush_interval),
        duration_key("WRITE_INTERVAL", chosen.write_interval, /*may_be_off=*/true),
        duration_key("HISTORY", chosen.history, /*may_be_off=*/false),
        max_size_key(chosen.max_size),
        numbers_key("PIDS", chosen.pids),
        flag_key("CHILDREN", chosen.children),
        numbers_key("CPUS", chosen.cpus),
        optional_text_key("CGROUP", chosen.cgroup),
        optional_text_key("GROUP", chosen.group),
        flag_key("INCLUDE_IDLE", chosen.include_idle),
        labels_key(chosen.labels),
        one_label_key(chosen.labels),
        flag_key("RECORD_COMMAND", chosen.record_command),
    };
}

} // namespace

bool apply_setting(settings& chosen, std::string_view key, const std::string& value, std::string_view what)
{
    if (value.find_first_of("\r\n") != std::string::npos)
        fail_usage("{}: a setting cannot hold a line break", what);
    for (const setting_key& one : setting_keys(chosen)) {
        if (key == one.key) {
            one.read(value, what);
            return true;
        }
    }
    return false;
}

std::vector<std::pair<std::string, std::string>> list_settings(const settings& chosen)
{
    settings copy = chosen;
    std::vector<std::pair<std::string, std::string>> values;
    for (const setting_key& one : setting_keys(copy))
        if (one.write)
            values.emplace_back(one.key, one.write());
    return values;
}

} // namespace op
