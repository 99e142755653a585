#include "daemon/track/module_sections.h"

#include "libutil++/base/format.h"

#include <algorithm>
#include <tuple>

namespace op {
namespace {

bool is_code_section_name(std::string_view name)
{
    const bool is_whole_module = name.empty();
    const bool is_unwind_table = name.starts_with(".ARM."); // such as .ARM.exidx.init.text
    const bool is_text = name.find("text") != name.npos || name.ends_with(".plt");
    return is_whole_module || (is_text && !is_unwind_table);
}

/// A section outside the module's main block has only the module's size for a bound.
u64 latest_end_of(const section_start& section, const module_entry& module)
{
    const bool is_in_main_block =
        section.address - module.base.value < module.size && !is_init_section(section.name);
    return (is_in_main_block ? module.base.value : section.address) + module.size;
}

} // namespace

std::vector<section_start> read_section_starts(const system_view& system, const module_entry& module)
{
    std::vector<section_start> sections;
    const std::string folder = strf("/sys/module/{}/sections/", module.name);
    for (const std::string& name : list_folder(system.path(folder))) {
        const u64 address = parse_number(system.text(folder + name), 16).value_or(0);
        if (address != 0)
            sections.push_back({address, name});
    }
    if (sections.empty())
        return {{module.base.value, ""}};
    std::ranges::sort(sections, {},
                      [](const section_start& section) { return std::tie(section.address, section.name); });
    return sections;
}

std::vector<code_section> find_code_sections(const module_entry& module,
                                             const std::vector<section_start>& sections)
{
    std::vector<code_section> code;
    for (size_t i = 0; i < sections.size(); ++i) {
        const section_start& section = sections[i];
        const bool is_freed = is_init_section(section.name) && !module.loading;
        if (is_freed || !is_code_section_name(section.name))
            continue;
        const u64 next_start = i + 1 < sections.size() ? sections[i + 1].address : UINT64_MAX;
        code.push_back({section.name, section.address, std::min(next_start, latest_end_of(section, module))});
    }
    return code;
}

} // namespace op
