#include "daemon/import/kernel_symbols.h"

#include "libutil++/os/file.h"

#include <fcntl.h>

namespace op {

kernel_symbols::kernel_symbols(const std::string& path)
{
    const unique_fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file)
        fail("cannot read {}: {}; give a copy of the recording machine's /proc/kallsyms", path, errno_text());
    all_ = read_kallsyms(file.get(), path, [this](const kallsyms_line& line) { add_module_symbol(line); });
}

void kernel_symbols::add_module_symbol(const kallsyms_line& line)
{
    const bool is_absolute = line.type == 'a' || line.type == 'A';
    if (is_absolute)
        return;
    module_code& code = modules_[std::string(line.owner)];
    owners_[line.address] = &code;
    const bool is_function = line.type == 't' || line.type == 'T';
    if (is_function) {
        code.first_function = std::min(code.first_function, line.address);
        code.last_function = std::max(code.last_function, line.address);
    }
}

std::optional<u64> kernel_symbols::end_of_code(const std::string& module, u64 start, u64 end) const
{
    constexpr u64 page_size = 4096;
    const auto found = modules_.find(module);
    if (found == modules_.end())
        return std::nullopt;
    const module_code& code = found->second;
    const bool begins_in_first_page =
        code.first_function >= start && code.first_function - start < std::min(page_size, end - start);
    if (!begins_in_first_page)
        return std::nullopt;
    if (code.last_function >= end)
        return end;

    // kallsyms has no sizes. The last function ends at the next symbol, if that is the module's own data.
    const auto next_symbol = owners_.upper_bound(code.last_function);
    const bool has_next_symbol = next_symbol != owners_.end() && next_symbol->first <= end;
    if (has_next_symbol && next_symbol->second == &code)
        return next_symbol->first;
    // Otherwise it may reach into the next page. If it does not, that page holds no other code: it is the
    // guard page that follows each of the kernel's allocations.
    const u64 end_of_next_page = (code.last_function / page_size + 2) * page_size;
    return std::min(end_of_next_page, has_next_symbol ? next_symbol->first : end);
}

} // namespace op
