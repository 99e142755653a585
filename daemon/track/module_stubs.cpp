#include "daemon/track/module_stubs.h"

#include "libutil++/arch/architecture.h"
#include "libutil++/base/hash.h"
#include "libutil++/elf/elf_file.h"

namespace op {
namespace {

constexpr std::string_view ftrace_section = ".text.ftrace_trampoline";

struct stub_code {
    module_stub_format format;
    std::string bytes;
};

/// Nothing unless the kernel lets us read its memory, and its stubs can be decoded.
std::optional<stub_code> read_stub_code(const system_view& system, runtime_address start, u64 size)
{
    constexpr u64 most_stubs = 20'000;
    const unique_fd file = open_regular(system.path("/proc/kcore"));
    const std::optional<elf_file> core = file ? elf_file::read(file.get()) : std::nullopt;
    if (!core)
        return std::nullopt;
    const module_stub_format format = architecture_of_elf_machine(core->header().e_machine).module_stubs;
    if (!format.target_of)
        return std::nullopt;
    const std::optional<file_offset> offset = to_file_offset(core->segments(), link_address(start.value));
    if (!offset)
        return std::nullopt;
    const auto wanted = static_cast<size_t>(std::min(size, most_stubs * format.size));
    return stub_code{format, read_at(file.get(), offset->value, wanted)};
}

void name_stub_after(const symbol& target, symbol& stub)
{
    stub.name = target.name + "@plt";
    for (const std::string& alias : target.aliases)
        stub.aliases.push_back(alias + "@plt");
}

} // namespace

module_stubs::module_stubs(std::string_view section, u64 size)
    : whole_section_{link_address(0), size,
                     section.ends_with(ftrace_section) ? "(ftrace trampoline)" : plt_stubs_name}
{
}

void module_stubs::read_targets(const system_view& system, runtime_address start,
                                const function_finder& starting_at)
{
    const std::optional<stub_code> code = read_stub_code(system, start, whole_section_.size);
    if (!code)
        return;
    const std::string_view bytes = code->bytes;
    const auto stub_size = static_cast<size_t>(code->format.size);
    size_t count_to_last_named = 0;
    for (size_t offset = 0; offset + stub_size <= bytes.size(); offset += stub_size) {
        stubs_.push_back({link_address(offset), stub_size, whole_section_.name});
        const auto target = code->format.target_of(bytes.substr(offset, stub_size), start + offset);
        const std::optional<symbol> function = target ? starting_at(*target) : std::nullopt;
        if (!function)
            continue;
        name_stub_after(*function, stubs_.back());
        count_to_last_named = stubs_.size();
    }
    stubs_.resize(count_to_last_named);
}

/// Sessions store this hash, so its form must stay.
u64 module_stubs::layout_hash() const
{
    u64 hash = 0;
    for (const symbol& stub : stubs_)
        hash = hash_bytes(stub.name, hash) >> 1;
    return hash;
}

symbol module_stubs::at(file_offset offset) const
{
    if (stubs_.empty())
        return whole_section_;
    const u64 stub_size = stubs_.front().size;
    const u64 end_of_stubs = stubs_.size() * stub_size;
    if (offset.value < end_of_stubs)
        return stubs_[static_cast<size_t>(offset.value / stub_size)];
    return {link_address(end_of_stubs), whole_section_.size - end_of_stubs, whole_section_.name};
}

} // namespace op
