#pragma once

#include "daemon/system/system_view.h"
#include "libutil++/symbols/symbol.h"

/// The kernel's loader writes stubs into a module for calls that a branch cannot reach. Neither kallsyms nor
/// the .ko describes them.
namespace op {

inline constexpr const char* plt_stubs_name = "(PLT stubs)";

bool is_stub_section(std::string_view section);

/// The function that starts at the address, if one does.
using function_finder = std::function<std::optional<symbol>(runtime_address)>;

/// The stubs of one section of a loaded module.
class module_stubs {
public:
    /// All of them get one name, which says what they are.
    module_stubs(std::string_view section, u64 size);

    /// Names each stub `target@plt`, where /proc/kcore shows its code. The section must be loaded meanwhile.
    void read_targets(const system_view& system, runtime_address start, const function_finder& starting_at);
    /// Differs between loads whose stubs differ; 0 if no target is known.
    u64 layout_hash() const;
    symbol at(file_offset offset) const;

private:
    symbol all_;
    std::vector<symbol> each_;
};

} // namespace op
