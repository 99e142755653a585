#include "daemon/track/module_tracker.h"

#include "daemon/track/kernel_build_ids.h"

#include <algorithm>
#include <utility>

namespace op {

module_tracker::module_tracker(system_view system)
    : system_(std::move(system)), kernel_has_modules_(path_exists(system_.path("/proc/modules"))),
      changing_module_(unknown_image("(changing module)",
                                     "one module replaced another at these addresses at that very moment"))
{
    if (kernel_has_modules_)
        refresh();
}

/// It is read in every pass, so its file stays open.
std::string module_tracker::read_uevent_count()
{
    constexpr size_t longest_count = 24;
    if (!uevent_file_)
        uevent_file_ = open_regular(system_.path("/sys/kernel/uevent_seqnum"));
    char text[longest_count];
    const ssize_t size = uevent_file_ ? pread(uevent_file_.get(), text, sizeof text, 0) : 0;
    return size > 0 ? std::string(text, static_cast<size_t>(size)) : std::string();
}

std::vector<module_entry> module_tracker::list_modules() const
{
    return parse_modules(system_.text("/proc/modules"));
}

module_tracker::module_pointer module_tracker::find_or_describe(const module_entry& entry)
{
    const std::optional<std::string> build_id = module_build_id(system_, entry.name);
    const auto known = std::ranges::find_if(modules_, [&](const module_pointer& module) {
        // A module that is being unloaded has no build-id, since its files in sysfs go first.
        const bool may_be_same_build = !build_id || module->build_id == *build_id;
        return module->entry.name == entry.name && module->entry.base == entry.base && may_be_same_build;
    });
    if (known == modules_.end())
        return std::make_shared<loaded_module>(
            loaded_module{entry, build_id.value_or(""), read_section_starts(system_, entry)});

    loaded_module& module = **known;
    if (module.entry.loading) { // its files in sysfs appear one by one, so some may have been missing
        module.sections = read_section_starts(system_, entry);
        module.entry.loading = entry.loading;
    }
    return *known;
}

void module_tracker::refresh()
{
    refreshed_in_pass_ = true;
    uevent_count_ = read_uevent_count();
    listed_ = list_modules();

    std::vector<module_pointer> present;
    std::vector<module_code> all_code;
    for (const module_entry& entry : listed_) {
        const bool is_address_hidden = entry.base.value == 0;
        if (is_address_hidden)
            continue;
        const module_pointer module = find_or_describe(entry);
        present.push_back(module);
        for (code_section& section : find_code_sections(entry, module->sections))
            all_code.push_back({module, std::move(section)});
    }
    for (const module_pointer& module : modules_)
        module->is_present = std::ranges::find(present, module) != present.end();
    modules_ = std::move(present);

    earlier_code_ = std::exchange(code_, {});
    // A section's end may be only a guess, so the start of the next one cuts it off.
    std::ranges::sort(all_code, {}, [](const module_code& code) { return code.section.start; });
    for (const module_code& code : all_code) {
        code_.erase(code.section.start, UINT64_MAX);
        code_.assign(code.section.start, code.section.end, code);
    }
}

void module_tracker::begin_pass()
{
    refreshed_in_pass_ = false;
    earlier_code_.clear();
    if (kernel_has_modules_ && read_uevent_count() != uevent_count_)
        refresh();
    if (reading_ && reading_->call.is_done())
        load_wanted_symbols();
}

code_place module_tracker::locate(runtime_address address)
{
    if (kernel_has_modules_ && !refreshed_in_pass_) {
        const bool changes_go_unnoticed = uevent_count_.empty();
        if (changes_go_unnoticed || !code_.find(address.value))
            refresh();
    }
    const auto* current = code_.find(address.value);
    const auto* earlier = earlier_code_.find(address.value);
    if (!current && !earlier)
        return {};
    const module_code& code = current ? current->value : earlier->value;
    const bool was_other_code =
        earlier && (earlier->value.module != code.module || earlier->value.section.name != code.section.name);
    if (was_other_code)
        return {changing_module_.get(), {}};
    return {&image_of(code), file_offset(address.value - code.section.start)};
}

} // namespace op
