#include "libutil++/arch/architecture.h"

#include "libutil++/arch/table.h"

#include <algorithm>
#include <string>

#include <fnmatch.h>

namespace op {
namespace {

template <typename Predicate>
const architecture& first_architecture_that(Predicate fits)
{
    for (const architecture* candidate : all_architectures)
        if (fits(*candidate))
            return *candidate;
    return unknown_architecture;
}

/// A null glob matches nothing.
bool uname_matches(const char* glob, std::string_view uname)
{
    return glob && fnmatch(glob, std::string(uname).c_str(), 0) == 0;
}

} // namespace

const architecture& architecture_of_elf_machine(u16 elf_machine)
{
    return first_architecture_that([&](const architecture& cpu) { return cpu.elf_machine == elf_machine; });
}

const architecture& kernel_architecture(std::string_view uname)
{
    return first_architecture_that([&](const architecture& cpu) {
        return uname_matches(cpu.uname, uname) || uname_matches(cpu.other_unames, uname) ||
               uname_matches(cpu.compat_uname, uname);
    });
}

const architecture& program_architecture(std::string_view uname)
{
    const architecture& kernel = kernel_architecture(uname);
    return uname_matches(kernel.compat_uname, uname) ? *kernel.programs_32_bit : kernel;
}

const architecture& vector_page_architecture()
{
    return first_architecture_that([](const architecture& cpu) { return cpu.has_vector_page(); });
}

const architecture& guess_architecture(u64 register_mask)
{
    const architecture& typical = first_architecture_that([&](const architecture& cpu) {
        return cpu.perf.is_typical_mask && cpu.perf.is_typical_mask(register_mask);
    });
    const architecture& most_common = x86_64_architecture;
    return &typical != &unknown_architecture ? typical : most_common;
}

bool is_added_to_call_chains(u64 register_mask)
{
    return register_mask != 0 && std::ranges::any_of(all_architectures, [&](const architecture* cpu) {
               return cpu->perf.added_to_call_chains == register_mask;
           });
}

} // namespace op
