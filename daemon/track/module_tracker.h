#pragma once

#include "daemon/track/live_image.h"
#include "daemon/track/module_stubs.h"
#include "daemon/track/module_symbol_reader.h"
#include "libutil++/base/range_map.h"
#include "libutil++/proc/modules.h"

namespace op {

/// A stretch of kernel addresses whose offsets count from `base`.
struct kernel_region {
    image_pointer image;
    u64 base = 0;
};

/// Names offsets from `base` by the symbols in [base, end).
std::function<std::optional<symbol>(file_offset)> names_between(std::shared_ptr<const kallsyms_table> table,
                                                                u64 base, u64 end);

/// Follows modules as they come and go. The kernel sends no record of that, so /proc/modules is read again
/// when the count of uevents moves, or when a sample falls outside all known code.
class module_tracker {
public:
    /// Call before reading kallsyms, and adopt() afterwards.
    explicit module_tracker(system_view system);
    /// Takes the symbols of the modules that were loaded all along.
    void adopt(kallsyms& all);
    /// Gives the kernel's own symbols, to which the modules' stubs lead.
    void name_stubs_by(std::shared_ptr<const kallsyms_table> kernel) { kernel_ = std::move(kernel); }

    void begin_pass();
    /// No image if the address is in no module. The image lives at least until the next begin_pass().
    code_place locate(runtime_address address);

private:
    struct loaded_module {
        module_entry entry;
        std::string build_id;
        bool present = true;
        std::vector<std::pair<u64, std::string>> sections; ///< by address
        std::shared_ptr<const kallsyms_table> symbols;
        std::map<std::string, image_pointer> images; ///< by section
    };
    struct module_section {
        std::shared_ptr<loaded_module> module;
        std::string name;
        u64 start, end;
    };
    void refresh();
    std::shared_ptr<loaded_module> describe(const module_entry& entry, std::string build_id) const;
    std::vector<module_entry> list_modules() const;
    void take_symbols(kallsyms& all, const std::vector<module_entry>& listed);
    void load_symbols(const loaded_module& wanted);
    std::optional<symbol> function_starting_at(runtime_address address) const;
    module_stubs stubs_of(const module_section& section) const;
    live_image& image_of(const module_section& section);

    system_view system_;
    std::vector<std::shared_ptr<loaded_module>> modules_;
    range_map<module_section> now_, before_; ///< `before_` matters during the pass that saw a change
    bool refreshed_ = false;
    bool supported_ = false;
    std::string uevent_count_;
    std::vector<module_entry> listed_; ///< by the last refresh
    std::optional<module_symbol_reader> reader_;
    std::shared_ptr<const kallsyms_table> kernel_;
    image_pointer contested_;
};

} // namespace op
