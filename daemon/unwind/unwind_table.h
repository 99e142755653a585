#pragma once

#include "daemon/system/program_file.h"
#include "daemon/unwind/architecture_rules.h"
#include "daemon/unwind/dwarf_rules.h"
#include "daemon/unwind/rule_cache.h"
#include "libutil++/base/hash.h"
#include "libutil++/os/file.h"

#include <tsl/robin_map.h>

namespace op {

/// The unwind rules of one image. Each is worked out when it is first needed, from .eh_frame, .debug_frame or
/// the code itself, and is then cached. Only the thread that drains the perf rings uses it.
class unwind_table {
public:
    /// `path` is used only to look for a separate debug file.
    unwind_table(shared_file file, std::string path);
    unwind_table(const unwind_table&) = delete;
    unwind_table& operator=(const unwind_table&) = delete;

    /// `offset` is that of the interrupted instruction, or else of the last byte of the frame's call.
    /// Null if `only_cached`, and the rule is not in the cache. The rule is valid until the next call.
    const unwind_rule* find(file_offset offset, bool interrupted, bool only_cached);
    /// Whether a call instruction has its last byte at this offset.
    bool is_call_site(file_offset offset);
    /// Empties the caches, unless they are too small to matter.
    void forget_rules();
    /// An estimate, in bytes.
    u64 memory() const;

private:
    /// These set `row` if the rule comes from CFI.
    std::optional<unwind_rule> derive(frame_position frame, row_extent& row);
    std::optional<unwind_rule> find_in_debug_frame(link_address address, row_extent& row);

    dwarf_rules load_debug_frame() const;
    bool holds_for_whole_row(const unwind_rule& rule, row_extent row) const;
    std::string read_code_bytes(link_address address, size_t size);
    bool is_plt(link_address address) const;

    shared_file file_;
    std::string path_;
    std::optional<elf_file> elf_;
    /// Null if the file is not ELF, or is for an architecture that cannot be unwound. `segments_` is then
    /// empty, so no offset has an address, and every rule is unknown.
    const architecture_rules* architecture_ = nullptr;
    load_segments segments_;
    bool has_overriding_rules_ = false;
    image_code code_;

    dwarf_rules eh_frame_;
    std::optional<dwarf_rules> debug_frame_; ///< loaded when .eh_frame first has no answer
    rule_cache rules_;
    tsl::robin_map<u64, bool, number_hash> call_sites_; ///< the answers of is_call_site()

    std::string window_; ///< the part of the file that was read last
    u64 window_start_ = 0;
};

} // namespace op
