#include "daemon/import/kernel_symbols.h"

#include "libutil++/os/file.h"

#include <fcntl.h>

namespace op {

kernel_symbols::kernel_symbols(const std::string& path)
{
    constexpr size_t largest_kallsyms = 512 << 20;
    const unique_fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file)
        fail("cannot read {}: {}; give a copy of the recording machine's /proc/kallsyms", path, errno_text());
    const std::string text = read_all(file.get(), path, largest_kallsyms);
    all = read_kallsyms(temporary_file(text).get(), path);
    if (all.tagged.empty())
        return;
    for (std::string_view rest = text; !rest.empty();) {
        const auto line = parse_kallsyms_line(take_line(rest));
        if (!line || line->owner.empty() || line->type == 'a' || line->type == 'A')
            continue;
        code_range& code = code_[std::string(line->owner)];
        owners_[line->address] = &code;
        if (line->type == 't' || line->type == 'T') {
            code.first = std::min(code.first, line->address);
            code.last = std::max(code.last, line->address);
        }
    }
}

std::optional<u64> kernel_symbols::end_of_code(const std::string& module, u64 start, u64 end) const
{
    constexpr u64 page = 4096;
    const auto found = code_.find(module);
    if (found == code_.end() || found->second.first - start >= std::min(page, end - start))
        return std::nullopt;
    const code_range& code = found->second;
    if (code.last >= end)
        return end;
    const auto next = owners_.upper_bound(code.last);
    if (next != owners_.end() && next->first <= end && next->second == &code)
        return next->first;
    // The last function has no known size. It may reach into the next page; where it does not, that page is
    // the guard that follows each of the kernel's allocations.
    const u64 guess = (code.last / page + 2) * page;
    return std::min({end, guess, next != owners_.end() ? next->first : end});
}

} // namespace op
