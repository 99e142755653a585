#pragma once

#include "daemon/unwind/arm_exidx.h"
#include "daemon/unwind/dwarf_rules.h"
#include "daemon/unwind/rule_cache.h"
#include "libutil++/base/hash.h"
#include "libutil++/os/file.h"

#include <tsl/robin_map.h>

namespace op {

/// The rules of one image, from whatever it has, cached by address.
class unwind_table {
public:
    /// `path` leads to a separate debug file.
    unwind_table(std::shared_ptr<const unique_fd> file, std::string path);

    /// Null if `only_cached`, and it is not. The rule is valid until the next call.
    const unwind_rule* find(file_offset offset, bool interrupted, bool only_cached);
    /// `offset` lies in the last byte of the supposed call.
    bool is_call_site(file_offset offset);
    void forget_rules();
    /// An estimate, in bytes.
    u64 memory() const;

private:
    unwind_rule derive(link_address address, bool interrupted, row_extent& row);
    std::optional<unwind_rule> find_in_debug_frame(link_address address, row_extent& row);
    std::string read(link_address address, size_t size);
    bool is_plt(link_address address) const;
    /// On ARM a call may have a rule of its own. Elsewhere it shares its row's.
    bool keeps_calls_apart() const { return cpu_ == cpu_type::arm || cpu_ == cpu_type::arm64; }
    size_t cached() const { return rules_.size() + call_sites_.size(); }

    std::shared_ptr<const unique_fd> file_;
    std::string path_;
    std::optional<elf_file> elf_;
    load_segments segments_;
    cpu_type cpu_ = cpu_type::x86_64;
    code_reader code_;
    dwarf_rules eh_frame_;
    std::optional<dwarf_rules> debug_frame_;
    exidx_table exidx_;
    rule_cache rules_;
    tsl::robin_map<u64, bool, number_hash> call_sites_;
    std::string window_;
    u64 window_start_ = 0;
};

} // namespace op
