#include "libop/config/settings.h"

#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

/// How one key is read and written.
struct setting_key {
    const char* key;
    std::function<void(const std::string& value, std::string_view what)> read;
    std::function<std::string()> write;
};

bool means_everything(const std::string& value)
{
    return value.empty() || lower(value) == "all" || lower(value) == "none";
}

setting_key flag_key(const char* key, bool& flag)
{
    return {key, [&](auto& v, auto what) { flag = !v.empty() && parse_yes_no(what, v); },
            [&] { return flag ? "1" : "0"; }};
}

template <typename T>
setting_key number_key(const char* key, T& number, u64 most)
{
    return {key,
            [&number, most](auto& v, auto what) {
                number = v.empty() ? 0 : static_cast<T>(parse_in_range(what, v, 0, most));
            },
            [&] { return std::to_string(number); }};
}

setting_key list_key(const char* key, strings& list)
{
    return {key, [&](auto& v, auto) { list = means_everything(v) ? strings() : split_list(v); },
            [&] { return join_list(list); }};
}

setting_key optional_text_key(const char* key, std::string& text)
{
    return {key, [&](auto& v, auto) { text = means_everything(v) ? "" : v; }, [&] { return text; }};
}

setting_key numbers_key(const char* key, std::vector<i32>& numbers)
{
    return {key,
            [&](auto& v, auto what) {
                numbers = means_everything(v) ? std::vector<i32>() : parse_number_list(what, v);
            },
            [&] {
                strings items;
                for (const i32 number : numbers)
                    items.push_back(std::to_string(number));
                return join(items, ",");
            }};
}

void read_kernel_range(settings& s, const std::string& value, std::string_view what)
{
    const strings ends = split_list(value);
    const auto low = ends.size() == 2 ? parse_number(ends[0], 16) : std::nullopt;
    const auto high = ends.size() == 2 ? parse_number(ends[1], 16) : std::nullopt;
    if (!means_everything(value) && (!low || !high || *low >= *high))
        fail_usage(
            "{}: '{}' is not valid; give the start and end of kernel text in hex, such as c0008000,c0800000",
            what, value);
    s.kernel_range = means_everything(value) ? "" : join(ends, ",");
}

void read_flush_interval(settings& s, const std::string& value, std::string_view what)
{
    const i64 length = parse_duration(value).value_or(0);
    if (length < 10 * millisecond || length > 3600 * second)
        fail_usage("{}: '{}' is not valid; give seconds, from 0.01 to 3600", what, value);
    s.flush_interval = length;
}

void read_max_size(settings& s, const std::string& value, std::string_view what)
{
    s.max_size = parse_size(what, value);
    if (s.max_size < (128 << 10))
        fail_usage("{}: '{}' is too small; give at least 128K", what, value);
}

void read_stack_size(settings& s, const std::string& value, std::string_view what)
{
    constexpr u64 largest_copy = 65528; // a record's length has 16 bits
    const u64 size = value.empty() ? 0 : parse_size(what, value);
    if (size > 65536 || (size != 0 && size < 64))
        fail_usage("{}: '{}' is not valid; give from 64 bytes to 64K, which is the kernel's limit", what,
                   value);
    s.stack_size = static_cast<u32>(std::min(largest_copy, (size + 7) / 8 * 8));
}

void read_unwind(settings& s, const std::string& value, std::string_view what)
{
    const std::string mode = lower(value);
    if (mode != "fp" && mode != "auto" && mode != "dwarf" && !mode.empty())
        fail_usage("{}: '{}' is not valid; give auto or fp", what, value);
    s.frame_pointers = mode == "fp";
}

