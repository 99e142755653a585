#pragma once

#include "libutil++/symbols/kallsyms_table.h"

#include <atomic>
#include <functional>
#include <map>

namespace op {

/// Nothing if the line is malformed.
std::optional<kallsyms_line> parse_kallsyms_line(std::string_view line);

/// A whole kallsyms text: 32- or 64-bit, in any order.
struct kallsyms {
    kallsyms_table kernel;
    std::map<std::string, kallsyms_table, std::less<>> tagged; ///< by module name, "bpf", ...
    /// _text, _stext, _etext, _sinittext, _einittext and the bounds of the idle text, where present.
    std::map<std::string, u64, std::less<>> landmarks;
    bool hidden = true;   ///< every address is zero, as under kptr_restrict
    u64 kernel_bytes = 0; ///< length of the text before the first tagged line

    /// 0 if it is not among `landmarks`.
    u64 landmark(std::string_view name) const;
};

/// Throws on a malformed line, giving its number. The tables keep no symbol types, so a caller that needs
/// them can have `on_tagged_line` called for each line that goes into `tagged`. Another thread may watch
/// `kernel_bytes` grow in `progress`.
kallsyms read_kallsyms(int fd, std::string_view name,
                       const std::function<void(const kallsyms_line&)>& on_tagged_line = {},
                       std::atomic<size_t>* progress = nullptr);

} // namespace op
