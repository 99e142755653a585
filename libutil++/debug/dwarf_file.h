#pragma once

#include "libutil++/debug/debug_data.h"
#include "libutil++/elf/debug_file.h"

#include <deque>

#include <elfutils/libdwfl.h>

namespace op {

/// A file's DWARF, opened for libdw together with the shared part that dwz moved out of it (see dwz_file.h).
class dwarf_file {
public:
    /// `folders` may hold the dwz file. If `module_section` is not empty, the file is a kernel module, which
    /// is relocatable, and addresses count from the start of that section.
    dwarf_file(named_file file, const strings& folders, const std::string& module_section);
    dwarf_file(const dwarf_file&) = delete;
    dwarf_file& operator=(const dwarf_file&) = delete;
    ~dwarf_file();

    /// Null if the file has no DWARF that can be read.
    Dwarf* get() const { return main_.dwarf; }
    const std::string& path() const { return path_; }
    bool is_relocatable() const { return module_session_ != nullptr; }
    /// What to add to a symbol's address to get DWARF's. It is 0 except in a module.
    u64 bias() const { return bias_; }
    /// A section's bytes, decompressed and relocated. `name` has no ".": "debug_line" also finds
    /// .zdebug_line.
    std::string_view section(std::string_view name) const;

    /// The path and build-id of the dwz file; empty if none is used.
    const std::pair<std::string, std::string>& shared_part() const { return shared_part_; }
    /// Set if the file links to a dwz file that was not found.
    const std::optional<missing_debug_file>& missing_shared_part() const { return missing_shared_part_; }

private:
    /// A libdw handle, and all that must live as long as it does.
    struct libdw_handle {
        unique_fd fd;
        std::optional<elf_file> elf;
        std::deque<std::string> decompressed_sections;
        Dwarf* dwarf = nullptr; ///< stays null if the file has no DWARF

        void open(unique_fd file);
    };
    void open_module(int fd, const std::string& section_name);
    void open_shared_part(const strings& folders);

    std::string path_;
    libdw_handle main_;
    libdw_handle shared_;
    std::pair<std::string, std::string> shared_part_;
    std::optional<missing_debug_file> missing_shared_part_;
    Dwfl* module_session_ = nullptr; ///< if set, it owns `main_.dwarf`
    u64 bias_ = 0;
};

} // namespace op