std::vector<setting_key> setting_keys(settings& s)
{
    constexpr u64 most_buffered = 1 << 26;
    return {
        {"SESSION_DIR", [&](auto& v, auto) { s.session_dir = v.empty() ? settings().session_dir : v; },
         [&] { return s.session_dir; }},
        flag_key("SEPARATE_LIB", s.separate_lib),
        flag_key("SEPARATE_KERNEL", s.separate_kernel),
        flag_key("SEPARATE_THREAD", s.separate_thread),
        flag_key("SEPARATE_CPU", s.separate_cpu),
        flag_key("SEPARATE_CGROUP", s.separate_cgroup),
        {"VMLINUX", [&](auto& v, auto) { s.vmlinux = lower(v) == "none" ? "none" : v; },
         [&] { return s.vmlinux; }},
        {"USE_KALLSYMS",
         [&](auto& v, auto what) {
             s.use_kallsyms = v.empty() ? yes_no::unset : parse_yes_no(what, v) ? yes_no::yes : yes_no::no;
         },
         [&] { return s.use_kallsyms == yes_no::unset ? ""
                      : s.use_kallsyms == yes_no::yes ? "y"
                                                      : "n"; }},
        {"KERNEL_RANGE", [&](auto& v, auto what) { read_kernel_range(s, v, what); },
         [&] { return s.kernel_range; }},
        list_key("IMAGE_FILTER", s.image_filter),
        list_key("PROBES", s.probes),
        number_key("CALLGRAPH", s.callgraph_depth, deepest_stack),
        {"STACK_SIZE", [&](auto& v, auto what) { read_stack_size(s, v, what); },
         [&] { return std::to_string(s.stack_size); }},
        {"UNWIND", [&](auto& v, auto what) { read_unwind(s, v, what); },
         [&] { return s.frame_pointers ? "fp" : "auto"; }},
        number_key("BUF_SIZE", s.buffer_size, most_buffered),
        number_key("CPU_BUF_SIZE", s.cpu_buffer_size, most_buffered),
        number_key("BUF_WATERSHED", s.buffer_watershed, most_buffered),
        {"FLUSH_INTERVAL", [&](auto& v, auto what) { read_flush_interval(s, v, what); },
         [&] { return strf("{}", static_cast<double>(s.flush_interval) / second); }},
        {"MAX_SIZE", [&](auto& v, auto what) { read_max_size(s, v, what); },
         [&] { return std::to_string(s.max_size); }},
        numbers_key("PIDS", s.pids),
        numbers_key("CPUS", s.cpus),
        optional_text_key("CGROUP", s.cgroup),
        optional_text_key("GROUP", s.group),
        flag_key("INCLUDE_IDLE", s.include_idle),
    };
}

} // namespace

u64 settings::kernel_start() const
{
    return parse_number(kernel_range.substr(0, kernel_range.find(',')), 16).value_or(0);
}

std::string settings::separate_text() const
{
    strings words;
    for (const auto& [on, word] : {std::pair(separate_lib, "library"),
                                   {separate_kernel, "kernel"},
                                   {separate_thread, "thread"},
                                   {separate_cpu, "cpu"},
                                   {separate_cgroup, "cgroup"}})
        if (on)
            words.emplace_back(word);
    return words.empty() ? "none" : join(words, " ");
}

bool apply_setting(settings& s, std::string_view key, const std::string& value, std::string_view what)
{
    if (value.find_first_of("\r\n") != std::string::npos)
        fail_usage("{}: a setting cannot hold a line break", what);
    for (const setting_key& one : setting_keys(s)) {
        if (key == one.key) {
            one.read(value, what);
            return true;
        }
    }
    return false;
}

std::vector<std::pair<std::string, std::string>> list_settings(const settings& s)
{
    settings copy = s;
    std::vector<std::pair<std::string, std::string>> values;
    for (const setting_key& one : setting_keys(copy))
        values.emplace_back(one.key, one.write());
    return values;
}

void apply_separate(settings& s, const std::string& list)
{
    s.separate_lib = s.separate_kernel = s.separate_thread = s.separate_cpu = s.separate_cgroup = false;
    for (const std::string& word : split_list(lower(list))) {
        const bool all = word == "all";
        if (!all && word != "none" && word != "lib" && word != "library" && word != "kernel" &&
            word != "thread" && word != "cpu" && word != "cgroup")
            fail_usage("--separate: '{}' is not valid; give none, all, or some of lib, kernel, thread, cpu "
                       "and cgroup",
                       word);
        s.separate_kernel |= all || word == "kernel";
        s.separate_lib |= s.separate_kernel || word.starts_with("lib");
        s.separate_thread |= all || word == "thread";
        s.separate_cpu |= all || word == "cpu";
        s.separate_cgroup |= word == "cgroup";
    }
}

} // namespace op
