#include "daemon/track/module_stubs.h"

#include "libutil++/base/bytes.h"
#include "libutil++/base/hash.h"
#include "libutil++/elf/elf_file.h"

namespace op {
namespace {

constexpr std::string_view ftrace_section = ".text.ftrace_trampoline";
constexpr u64 arm64_stub_size = 12;

/// Empty unless the kernel is AArch64's and lets us read its memory.
std::string read_arm64_kernel(const system_view& system, runtime_address start, u64 size)
{
    const unique_fd file = open_regular(system.path("/proc/kcore"));
    const auto core = file ? elf_file::read(file.get()) : std::nullopt;
    if (!core || core->header().e_machine != EM_AARCH64)
        return {};
    const auto offset = to_file_offset(core->segments(), link_address(start.value));
    return offset ? read_at(file.get(), offset->value, static_cast<size_t>(size)) : "";
}

/// Decodes "adrp x16, page; add x16, x16, #offset; br x16".
std::optional<runtime_address> target_of_arm64_stub(byte_reader code, runtime_address stub)
{
    const u32 adrp = code.get<u32>();
    const u32 add = code.get<u32>();
    const u32 branch = code.get<u32>();
    if ((adrp & 0x9f00001f) != 0x90000010 || (add & 0xffc003ff) != 0x91000210 || branch != 0xd61f0200)
        return std::nullopt;
    const u32 page_bits = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    const i64 pages = static_cast<i32>(page_bits << 11) >> 11;
    const u64 page = (stub.value & ~u64{0xfff}) + static_cast<u64>(pages * 4096);
    return runtime_address(page + (add >> 10 & 0xfff));
}

} // namespace

bool is_stub_section(std::string_view section)
{
    return section.ends_with(".plt") || section.ends_with(ftrace_section);
}

module_stubs::module_stubs(std::string_view section, u64 size)
    : all_{link_address(0), size, section.ends_with(ftrace_section) ? "(ftrace trampoline)" : plt_stubs_name}
{
}

void module_stubs::read_targets(const system_view& system, runtime_address start,
                                const function_finder& starting_at)
{
    constexpr u64 most_stubs = 20'000;
    const std::string code =
        read_arm64_kernel(system, start, std::min(all_.size, most_stubs * arm64_stub_size));
    size_t up_to_last_named = 0;
    for (u64 offset = 0; offset + arm64_stub_size <= code.size(); offset += arm64_stub_size) {
        symbol& stub = each_.emplace_back(symbol{link_address(offset), arm64_stub_size, all_.name});
        const auto target = target_of_arm64_stub(byte_reader(code).skip(offset), start + offset);
        const auto function = target ? starting_at(*target) : std::nullopt;
        if (!function)
            continue;
        stub.name = function->name + "@plt";
        for (const std::string& alias : function->aliases)
            stub.aliases.push_back(alias + "@plt");
        up_to_last_named = each_.size();
    }
    each_.resize(up_to_last_named);
}

u64 module_stubs::layout_hash() const
{
    u64 hash = 0;
    for (const symbol& stub : each_)
        hash = hash_bytes(stub.name, hash) >> 1;
    return hash;
}

symbol module_stubs::at(file_offset offset) const
{
    if (const u64 number = offset.value / arm64_stub_size; number < each_.size())
        return each_[static_cast<size_t>(number)];
    const u64 named_bytes = each_.size() * arm64_stub_size;
    return {link_address(named_bytes), all_.size - named_bytes, all_.name};
}

} // namespace op
