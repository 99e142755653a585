#pragma once

#include "daemon/system/program_file.h"
#include "daemon/unwind/architecture_rules.h"
#include "daemon/unwind/fde_index.h"
#include "libutil++/elf/elf_file.h"
#include "libutil++/symbols/go_table.h"

/// The parts of an unwind table that are read from files in one go. These functions can block or take long,
/// so they run in file calls. Each gives nothing if a file cannot be read now.
namespace op {

/// What an image's headers tell the unwinder. It takes a few KB at most.
struct image_layout {
    struct code_range {
        link_address start;
        u64 size = 0;
    };
    /// Null if the file is not ELF, or cannot be unwound. `segments` is then empty, so no offset has an
    /// address, and every rule is unknown.
    const architecture_rules* architecture = nullptr;
    load_segments segments;
    u8 address_size = 0;
    link_address entry_point;
    std::vector<code_range> plts;
    code_range own_index; ///< the segment that has the architecture's `index_segment_type`
    std::optional<linked_fde_index> eh_frame_index;
    bool has_eh_frame_section = false;
    std::optional<go_layout> go; ///< of a Go program's function table

    bool is_plt(link_address address) const;
    /// In bytes.
    u64 memory() const
    {
        return sizeof(load_segment) * segments.capacity() + sizeof(code_range) * plts.capacity();
    }
};

struct loaded_cfi {
    /// Null if there is none, or its memory was not granted.
    std::unique_ptr<const indexed_cfi_section> section;
    memory_loan::answer memory = memory_loan::answer::granted;
};

std::optional<image_layout> load_image_layout(const program_file& image);
std::optional<loaded_cfi> load_eh_frame(const program_file& image, const memory_loan::ledger& lent);
/// The image's own .debug_frame, or else that of its separate debug file, which is closed again.
std::optional<loaded_cfi> load_debug_frame(const program_file& image, const std::string& path,
                                           const memory_loan::ledger& lent);

} // namespace op
