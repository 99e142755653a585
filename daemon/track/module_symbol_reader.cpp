#include "daemon/track/module_symbol_reader.h"

#include "libutil++/os/process.h"

#include <algorithm>

#include <unistd.h>

namespace op {
namespace {

/// A descriptor must stop so far short of the modules. The kernel looks one line ahead, and once it has seen
/// the end of the modules' lines it remembers that for the descriptor: modules that are loaded later would be
/// cut off.
constexpr size_t several_lines = 4096;

/// Reads byte by byte, so that the descriptor ends up exactly at the start of the next line.
void skip_rest_of_kallsyms_line(int fd)
{
    char byte = 0;
    while (read(fd, &byte, 1) == 1)
        if (byte == '\n')
            return;
}

/// Gives a descriptor at the start of one of the kernel's last lines.
unique_fd open_near_modules(const std::string& path, u64 kernel_bytes)
{
    unique_fd file = open_regular(path);
    if (kernel_bytes > several_lines) {
        lseek(file.get(), static_cast<off_t>(kernel_bytes - several_lines), SEEK_SET);
        skip_rest_of_kallsyms_line(file.get());
    }
    return file;
}

kallsyms read_tail_or_all(int near_modules, const std::string& path, const std::string& module_name)
{
    kallsyms tail = read_kallsyms(near_modules, "/proc/kallsyms");
    const bool began_before_modules = tail.kernel_bytes != 0;
    if (began_before_modules && tail.tagged.contains(module_name))
        return tail;
    // The length of the kernel's lines can be too large, since old kernels list BPF programs without a tag.
    return read_kallsyms(open_regular(path).get(), "/proc/kallsyms");
}

module_symbols read_module_symbols(const system_view& system, int near_modules,
                                   const std::string& module_name)
{
    module_symbols found{.listed = parse_modules(system.text("/proc/modules"))};
    const bool is_unloaded = std::ranges::count(found.listed, module_name, &module_entry::name) == 0;
    if (is_unloaded)
        return found;
    found.all = read_tail_or_all(near_modules, system.path("/proc/kallsyms"), module_name);
    found.is_consistent = parse_modules(system.text("/proc/modules")) == found.listed;
    return found;
}

} // namespace

kallsyms_follower::kallsyms_follower(const std::string& path)
    : result_(std::async(std::launch::async, &kallsyms_follower::follow, this, path))
{
}

unique_fd kallsyms_follower::follow(const std::string& path) const
{
    unique_fd file = open_regular(path);
    std::string piece(several_lines, '\0');
    size_t position = 0;
    while (true) {
        const bool is_final = is_complete_;
        const size_t goal = std::max<size_t>(kernel_bytes, several_lines) - several_lines;
        if (position < goal) {
            const ssize_t got = read(file.get(), piece.data(), std::min(piece.size(), goal - position));
            if (got <= 0)
                return {};
            position += static_cast<size_t>(got);
        } else if (is_final) {
            break;
        } else {
            sleep_for(2 * millisecond);
        }
    }
    if (position != 0)
        skip_rest_of_kallsyms_line(file.get());
    return file;
}

unique_fd kallsyms_follower::finish()
{
    is_complete_ = true;
    return result_.get();
}

module_symbol_reader::module_symbol_reader(system_view system, u64 kernel_bytes, unique_fd prepared)
    : system_(std::move(system)), kernel_bytes_(kernel_bytes)
{
    if (!prepared) // now, so that it does not show in the profile
        prepared = open_near_modules(system_.path("/proc/kallsyms"), kernel_bytes_);
    std::promise<unique_fd> ready;
    ready.set_value(std::move(prepared));
    prepared_.push_back(ready.get_future().share());
}

void module_symbol_reader::prepare_another_descriptor()
{
    prepared_.push_back(
        std::async(std::launch::async, open_near_modules, system_.path("/proc/kallsyms"), kernel_bytes_)
            .share());
}

file_call<module_symbols> module_symbol_reader::start_reading(const std::string& module_name)
{
    constexpr file_device the_kernel = task_as_device(0);
    std::shared_future<unique_fd> next = std::move(prepared_.front());
    prepared_.pop_front();
    constexpr size_t kept_ready = 2; // modules tend to be loaded in groups
    while (prepared_.size() < kept_ready)
        prepare_another_descriptor();
    return start_file_call(the_kernel, [system = system_, next = std::move(next), module_name] {
        return read_module_symbols(system, next.get().get(), module_name);
    });
}

} // namespace op
