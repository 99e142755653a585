#include "daemon/track/module_symbol_reader.h"

#include <unistd.h>

namespace op {
namespace {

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
    // It must stop short of the modules. The kernel looks one line ahead, and once it has seen the end of the
    // modules' lines it remembers that for the descriptor: modules that are loaded later would be cut off.
    constexpr u64 several_lines = 4096;
    unique_fd file = open_regular(path);
    if (kernel_bytes > several_lines) {
        lseek(file.get(), static_cast<off_t>(kernel_bytes - several_lines), SEEK_SET);
        skip_rest_of_kallsyms_line(file.get());
    }
    return file;
}

} // namespace

module_symbol_reader::module_symbol_reader(std::string path, u64 kernel_bytes)
    : path_(std::move(path)), kernel_bytes_(kernel_bytes)
{
    prepare_another_descriptor();
}

void module_symbol_reader::prepare_another_descriptor()
{
    prepared_.push_back(std::async(std::launch::async, open_near_modules, path_, kernel_bytes_));
}

kallsyms module_symbol_reader::read(const std::string& module_name)
{
    const unique_fd file = prepared_.front().get();
    prepared_.pop_front();
    constexpr size_t kept_ready = 2; // modules tend to be loaded in groups
    while (prepared_.size() < kept_ready)
        prepare_another_descriptor();

    kallsyms tail = read_kallsyms(file.get(), "/proc/kallsyms");
    const bool began_before_modules = tail.kernel_bytes != 0;
    if (began_before_modules && tail.tagged.contains(module_name))
        return tail;
    // `kernel_bytes_` can be too large, since old kernels list BPF programs without a tag.
    return read_kallsyms(open_regular(path_).get(), "/proc/kallsyms");
}

} // namespace op
