#pragma once

#include "daemon/system/system_view.h"
#include "libutil++/proc/modules.h"
#include "libutil++/symbols/symbol.h"

#include <functional>
#include <optional>

/// The kernel's loader writes stubs into a module for calls that a branch cannot reach. Neither kallsyms nor
/// the .ko describes them.
namespace op {

inline constexpr const char* plt_stubs_name = "(PLT stubs)";

/// Gives the function that starts at the address, if one does.
using function_finder = std::function<std::optional<symbol>(runtime_address)>;

/// The names of the stubs in one section of a loaded module.
class module_stubs {
public:
    /// At first the whole section has one name, which says what it is.
    module_stubs(std::string_view section, u64 size);

    /// Names each stub `target@plt`, where /proc/kcore shows its code and the architecture's stubs are
    /// understood. The section must stay loaded at `start` meanwhile.
    void read_targets(const system_view& system, runtime_address start, const function_finder& starting_at);
    /// Differs between loads whose stubs differ; 0 if no target is known.
    u64 layout_hash() const;
    symbol at(file_offset offset) const;

private:
    symbol whole_section_;
    std::vector<symbol> stubs_; ///< all of one size, from the section's start to the last that has a target
};

} // namespace op
