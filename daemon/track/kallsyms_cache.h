#pragma once

#include "daemon/system/system_view.h"
#include "libutil++/symbols/kallsyms.h"

namespace op {

/// What an earlier run has read in /proc/kallsyms, if the file must still be the same.
///
/// The key holds the first address that the file shows to this user now. So an entry serves no other boot
/// with another layout, and nobody from whom the kernel hides its addresses.
class kallsyms_cache {
public:
    /// Construct it before the file is read. `bpf_ids` are from list_bpf_programs_and_links(); without them,
    /// nothing is loaded or stored.
    kallsyms_cache(const system_view& system, const std::optional<std::vector<u32>>& bpf_ids);

    std::optional<kallsyms> load() const;
    /// Does nothing if a module has come or gone since the construction.
    void store(const kallsyms& all) const;

private:
    system_view system_;
    std::optional<std::string> key_; ///< nothing if some of the kernel's code cannot be identified
    // What is loaded changes often. So these are parts of the entry and not of its key, and an entry that is
    // out of date is replaced.
    std::string modules_, bpf_programs_;
};

} // namespace op
