#include "daemon/import/recorded_kernel.h"

#include "daemon/import/build_id_cache.h"
#include "daemon/import/recorded_files.h"
#include "daemon/run/collector.h"
#include "daemon/track/kernel_build_ids.h"
#include "libutil++/base/hash.h"
#include "libutil++/elf/build_id.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

constexpr std::string_view kernel_mapping_name = "[kernel.kallsyms]";

} // namespace

recorded_kernel::recorded_kernel(const perf_file& file, const recording_survey& survey,
                                 const kernel_symbols* given, std::string given_path)
    : file_(file), survey_(survey), symbols_(given), path_(std::move(given_path))
{
    if (!symbols_ && !file.input().kallsyms_path.empty()) {
        path_ = file.input().kallsyms_path;
        symbols_ = &found_.emplace(path_);
    }
    source_ = symbols_ ? source::given : source::none;
}

void recorded_kernel::find_symbols(const std::string& build_id, const std::string& anchor, u64 address)
{
    const system_view here;
    const std::string& release = file_.header().machine.kernel_release;
    const bool may_be_running = !build_id.empty() ? is_same_build_id(build_id, kernel_build_id(here))
                                : release.empty() ? file_.input().written_at > boot_time()
                                                  : release == describe_machine(here).kernel_release;
    if (may_be_running && open_regular("/proc/kallsyms")) {
        const u64 listed = found_.emplace("/proc/kallsyms").all.landmark(anchor);
        if (listed != 0 && (!build_id.empty() || listed == address))
            source_ = source::running;
    }
    if (const std::string cached = cached_kallsyms_path(build_id);
        source_ == source::none && !cached.empty()) {
        try {
            if (found_.emplace(cached).all.landmark(anchor) != 0)
                source_ = source::cache;
        } catch (const error& e) {
            warn(strf("perf's copy of kallsyms is passed over: {}", e.what()));
        }
    }
    symbols_ = source_ != source::none && found_ ? &*found_ : nullptr;
}

std::string recorded_kernel::why_nameless(const std::string& anchor, u64 address) const
{
    if (address == 0)
        return "perf could not see kernel addresses; record as root";
    if (!symbols_)
        return "the recording holds no kernel names; import it with --kallsyms=FILE, a copy of its machine's "
               "/proc/kallsyms";
    if (symbols_->all.hidden)
        return strf("{} shows only zeros; copy /proc/kallsyms as root", path_);
    return strf("{} has no {}, so it is another kernel's; give the recording machine's", path_, anchor);
}

void recorded_kernel::add_kernel(const mapping_record& m, kernel_space& kernel)
{
    // The name ends in a symbol, and the offset is that symbol's address.
    const std::string anchor(
        m.name.size() > kernel_mapping_name.size() ? m.name.substr(kernel_mapping_name.size()) : "_text");
    const u64 address = m.offset.value != 0 ? m.offset.value : m.start.value;
    const std::string build_id = recorded_build_id(file_.header(), m, kernel_mapping_name);
    image described{image_kind::kernel, kallsyms_image_name, anchor, {build_id}};
    if (build_id.empty())
        described.instance = hash_bytes(file_.header().machine.kernel_release, address) >> 1;
    if (source_ == source::none && address != 0)
        find_symbols(build_id, anchor, address);
    const u64 listed = symbols_ && address != 0 ? symbols_->all.landmark(anchor) : 0;
    is_same_boot_ = listed != 0 && listed == address;
    if (listed != 0) {
        kallsyms taken = symbols_->all;
        return kernel.set_kernel(described, taken, address - listed);
    }
    described.problem = why_nameless(anchor, address);
    if (source_ == source::given)
        warn(described.problem);
    if (address != 0)
        kernel.set_bare_kernel(described, address);
}

/// A module can be rebuilt and loaded at the same address, and perf caches kallsyms only once for each
/// kernel.
bool recorded_kernel::symbols_hold_for(const image& module) const
{
    if (!is_same_boot_ || source_ == source::cache)
        return false;
    if (source_ == source::given || module.content.build_id.empty())
        return true;
    const std::optional<std::string> loaded = module_build_id(system_view(), module.name);
    return !loaded || is_same_build_id(module.content.build_id, *loaded);
}

void recorded_kernel::add_module(const mapping_record& m, const std::string& name, kernel_space& kernel)
{
    const u64 start = m.start.value;
    const auto next_module = survey_.module_starts.upper_bound(start);
    u64 end = next_module != survey_.module_starts.end() ? std::min(m.end.value, *next_module) : m.end.value;
    auto module = std::make_shared<live_image>(
        image{image_kind::module, name, "", {recorded_build_id(file_.header(), m, m.name)}});
    if (module->described.content.build_id.empty())
        module->described.instance = hash_bytes(file_.header().machine.kernel_release, start) >> 1;
    // Without KASLR another boot looks like this one, but for where its modules were loaded.
    const auto code_end =
        symbols_hold_for(module->described) ? symbols_->end_of_code(name, start, end) : std::nullopt;
    if (code_end && symbols_->all.tagged.contains(name)) {
        end = *code_end;
        module->name_at =
            names_between(std::make_shared<kallsyms_table>(symbols_->all.tagged.at(name)), start, end);
    }
    kernel.add_region(start, end, {module, start});
}

void recorded_kernel::add_mapping(const mapping_record& m, kernel_space& kernel)
{
    if (m.name.starts_with(kernel_mapping_name))
        add_kernel(m, kernel);
    else if (m.name.starts_with('[') && m.name.ends_with(']'))
        add_module(m, module_name_of(m.name.substr(1, m.name.size() - 2)), kernel);
    else if (is_module_file(m.name))
        add_module(m, module_name_of(m.name), kernel);
}

} // namespace op
