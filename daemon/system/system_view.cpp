#include "daemon/system/system_view.h"

#include "daemon/system/file_call.h"

namespace op {

std::string system_view::task_text(i32 task, std::string_view entry) const
{
    const auto read = [path = task_path(task, entry)] { return read_file(path).value_or(""); };
    // The kernel takes the lock of the address space for "maps", and the one held during an exec for "stat".
    const bool can_block = entry == "maps" || entry == "stat";
    return can_block ? try_file_call(task_as_device(task), read).value_or("") : read();
}

std::string system_view::task_link(i32 task, std::string_view entry) const
{
    const auto read = [path = task_path(task, entry)] { return link_target(path); };
    return try_file_call(task_as_device(task), read).value_or("");
}

std::string system_view::read_task_bytes(i32 task, std::string_view entry, u64 offset, size_t size) const
{
    const auto read = [=, path = task_path(task, entry)] {
        return read_at(open_regular(path).get(), offset, size);
    };
    return try_file_call(task_as_device(task), read).value_or("");
}

std::string system_view::command_line(i32 task, size_t size) const
{
    return read_task_bytes(task, "cmdline", 0, size);
}

std::string system_view::memory(i32 task, runtime_address start, size_t size) const
{
    std::string bytes = read_task_bytes(task, "mem", start.value, size);
    return bytes.size() == size ? bytes : std::string();
}

} // namespace op
