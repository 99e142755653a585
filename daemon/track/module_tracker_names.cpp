// How a module tracker names code.
#include "daemon/track/module_tracker.h"
#include "libutil++/base/error.h"
#include "libutil++/base/hash.h"

namespace op {

std::function<std::optional<symbol>(file_offset)> names_between(std::shared_ptr<const kallsyms_table> table,
                                                                u64 base, u64 end)
{
    return [table = std::move(table), base, end](file_offset offset) {
        auto found = table->find(base + offset.value, base, end);
        if (found)
            found->start.value -= base;
        return found;
    };
}

void module_tracker::adopt(kallsyms& all)
{
    if (!supported_)
        return;
    reader_.emplace(system_.path("/proc/kallsyms"), all.kernel_bytes);
    if (list_modules() == listed_)
        take_symbols(all, listed_);
}

/// `listed` must have held all the while that `all` was read. The kernel finds each line by counting through
/// the modules, so lines are skipped when one goes or frees its init code, and a function whose line is
/// missing would get its neighbour's name.
void module_tracker::take_symbols(kallsyms& all, const std::vector<module_entry>& listed)
{
    for (const auto& module : modules_) {
        const bool is_still_there = std::ranges::any_of(listed, [&](const module_entry& entry) {
            return entry.name == module->entry.name && entry.base == module->entry.base;
        });
        const auto found = all.tagged.find(module->entry.name);
        if (!module->symbols && is_still_there && found != all.tagged.end())
            module->symbols = std::make_shared<kallsyms_table>(std::move(found->second));
    }
}

void module_tracker::load_symbols(const loaded_module& wanted)
{
    constexpr int most_tries = 4;
    try {
        for (int tries = 0; reader_ && tries < most_tries; ++tries) {
            reader_->wait();
            const std::vector<module_entry> listed = list_modules();
            if (std::ranges::count(listed, wanted.entry.name, &module_entry::name) == 0)
                return;
            kallsyms all = reader_->read(wanted.entry.name);
            if (list_modules() == listed)
                return take_symbols(all, listed);
        }
    } catch (const error& e) {
        warn(e.what());
    }
}

std::optional<symbol> module_tracker::function_starting_at(runtime_address address) const
{
    const auto* section = now_.find(address.value);
    const kallsyms_table* table = section ? section->value.module->symbols.get() : kernel_.get();
    return table ? table->find(address.value, address.value, address.value + 1) : std::nullopt;
}

module_stubs module_tracker::stubs_of(const module_section& section) const
{
    module_stubs unnamed(section.name, section.end - section.start);
    module_stubs named = unnamed;
    named.read_targets(system_, runtime_address(section.start),
                       [&](runtime_address target) { return function_starting_at(target); });
    // Otherwise the memory, or a target, may have been another module's.
    const auto place = [](const module_entry& m) { return std::tie(m.name, m.base, m.loading); };
    const bool is_unchanged =
        section.module->present && std::ranges::equal(list_modules(), listed_, {}, place, place);
    return is_unchanged ? std::move(named) : std::move(unnamed);
}

live_image& module_tracker::image_of(const module_section& section)
{
    loaded_module& module = *section.module;
    image_pointer& known = module.images[section.name];
    if (known)
        return *known;
    if (!module.symbols && module.present)
        load_symbols(module);
    known = std::make_shared<live_image>(
        image{image_kind::module, module.entry.name, section.name, {module.build_id}});
    image& described = known->described;
    if (is_stub_section(section.name)) {
        module_stubs stubs = stubs_of(section);
        // Which calls need a stub depends on where the module was loaded, so offsets may not be added up.
        described.instance = stubs.layout_hash();
        known->name_at = [stubs = std::move(stubs)](file_offset offset) { return stubs.at(offset); };
    } else if (module.symbols) {
        known->name_at = names_between(module.symbols, section.start, section.end);
    } else {
        described.problem =
            "it was unloaded, or other modules kept changing, before its symbols could be read";
    }
    if (module.build_id.empty())
        described.instance = hash_bytes(system_.text("/proc/sys/kernel/random/boot_id"),
                                        module.entry.base.value + module.entry.size);
    return *known;
}

} // namespace op
