#include "daemon/track/kallsyms_cache.h"

#include "daemon/track/kernel_build_ids.h"
#include "daemon/track/module_sections.h"
#include "libutil++/os/cache.h"
#include "libutil++/proc/modules.h"

namespace op {
namespace {

/// The first line of code with an address, which per-CPU variables may precede. Empty if addresses are
/// hidden.
std::string first_code_line(const std::string& path)
{
    constexpr size_t piece = 4096, longest_head = 256 << 10;
    const unique_fd file = open_regular(path);
    std::string head;
    for (size_t parsed = 0; file && head.size() < longest_head;) {
        const std::string more = read_at(file.get(), head.size(), piece);
        if (more.empty())
            break;
        head += more;
        for (size_t end = 0; (end = head.find('\n', parsed)) != std::string::npos; parsed = end + 1) {
            std::string text = head.substr(parsed, end - parsed);
            const std::optional<kallsyms_line> line = parse_kallsyms_line(text);
            if (line && (line->type == 'T' || line->type == 't'))
                return line->address != 0 ? text : std::string();
        }
    }
    return {};
}

std::optional<std::string> key_of_kernel(const system_view& system)
{
    const std::string build_id = kernel_build_id(system);
    const std::string first_line = first_code_line(system.path("/proc/kallsyms"));
    const std::string boot_id = system.text("/proc/sys/kernel/random/boot_id");
    if (build_id.empty() || first_line.empty() || boot_id.empty())
        return std::nullopt;
    return strf("kallsyms {} {} {}", to_hex(build_id), boot_id, first_line);
}

/// Nothing if a module cannot be identified.
std::optional<std::string> describe_modules(const system_view& system)
{
    byte_writer out;
    for (const module_entry& module : parse_modules(system.text("/proc/modules"))) {
        const std::string build_id = module_build_id(system, module.name).value_or("");
        if (build_id.empty() || module.loading)
            return std::nullopt;
        // A module's sections may each lie elsewhere at its next load.
        out.string(module.name).string(build_id).varint(module.base.value);
        for (const section_start& section : read_section_starts(system, module))
            out.varint(section.address);
    }
    return std::move(out.data);
}

} // namespace

kallsyms_cache::kallsyms_cache(const system_view& system, const std::optional<std::vector<u32>>& bpf_ids)
    : system_(system)
{
    if (!bpf_ids || !is_cache_on())
        return;
    const std::optional<std::string> modules = describe_modules(system);
    if (!modules)
        return;
    key_ = key_of_kernel(system);
    modules_ = *modules;
    bpf_programs_ = system.text("/proc/sys/net/core/bpf_jit_kallsyms");
    for (const u32 id : *bpf_ids)
        bpf_programs_ += strf(" {}", id);
}

std::optional<kallsyms> kallsyms_cache::load() const
{
    const std::optional<std::string> stored = key_ ? load_cached(*key_) : std::nullopt;
    if (!stored)
        return std::nullopt;
    byte_reader in(*stored);
    if (in.string() != modules_ || in.string() != bpf_programs_)
        return std::nullopt;
    kallsyms all{.kernel = kallsyms_table::load(in), .hidden = false, .kernel_bytes = in.varint()};
    for (size_t left = in.count(); left != 0; --left) {
        const std::string name = in.string();
        all.landmarks[name] = in.varint();
    }
    while (!in.done()) {
        const std::string tag = in.string();
        all.tagged[tag] = kallsyms_table::load(in);
    }
    return all;
}

void kallsyms_cache::store(const kallsyms& all) const
{
    if (!key_ || all.hidden || describe_modules(system_) != modules_)
        return;
    byte_writer out;
    all.kernel.save(out.string(modules_).string(bpf_programs_));
    out.varint(all.kernel_bytes).varint(all.landmarks.size());
    for (const auto& [name, address] : all.landmarks)
        out.string(name).varint(address);
    for (const auto& [tag, symbols] : all.tagged)
        symbols.save(out.string(tag));
    store_cached(*key_, out.data);
}

} // namespace op
