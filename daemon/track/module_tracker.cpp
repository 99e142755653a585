#include "daemon/track/module_tracker.h"

#include "daemon/track/kernel_build_ids.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"

namespace op {

module_tracker::module_tracker(system_view system)
    : system_(std::move(system)), supported_(path_exists(system_.path("/proc/modules"))),
      contested_(unknown_image("(changing module)",
                               "one module replaced another at these addresses at that very moment"))
{
    if (supported_)
        refresh();
}

std::vector<module_entry> module_tracker::list_modules() const
{
    return parse_modules(system_.text("/proc/modules"));
}

std::shared_ptr<module_tracker::loaded_module> module_tracker::describe(const module_entry& entry,
                                                                        std::string build_id) const
{
    auto module = std::make_shared<loaded_module>(loaded_module{entry, std::move(build_id)});
    const std::string place = strf("/sys/module/{}/sections/", entry.name);
    for (const std::string& name : list_folder(system_.path(place)))
        if (const u64 address = parse_number(system_.text(place + name), 16).value_or(0); address != 0)
            module->sections.emplace_back(address, name);
    if (module->sections.empty()) // they are for root alone
        module->sections.emplace_back(entry.base.value, "");
    std::sort(module->sections.begin(), module->sections.end());
    return module;
}

void module_tracker::refresh()
{
    refreshed_ = true;
    uevent_count_ = system_.text("/sys/kernel/uevent_seqnum");
    std::vector<std::shared_ptr<loaded_module>> current;
    std::vector<module_section> sections;
    listed_ = list_modules();
    for (const module_entry& entry : listed_) {
        if (entry.base.value == 0)
            continue;
        const std::optional<std::string> build_id = module_build_id(system_, entry.name);
        const std::string id = build_id.value_or("");
        const auto known = std::find_if(modules_.begin(), modules_.end(), [&](auto& m) {
            // While a module unloads, its files under /sys go first.
            return m->entry.name == entry.name && m->entry.base == entry.base &&
                   (m->build_id == id || !build_id);
        });
        const auto& module = current.emplace_back(known != modules_.end() ? *known : describe(entry, id));
        if (known != modules_.end() && module->entry.loading) { // its files under /sys appear one by one
            module->sections = describe(entry, id)->sections;
            module->entry.loading = entry.loading;
        }
        for (size_t i = 0; i < module->sections.size(); ++i) {
            const auto& [start, name] = module->sections[i];
            const u64 next = i + 1 < module->sections.size() ? module->sections[i + 1].first : UINT64_MAX;
            const bool is_core = start - entry.base.value < entry.size && !name.starts_with(".init");
            const u64 end = std::min(next, (is_core ? entry.base.value : start) + entry.size);
            // sysfs goes on listing init sections after they are freed, and ARM's unwind tables for them.
            const bool is_code =
                name.empty() || ((name.find("text") != std::string::npos || name.ends_with(".plt")) &&
                                 !name.starts_with(".ARM."));
            if (is_code && (entry.loading || !name.starts_with(".init")))
                sections.push_back({module, name, start, end});
        }
    }
    for (const auto& module : modules_)
        module->present = std::find(current.begin(), current.end(), module) != current.end();
    modules_ = std::move(current);
    before_ = std::exchange(now_, {});
    // An end may be only a guess, so a section that starts inside another wins.
    std::sort(sections.begin(), sections.end(), [](auto& a, auto& b) { return a.start < b.start; });
    for (const module_section& section : sections) {
        now_.erase(section.start, UINT64_MAX);
        now_.assign(section.start, section.end, section);
    }
}

void module_tracker::begin_pass()
{
    refreshed_ = false;
    before_.clear();
    if (supported_ && system_.text("/sys/kernel/uevent_seqnum") != uevent_count_)
        refresh();
}

code_place module_tracker::locate(runtime_address address)
{
    if (supported_ && !refreshed_ && (uevent_count_.empty() || !now_.find(address.value)))
        refresh();
    const auto* now = now_.find(address.value);
    const auto* before = before_.find(address.value);
    if (now && before && (now->value.module != before->value.module || now->value.name != before->value.name))
        return {contested_.get(), {}};
    if (!now && !before)
        return {};
    const module_section& section = (now ? now : before)->value;
    return {&image_of(section), file_offset(address.value - section.start)};
}

} // namespace op
