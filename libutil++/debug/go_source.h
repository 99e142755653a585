#pragma once

#include "libutil++/debug/debug_data.h"
#include "libutil++/elf/elf_file.h"
#include "libutil++/symbols/go_table.h"

namespace op {

/// The functions, lines and inlined calls that a Go program's own table gives. Not thread-safe.
class go_source {
public:
    /// Null if the file has no such table.
    static std::unique_ptr<go_source> open(const elf_file& elf);
    go_source(elf_file elf, const go_layout& layout);
    go_source(const go_source&) = delete;
    go_source& operator=(const go_source&) = delete;

    /// Null outside Go's functions; the result lives as long as this object.
    const symbol* function_at(link_address address);
    /// As op_bfd::source_at() gives them.
    std::vector<source_frame> frames_at(link_address address, bool with_inlines);

private:
    source_frame frame_at(const go_function& function, link_address address);

    const elf_file elf_;
    const go_layout layout_;
    const go_table::reader read_;
    const go_table table_{layout_, read_};
    std::map<link_address, symbol> functions_;     ///< by start
    std::map<std::string, source_record> records_; ///< by path
};

} // namespace op
