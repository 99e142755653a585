#pragma once

#include "libutil++/debug/debug_data.h"
#include "libutil++/elf/debug_file.h"

#include <deque>

#include <elfutils/libdwfl.h>

namespace op {

/// A file's DWARF, opened for libdw together with the file that dwz moved its shared data to.
class dwarf_file {
public:
    /// With `module_section`, the file is relocatable and addresses count from that section.
    /// `folders` may hold the dwz file.
    dwarf_file(named_file file, const strings& folders, const std::string& module_section);
    dwarf_file(const dwarf_file&) = delete;
    dwarf_file& operator=(const dwarf_file&) = delete;
    ~dwarf_file();

    /// Null if the file has no DWARF that can be read.
    Dwarf* get() const { return main_.dwarf; }
    const std::string& path() const { return path_; }
    bool is_relocatable() const { return module_ != nullptr; }
    /// What DWARF's addresses are higher by than the symbols'.
    u64 bias() const { return bias_; }
    /// As libdw expanded and relocated it. `name` has no prefix: "debug_line".
    std::string_view section(std::string_view name) const;

    /// The path and build-id of the dwz file; empty if none is used.
    const std::pair<std::string, std::string>& shared_part() const { return shared_part_; }
    const std::optional<missing_debug_file>& missing_shared_part() const { return missing_shared_part_; }

private:
    struct open_dwarf {
        unique_fd fd;
        std::optional<elf_file> elf;
        std::deque<std::string> expanded;
        Dwarf* dwarf = nullptr;

        void begin();
    };
    void open_module(const std::string& section_name);
    void open_shared_part(const strings& folders);

    std::string path_;
    open_dwarf main_, shared_;
    std::pair<std::string, std::string> shared_part_;
    std::optional<missing_debug_file> missing_shared_part_;
    Dwfl* module_ = nullptr;
    u64 bias_ = 0;
};

} // namespace op
