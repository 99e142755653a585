#include "daemon/track/module_symbol_reader.h"

#include <unistd.h>

namespace op {
namespace {

/// Gives a descriptor at the start of one of the kernel's last lines.
unique_fd open_near_modules(const std::string& path, u64 kernel_bytes)
{
    // The kernel looks one line ahead. Once it has seen the end of the modules' lines, it remembers that for
    // the descriptor, and modules that are loaded later are cut off there.
    constexpr u64 several_lines = 4096;
    unique_fd file = open_regular(path);
    if (kernel_bytes <= several_lines)
        return file;
    lseek(file.get(), static_cast<off_t>(kernel_bytes - several_lines), SEEK_SET);
    char byte = 0;
    while (byte != '\n' && read(file.get(), &byte, 1) == 1) {
    }
    return file;
}

} // namespace

module_symbol_reader::module_symbol_reader(std::string path, u64 kernel_bytes)
    : path_(std::move(path)), kernel_bytes_(kernel_bytes)
{
    wind_another();
}

void module_symbol_reader::wind_another()
{
    wound_.push_back(std::async(std::launch::async, open_near_modules, path_, kernel_bytes_));
}

kallsyms module_symbol_reader::read(const std::string& wanted)
{
    const unique_fd file = wound_.front().get();
    wound_.pop_front();
    while (wound_.size() < 2) // modules tend to come in groups
        wind_another();
    kallsyms tail = read_kallsyms(file.get(), "/proc/kallsyms");
    const bool began_before_modules = tail.kernel_bytes != 0;
    if (began_before_modules && tail.tagged.contains(wanted))
        return tail;
    // Old kernels list BPF programs without a tag, so the kernel's own lines may have seemed too many.
    return read_kallsyms(open_regular(path_).get(), "/proc/kallsyms");
}

} // namespace op
