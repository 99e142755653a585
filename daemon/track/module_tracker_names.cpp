// How a module_tracker names code.
//
// A reading of /proc/kallsyms is believed only if /proc/modules is the same before and after it. The kernel
// finds each line by counting through the modules, so lines are skipped when a module goes or frees its init
// code, and a function whose line is missing would get its neighbour's name.
#include "daemon/track/module_tracker.h"
#include "libutil++/base/error.h"
#include "libutil++/base/hash.h"

#include <algorithm>
#include <tuple>

namespace op {

void module_tracker::adopt_symbols(kallsyms& all, std::shared_ptr<const kallsyms_table> kernel_symbols)
{
    kernel_symbols_ = std::move(kernel_symbols);
    if (!kernel_has_modules_)
        return;
    symbol_reader_.emplace(system_.path("/proc/kallsyms"), all.kernel_bytes);
    if (list_modules() == listed_)
        take_symbols(all, listed_);
}

/// `listed` must have held all the while that `all` was read.
void module_tracker::take_symbols(kallsyms& all, const std::vector<module_entry>& listed)
{
    for (const module_pointer& module : modules_) {
        const bool was_listed = std::ranges::any_of(listed, [&](const module_entry& entry) {
            return entry.name == module->entry.name && entry.base == module->entry.base;
        });
        if (module->symbols || !was_listed)
            continue;
        if (const auto tagged = all.tagged.find(module->entry.name); tagged != all.tagged.end())
            module->symbols = std::make_shared<kallsyms_table>(std::move(tagged->second));
    }
}

/// Also gives symbols to all other modules that lack them. It gives up if modules keep changing.
void module_tracker::load_symbols(const std::string& module_name)
{
    constexpr int most_attempts = 4;
    if (!symbol_reader_)
        return;
    try {
        for (int attempt = 0; attempt < most_attempts; ++attempt) {
            symbol_reader_->wait(); // first, so that the two lists are read only a moment apart
            const std::vector<module_entry> listed = list_modules();
            const bool is_unloaded = std::ranges::count(listed, module_name, &module_entry::name) == 0;
            if (is_unloaded)
                return;
            kallsyms all = symbol_reader_->read(module_name);
            if (list_modules() == listed) {
                take_symbols(all, listed);
                return;
            }
        }
    } catch (const error& problem) {
        warn(problem.what());
    }
}

std::optional<symbol> module_tracker::function_starting_at(runtime_address address) const
{
    const auto* in_module = code_.find(address.value);
    const kallsyms_table* table = in_module ? in_module->value.module->symbols.get() : kernel_symbols_.get();
    return table ? table->find(address.value, address.value, address.value + 1) : std::nullopt;
}

module_stubs module_tracker::stubs_of(const module_code& code) const
{
    const code_section& section = code.section;
    module_stubs without_targets(section.name, section.end - section.start);
    module_stubs with_targets = without_targets;
    with_targets.read_targets(system_, runtime_address(section.start),
                              [&](runtime_address target) { return function_starting_at(target); });

    // If modules have changed since the last refresh, that memory or a target may have been another module's.
    const auto state_of = [](const module_entry& entry) {
        return std::tie(entry.name, entry.base, entry.loading);
    };
    if (code.module->is_present && std::ranges::equal(list_modules(), listed_, {}, state_of, state_of))
        return with_targets;
    return without_targets;
}

image_pointer module_tracker::make_image(const module_code& code)
{
    const loaded_module& module = *code.module;
    const code_section& section = code.section;
    if (!module.symbols && module.is_present)
        load_symbols(module.entry.name);

    image described{image_kind::module, module.entry.name, section.name, {module.build_id}};
    kernel_namer names;
    if (is_stub_section(section.name)) {
        module_stubs stubs = stubs_of(code);
        // Which calls need a stub depends on where the module was loaded, so two loads' offsets may differ.
        described.instance = stubs.layout_hash();
        names = [stubs = std::move(stubs)](file_offset offset) { return stubs.at(offset); };
    } else if (module.symbols) {
        names = names_between(module.symbols, section.start, section.end);
    } else {
        described.problem =
            "it was unloaded, or other modules kept changing, before its symbols could be read";
    }
    // Without a build-id, only a load at the same place in the same boot is taken for the same code.
    if (module.build_id.empty())
        described.instance = hash_bytes(system_.text("/proc/sys/kernel/random/boot_id"),
                                        module.entry.base.value + module.entry.size);

    return std::make_shared<live_image>(std::move(described), std::move(names));
}

const live_image& module_tracker::image_of(const module_code& code)
{
    image_pointer& known = code.module->images[code.section.name];
    if (!known)
        known = make_image(code);
    return *known;
}

} // namespace op
