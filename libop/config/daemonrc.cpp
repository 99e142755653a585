#include "libop/config/daemonrc.h"

#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"
#include "libutil++/os/folder.h"

#include <cstdlib>

#include <sys/file.h>
#include <unistd.h>

namespace op {
namespace {

constexpr std::string_view event_key = "CHOSEN_EVENTS_";

/// A value as a shell would take it: without its quotes, a comment, and the blanks before that.
std::string unquoted(std::string_view text, std::string_view what)
{
    const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
    std::string value;
    char open_quote = 0;
    size_t length = 0; // without trailing blanks outside quotes
    for (size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        const bool is_quoted = open_quote != 0;
        const bool starts_word = i == 0 || is_blank(text[i - 1]);
        if (!is_quoted && c == '#' && starts_word)
            break;
        if (!is_quoted && (c == '"' || c == '\'')) {
            open_quote = c;
        } else if (is_quoted && c == open_quote) {
            open_quote = 0;
        } else {
            value += c;
            if (is_quoted || !is_blank(c))
                length = value.size();
        }
    }
    if (open_quote != 0)
        fail("{}: a quote is not closed", what);
    return value.substr(0, length);
}

/// Removes "KEY=" or "export KEY=" from a line, and returns the key in upper case.
std::string take_key(std::string_view& line, const std::string& where)
{
    if (line.starts_with("export ") || line.starts_with("export\t"))
        take_word(line);
    const bool has_value = line.find('=') != std::string_view::npos;
    std::string key(trim(take_until(line, '=')));
    for (char& c : key)
        c = static_cast<char>(std::toupper(static_cast<u8>(c)));
    const bool is_name =
        !key.empty() && key.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos;
    if (!has_value || !is_name)
        fail("{} is not KEY=value in plain text; mend or delete it", where);
    return key;
}

std::string quoted_for_daemonrc(const std::string& value)
{
    if (value.find_first_of(" \t#'\"") == std::string::npos)
        return value;
    std::string result = "'";
    for (const char c : value)
        result += c == '\'' ? std::string("'\"'\"'") : std::string(1, c);
    return result + "'";
}

} // namespace

settings parse_daemonrc(std::string_view text, std::string_view name)
{
    settings result;
    std::map<u64, std::string> events;
    u64 event_count = most_events; // OProfile leaves the lines of earlier events in the file
    text = without_byte_order_mark(text);
    for (int number = 1; !text.empty(); ++number) {
        std::string_view line = trim(take_line(text));
        if (line.empty() || line[0] == '#')
            continue;
        const std::string where = strf("{}: line {}", name, number);
        const std::string key = take_key(line, where);
        const std::string what = strf("{}: {}", where, key);
        const std::string value = unquoted(trim(line), what);
        try {
            if (key == "NR_CHOSEN")
                event_count = value.empty() ? 0 : parse_in_range(what, value, 0, most_events);
            else if (key.starts_with(event_key))
                events[parse_in_range(what, key.substr(event_key.size()), 0, most_events - 1)] = value;
            else if (!apply_setting(result, key, value, what))
                result.other_keys[key] = value;
        } catch (const error& e) {
            throw error(e.what()); // with exit status 1: the file is at fault, not the command line
        }
    }
    for (const auto& [index, spec] : events)
        if (index < event_count && !spec.empty())
            result.events.push_back(spec);
    result.separate_lib |= result.separate_kernel;
    return result;
}

std::string format_daemonrc(const settings& s)
{
    auto values = list_settings(s);
    for (size_t i = 0; i < s.events.size(); ++i)
        values.emplace_back(strf("{}{}", event_key, i), s.events[i]);
    values.emplace_back("NR_CHOSEN", std::to_string(s.events.size()));
    values.insert(values.end(), s.other_keys.begin(), s.other_keys.end());
    std::string text;
    for (const auto& [key, value] : values)
        text += strf("{}={}\n", key, quoted_for_daemonrc(value));
    return text;
}

stored_settings::stored_settings()
{
    const char* home = std::getenv("HOME");
    folder_ = strf("{}/.oprofile", home && *home ? home : "/root");
}

bool stored_settings::can_be_written() const
{
    std::string nearest = folder_;
    while (!nearest.empty() && !path_exists(nearest))
        nearest = folder_of(nearest);
    return access((nearest + "/").c_str(), W_OK) == 0;
}

unique_fd stored_settings::lock() const
{
    try {
        // Whoever can open the file can hold the lock, so it is private.
        unique_fd file = folder::create(folder_, {.file_mode = 0600}).update_file("daemonrc.lock");
        TEMP_FAILURE_RETRY(flock(file.get(), LOCK_EX));
        return file;
    } catch (const error&) { // storing them says what is wrong
        return {};
    }
}

std::optional<settings> stored_settings::load(const char* name) const
{
    const std::string path = strf("{}/{}", folder_, name);
    const unique_fd file = open_regular(path);
    if (!file && errno != ENOENT && errno != ENOTDIR)
        fail_errno("cannot read", path);
    return file ? std::optional(parse_daemonrc(read_all(file.get(), path, 1 << 20), path)) : std::nullopt;
}

settings stored_settings::active() const
{
    return load("daemonrc").value_or(settings());
}

settings stored_settings::latest() const
{
    auto waiting = load("daemonrc_new");
    return waiting ? std::move(*waiting) : active();
}

void stored_settings::store_active(const settings& s) const
{
    const folder place = folder::create(folder_);
    place.replace_file("daemonrc", format_daemonrc(s));
    place.remove("daemonrc_new");
}

void stored_settings::store_waiting(const settings& s) const
{
    folder::create(folder_).replace_file("daemonrc_new", format_daemonrc(s));
}

} // namespace op
