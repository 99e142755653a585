#include "daemon/import/recorded_kernel.h"

#include "daemon/import/build_id_cache.h"
#include "daemon/import/recorded_files.h"
#include "daemon/run/collector.h"
#include "daemon/track/kernel_build_ids.h"
#include "libutil++/base/hash.h"
#include "libutil++/elf/build_id.h"
#include "libutil++/os/process.h"

namespace op {

recorded_kernel::recorded_kernel(const surveyed_recording& recording, kallsyms_files& files,
                                 const std::string& given_path)
    : recording_(recording), files_(files),
      given_path_(given_path.empty() ? recording.file.input().kallsyms_path : given_path)
{
    if (given_path_.empty())
        return;
    symbols_ = &files_.read(given_path_);
    source_ = source::given;
}

/// The mapping's name ends in the symbol, and its offset is the symbol's address. Old perf gives neither.
recorded_kernel::anchor_symbol recorded_kernel::anchor_of(const mapping_record& mapping)
{
    const std::string_view name = mapping.name.substr(perf_format::kernel_mapping_name.size());
    return {std::string(name.empty() ? "_text" : name),
            mapping.offset.value != 0 ? mapping.offset.value : mapping.start.value};
}

/// Judges by the best evidence that the recording has.
bool recorded_kernel::may_be_running_kernel(const std::string& build_id) const
{
    const system_view here;
    if (!build_id.empty())
        return is_same_build_id(build_id, kernel_build_id(here));
    const std::string& release = recording_.header().machine.kernel_release;
    if (!release.empty())
        return release == describe_machine(here).kernel_release;
    return recording_.file.input().written_at > boot_time();
}

void recorded_kernel::try_running_kernel(const std::string& build_id, const anchor_symbol& anchor)
{
    const std::string path = "/proc/kallsyms";
    if (!may_be_running_kernel(build_id) || !open_regular(path))
        return;
    const kernel_symbols& running = files_.read(path);
    const u64 listed_at = running.all().landmark(anchor.name);
    // Without a build-id, only the address can show that it is the same kernel.
    const bool is_same_kernel = !build_id.empty() || listed_at == anchor.address;
    if (listed_at == 0 || !is_same_kernel)
        return;
    symbols_ = &running;
    source_ = source::running;
}

void recorded_kernel::try_cache(const std::string& build_id, const anchor_symbol& anchor)
{
    const std::string path = cached_kallsyms_path(build_id);
    if (path.empty())
        return;
    try {
        const kernel_symbols& cached = files_.read(path);
        if (cached.all().landmark(anchor.name) == 0)
            return;
        symbols_ = &cached;
        source_ = source::cache;
    } catch (const error& cause) {
        warn(strf("perf's copy of kallsyms is passed over: {}", cause.what()));
    }
}

std::string recorded_kernel::why_nameless(const anchor_symbol& anchor) const
{
    if (anchor.address == 0)
        return "perf could not see kernel addresses; record as root";
    if (!symbols_)
        return "the recording holds no kernel names; import it with --kallsyms=FILE, a copy of its machine's "
               "/proc/kallsyms";
    if (symbols_->all().hidden)
        return strf("{} shows only zeros; copy /proc/kallsyms as root", given_path_);
    return strf("{} has no {}, so it is another kernel's; give the recording machine's", given_path_,
                anchor.name);
}

/// Kernel code without a build-id is told apart by the kernel's release and its own address.
image recorded_kernel::describe(image_kind kind, const std::string& name, const std::string& build_id,
                                u64 address) const
{
    image described{kind, name};
    described.content.build_id = build_id;
    if (build_id.empty()) // the top bit of an instance marks OProfile's images
        described.instance = hash_bytes(recording_.header().machine.kernel_release, address) >> 1;
    return described;
}

void recorded_kernel::add_kernel(const mapping_record& mapping, kernel_space& kernel)
{
    const anchor_symbol anchor = anchor_of(mapping);
    const bool is_located = anchor.address != 0;
    const std::string build_id =
        recorded_build_id(recording_.header(), mapping, perf_format::kernel_mapping_name);
    image described = describe(image_kind::kernel, kallsyms_image_name, build_id, anchor.address);
    described.section = anchor.name;
    if (is_located && !symbols_)
        try_running_kernel(build_id, anchor);
    if (is_located && !symbols_)
        try_cache(build_id, anchor);

    const u64 listed_at = is_located && symbols_ ? symbols_->all().landmark(anchor.name) : 0;
    is_same_boot_ = listed_at != 0 && listed_at == anchor.address;
    if (listed_at != 0) {
        kallsyms copy = symbols_->all(); // set_kernel() takes the table out of it
        const u64 kaslr_shift = anchor.address - listed_at;
        kernel.set_kernel(described, copy, kaslr_shift);
        return;
    }
    described.problem = why_nameless(anchor);
    if (source_ == source::given)
        warn(described.problem);
    if (is_located)
        kernel.set_bare_kernel(described, anchor.address);
}

/// Whether the kallsyms file shows this build of the module. A module can be rebuilt and loaded at the same
/// address, and perf caches kallsyms only once for each kernel.
bool recorded_kernel::symbols_hold_for(const image& module) const
{
    if (!is_same_boot_ || source_ == source::cache)
        return false;
    if (source_ == source::given || module.content.build_id.empty())
        return true;
    const std::optional<std::string> loaded = module_build_id(system_view(), module.name);
    return !loaded || is_same_build_id(module.content.build_id, *loaded);
}

void recorded_kernel::add_module(const mapping_record& mapping, const std::string& name, kernel_space& kernel)
{
    const u64 start = mapping.start.value;
    u64 end = mapping.end.value;
    const std::set<u64>& module_starts = recording_.survey.module_starts;
    if (const auto next_start = module_starts.upper_bound(start); next_start != module_starts.end())
        end = std::min(end, *next_start);
    const std::string build_id = recorded_build_id(recording_.header(), mapping, mapping.name);
    const image module = describe(image_kind::module, name, build_id, start);

    // Without KASLR, another boot differs from this one only in where its modules were loaded. end_of_code()
    // checks that.
    const std::optional<u64> code_end =
        symbols_hold_for(module) ? symbols_->end_of_code(name, start, end) : std::nullopt;
    kernel_namer names;
    if (code_end) {
        end = *code_end;
        const auto table = std::make_shared<kallsyms_table>(symbols_->all().tagged.at(name));
        names = names_between(table, start, end);
    }
    kernel.add_region(start, end, {std::make_shared<live_image>(module, std::move(names)), start});
}

void recorded_kernel::add_mapping(const mapping_record& mapping, kernel_space& kernel)
{
    // perf names a module by its file, or as "[name]" if it found none.
    const std::string_view name = mapping.name;
    if (name.starts_with(perf_format::kernel_mapping_name))
        add_kernel(mapping, kernel);
    else if (name.starts_with('[') && name.ends_with(']'))
        add_module(mapping, module_name_of(name.substr(1, name.size() - 2)), kernel);
    else if (is_module_file(name))
        add_module(mapping, module_name_of(name), kernel);
}

} // namespace op
