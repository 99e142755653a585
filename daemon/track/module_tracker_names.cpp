// How a module_tracker names code.
#include "daemon/track/module_tracker.h"
#include "libutil++/base/error.h"
#include "libutil++/base/hash.h"
#include "libutil++/os/process.h"

#include <algorithm>
#include <tuple>

namespace op {

kallsyms module_tracker::read_all_kallsyms(int fd)
{
    if (!kernel_has_modules_)
        return read_kallsyms(fd, "/proc/kallsyms");
    kallsyms_follower follower(system_.path("/proc/kallsyms"));
    kallsyms all = read_kallsyms(fd, "/proc/kallsyms", {}, &follower.kernel_bytes);
    symbol_reader_.emplace(system_, all.kernel_bytes, follower.finish());
    return all;
}

void module_tracker::adopt_symbols(kallsyms& all, std::shared_ptr<const kallsyms_table> kernel_symbols)
{
    kernel_symbols_ = std::move(kernel_symbols);
    if (!kernel_has_modules_)
        return;
    if (!symbol_reader_)
        symbol_reader_.emplace(system_, all.kernel_bytes);
    if (list_modules() == listed_)
        take_symbols(all, listed_, modules_);
}

/// `listed` must have held all the while that `all` was read.
void module_tracker::take_symbols(kallsyms& all, const std::vector<module_entry>& listed,
                                  const std::vector<module_pointer>& modules)
{
    for (const module_pointer& module : modules) {
        const bool was_listed = std::ranges::any_of(listed, [&](const module_entry& entry) {
            return entry.name == module->entry.name && entry.base == module->entry.base;
        });
        // One that has gone may have been replaced by another build before the reading.
        if (*module->symbols || !was_listed || !module->is_present)
            continue;
        if (const auto tagged = all.tagged.find(module->entry.name); tagged != all.tagged.end())
            *module->symbols = std::make_shared<kallsyms_table>(std::move(tagged->second));
    }
}

/// A reading gives symbols to all modules that lack them, and not only to the one that it was started for.
void module_tracker::finish_reading()
{
    symbol_reading done = std::move(*reading_);
    reading_.reset();
    try {
        module_symbols found = done.call.take();
        if (!found.is_consistent)
            return;
        take_symbols(found.all, found.listed, done.modules);
    } catch (const error& problem) {
        warn(problem.what());
    }
    done.wanted->readings_left = 0;
}

/// Reads until each sampled module has symbols or has used up its tries, or a reading takes too long.
void module_tracker::load_wanted_symbols()
{
    const auto wants_symbols = [](const module_pointer& module) {
        return !*module->symbols && module->readings_left > 0;
    };
    while (!reading_ || reading_->call.wait()) {
        if (reading_)
            finish_reading();
        const auto next = std::ranges::find_if(modules_, wants_symbols);
        if (next == modules_.end() || !symbol_reader_)
            return;
        --(*next)->readings_left;
        reading_ = {symbol_reader_->start_reading((*next)->entry.name), *next, modules_};
    }
}

void module_tracker::ask_for_symbols(loaded_module& module)
{
    constexpr int most_readings = 4; // for when modules keep changing
    if (*module.symbols || !module.is_present)
        return;
    module.readings_left = most_readings;
    load_wanted_symbols();
}

std::optional<runtime_address> module_tracker::address_of(std::string_view function, u64 size,
                                                          std::string_view module_name)
{
    const auto found = std::ranges::find_if(
        modules_, [&](const module_pointer& module) { return module->entry.name == module_name; });
    if (found == modules_.end())
        return std::nullopt;
    loaded_module& module = **found;
    if (!std::exchange(module.was_asked_for_address, true))
        ask_for_symbols(module);
    if (!*module.symbols)
        return std::nullopt;
    if (!module.names)
        module.names.emplace(*module.symbols);
    const std::optional<u64> start = module.names->start_of(function, size);
    return start ? std::optional(runtime_address(*start)) : std::nullopt;
}

void module_tracker::wait_for_symbols()
{
    const file_patience for_a_slow_board(60 * second);
    if (reading_)
        load_wanted_symbols();
}

std::optional<symbol> module_tracker::function_starting_at(runtime_address address) const
{
    const auto* in_module = code_.find(address.value);
    const kallsyms_table* table = in_module ? in_module->value.module->symbols->get() : kernel_symbols_.get();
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
    loaded_module& module = *code.module;
    const code_section& section = code.section;
    ask_for_symbols(module);

    image described{image_kind::module, module.entry.name, section.name, {module.build_id}};
    kernel_namer names;
    if (is_stub_section(section.name)) {
        module_stubs stubs = stubs_of(code);
        // Which calls need a stub depends on where the module was loaded, so two loads' offsets may differ.
        described.instance = stubs.layout_hash();
        names = [stubs = std::move(stubs)](file_offset offset) { return stubs.at(offset); };
    } else if (*module.symbols) {
        names = names_between(*module.symbols, section.start, section.end);
    } else {
        // Names are saved when an interval ends, so they may still come in time.
        names = [symbols = module.symbols, section](file_offset offset) {
            return *symbols ? names_between(*symbols, section.start, section.end)(offset) : std::nullopt;
        };
        described.problem = "its symbols could not be read in time, as when it is unloaded at once or other "
                            "modules keep changing";
    }
    // kallsyms lists init code only while its module is loading. The cause is shown only for unnamed samples.
    const bool is_init_code = is_init_section(section.name) && !is_stub_section(section.name);
    const file_offset last_byte(section.end - section.start - 1);
    if (is_init_code && !names(last_byte))
        described.problem = "the kernel freed the module's init code before its names were read; add the "
                            "folder of its .ko with --image-path";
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
