#include "libutil++/proc/modules.h"

#include <algorithm>

namespace op {

std::vector<module_entry> parse_modules(std::string_view text)
{
    std::vector<module_entry> modules;
    while (!text.empty()) {
        std::string_view line = take_until(text, '\n');
        const std::string_view name = take_word(line);
        const auto size = parse_number(take_word(line));
        take_word(line); // the reference count
        take_word(line); // dependent modules
        const std::string_view state = take_word(line);
        const auto base = parse_number(take_word(line), 16);
        if (size && base)
            modules.push_back({std::string(name), runtime_address(*base), *size, state == "Loading"});
    }
    return modules;
}

bool is_module_file(std::string_view path)
{
    return path.ends_with(".ko") || path.ends_with(".ko.xz") || path.ends_with(".ko.zst") ||
           path.ends_with(".ko.gz");
}

std::string module_name_of(std::string_view path)
{
    std::string name(base_name(path));
    if (is_module_file(name))
        name.erase(name.rfind(".ko"));
    std::replace(name.begin(), name.end(), '-', '_');
    return name;
}

bool is_init_section(std::string_view section)
{
    return section.starts_with(".init");
}

bool is_stub_section(std::string_view section)
{
    return section.ends_with(".plt") || section.ends_with(".ftrace_trampoline");
}

} // namespace op
