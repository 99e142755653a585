#pragma once

#include <memory>

#include <bfd.h>

namespace op {

using bfd_handle = std::unique_ptr<bfd, decltype(&bfd_close)>;

/// Opens an ELF file for libbfd, through a duplicate of the descriptor. Null if libbfd does not take it for
/// an object file.
bfd_handle open_bfd(int fd);

} // namespace op
