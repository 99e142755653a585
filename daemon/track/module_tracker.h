#pragma once

#include "daemon/track/kernel_region.h"
#include "daemon/track/module_sections.h"
#include "daemon/track/module_stubs.h"
#include "daemon/track/module_symbol_reader.h"
#include "libutil++/symbols/kallsyms_names.h"

namespace op {

/// Follows the running kernel's modules as they come and go, and makes an image of each section of code that
/// is sampled. The kernel sends no record for a module, so /proc/modules is read again when the count of
/// uevents moves, or when a sample falls outside all known code. Only the thread that drains the perf rings
/// uses it.
class module_tracker {
public:
    /// Lists the modules. Construct it before /proc/kallsyms is read, and call adopt_symbols() afterwards.
    explicit module_tracker(system_view system);
    /// Reads that file, and meanwhile prepares for the symbols of later modules. It returns when both are
    /// done, so that neither shows in the profile.
    kallsyms read_all_kallsyms(int fd);
    /// Takes the modules' symbols out of `all`, unless modules came or went while it was read.
    /// `kernel_symbols` name the targets of the modules' stubs.
    void adopt_symbols(kallsyms& all, std::shared_ptr<const kallsyms_table> kernel_symbols);

    /// Call before each pass over the perf rings.
    void begin_pass();
    /// So that the next begin_pass() has the names of all modules that were sampled.
    void wait_for_symbols();
    /// No image if the address is in no module. The image lives at least until the next begin_pass().
    code_place locate(runtime_address address);
    /// Where a loaded module's function starts; see kallsyms_names::start_of().
    std::optional<runtime_address> address_of(std::string_view function, u64 size,
                                              std::string_view module_name);

private:
    using table_pointer = std::shared_ptr<const kallsyms_table>;
    /// One load of a module.
    struct loaded_module {
        module_entry entry;
        std::string build_id;
        std::vector<section_start> sections;
        bool is_present = true; ///< at the last refresh
        /// Null until they are read. Its images share the pointer, since that may be after they were made.
        std::shared_ptr<table_pointer> symbols = std::make_shared<table_pointer>();
        int readings_left = 0;                       ///< tries at its symbols, once it has been sampled
        std::map<std::string, image_pointer> images; ///< by section name
        bool was_asked_for_address = false;
        std::optional<kallsyms_names> names; ///< made when it is first needed
    };
    using module_pointer = std::shared_ptr<loaded_module>;

    struct module_code {
        module_pointer module;
        code_section section;
    };

    struct symbol_reading {
        file_call<module_symbols> call;
        module_pointer wanted;
        std::vector<module_pointer> modules; ///< those that were loaded when it began
    };

    // Where modules lie: module_tracker.cpp.
    std::string read_uevent_count();
    std::vector<module_entry> list_modules() const;
    module_pointer find_or_describe(const module_entry& entry);
    void refresh();

    // What their code is called: module_tracker_names.cpp.
    static void take_symbols(kallsyms& all, const std::vector<module_entry>& listed,
                             const std::vector<module_pointer>& modules);
    void finish_reading();
    void load_wanted_symbols();
    void ask_for_symbols(loaded_module& module);
    std::optional<symbol> function_starting_at(runtime_address address) const;
    module_stubs stubs_of(const module_code& code) const;
    image_pointer make_image(const module_code& code);
    const live_image& image_of(const module_code& code);

    system_view system_;
    bool kernel_has_modules_ = false;
    unique_fd uevent_file_;

    // The state at the last refresh.
    std::string uevent_count_; ///< empty if the kernel does not show it
    std::vector<module_entry> listed_;
    std::vector<module_pointer> modules_;
    range_map<module_code> code_;
    /// The state before that, until the pass ends: its samples may be older than the change.
    range_map<module_code> earlier_code_;
    bool refreshed_in_pass_ = false;

    std::optional<module_symbol_reader> symbol_reader_;
    std::optional<symbol_reading> reading_; ///< one that took longer than a pass could wait
    table_pointer kernel_symbols_;
    image_pointer changing_module_; ///< for an address that the two states give to different code
};

} // namespace op
