#pragma once

#include "libutil++/base/text.h"

/// Labels say where a sample came from: its thread, its container, the firmware that ran. Their values come
/// from profiled programs, so they may hold any byte but NUL, and must be escaped wherever they are shown.
namespace op {

/// The keys of the built-in labels. doc/labels.md says when each is recorded.
namespace label_key {
inline constexpr std::string_view thread = "thread", process = "process", executable = "executable",
                                  command = "command", user = "user", cgroup = "cgroup",
                                  container = "container", host = "host", cpu = "cpu", tgid = "tgid",
                                  tid = "tid", idle = "idle", state = "state", waker = "waker";
}

/// The values of the label `state`, which only recordings of waiting time have.
namespace wait_state {
inline constexpr std::string_view running = "running", sleeping = "sleeping",
                                  uninterruptible = "uninterruptible", runnable = "runnable";
}

/// The value of the label `idle`. Samples of a CPU that has work lack that label.
inline constexpr std::string_view idle_label_value = "yes";

/// Stands for values that an interval had no room to keep apart; see context_limiter.
inline constexpr std::string_view folded_label_value = "[other]";

constexpr size_t longest_label_key = 64;
/// Enough for any path. A longer value is cut.
constexpr size_t longest_label_value = 4096;
// Limits on --label.
constexpr size_t most_given_labels = 16;
constexpr size_t longest_given_label_value = 256;

/// Points into a label_set, until that changes.
struct label {
    std::string_view key, value;
};

/// Labels with distinct keys. An empty value is the same as no label.
class label_set {
public:
    /// Empty if there is no such label.
    std::string_view operator[](std::string_view key) const;
    bool has(std::string_view key) const { return !(*this)[key].empty(); }
    /// For a label such as `cpu`; -1 if there is none.
    i32 number(std::string_view key) const;
    /// In the order of their keys.
    std::vector<label> list() const;
    bool empty() const { return text_.empty(); }

    /// Adds, replaces or, with an empty value, removes a label. A key or value ends at a NUL or at its limit.
    label_set& set(std::string_view key, std::string_view value);
    /// A negative number removes the label.
    label_set& set_number(std::string_view key, i32 number);

    auto operator<=>(const label_set&) const = default;

private:
    /// "key\0value\0" for each label, in order. One string makes a set small, and quick to copy and compare.
    std::string text_;
};

/// Whether all of a recording's samples have one value for this key: it is `host`, or comes from --label.
bool is_device_label(std::string_view key);

/// A key as the user typed it, trimmed and in lower case. Throws a usage error, which starts with `what`, if
/// it cannot be a key.
std::string parse_label_key(std::string_view what, std::string_view text);

/// Adds or replaces the KEY=VALUE of a --label. Throws a usage error, which starts with `what`, if it is
/// malformed, past a limit, or has the key of a label that the collector records itself.
void add_given_label(label_set& labels, std::string_view what, std::string_view assignment);

/// Whether a value goes on as in "1,b=2", so that the user may have meant it as two labels.
bool looks_like_label_list(std::string_view value);

} // namespace op
