#pragma once

#include <memory>
#include <string>

#include <bfd.h>
#include <unistd.h>

namespace op {

using bfd_handle = std::unique_ptr<bfd, decltype(&bfd_close)>;

/// Null if libbfd does not take the file for an object.
inline bfd_handle open_bfd(int fd)
{
    [[maybe_unused]] static const bool ready = [] {
        bfd_init();
        bfd_set_error_handler([](const char*, va_list) {}); // its messages would quote untrusted names
        return true;
    }();
    // Naming the target spares a search through some hundreds of them, and no other format's reader sees the
    // file.
    unsigned char ident[6] = {};
    if (pread(fd, ident, sizeof ident, 0) != sizeof ident)
        return {nullptr, bfd_close};
    const std::string target =
        std::string(ident[4] == 2 ? "elf64-" : "elf32-") + (ident[5] == 2 ? "big" : "little");
    bfd_handle file(bfd_fdopenr("image", target.c_str(), dup(fd)), bfd_close);
    if (file && !bfd_check_format(file.get(), bfd_object))
        file.reset();
    return file;
}

} // namespace op
