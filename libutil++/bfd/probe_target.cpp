#include "libutil++/bfd/probe_target.h"

#include "libutil++/arch/architecture.h"
#include "libutil++/base/error.h"
#include "libutil++/bfd/demangle.h"
#include "libutil++/bfd/elf_symbols.h"
#include "libutil++/bfd/near_names.h"
#include "libutil++/elf/debug_file.h"

#include <algorithm>

namespace op {
namespace {

/// Both a path and a C++ name may hold colons, so the image is the shortest prefix that is a file. If there
/// is none, the first colon is taken.
size_t colon_after_image(const std::string& text)
{
    const size_t first = text.find(':');
    if (first == std::string::npos || first + 1 == text.size())
        fail_usage("--probe: '{}' is not valid; write IMAGE:SYMBOL", text);
    for (size_t colon = first; colon != std::string::npos; colon = text.find(':', colon + 1))
        if (path_exists(text.substr(0, colon)))
            return colon;
    return first;
}

void add_symbols_of_debug_files(elf_symbols& symbols, const elf_file& binary, const std::string& path)
{
    const strings only_this_machine{""};
    for (const std::string& candidate : debug_file_candidates(binary, {path}, only_this_machine)) {
        const unique_fd file = open_regular(candidate);
        if (!file || !is_debug_file_of(binary, file.get()))
            continue;
        if (const auto debug_file = elf_file::map(file.get()))
            symbols.add_file(file.get(), *debug_file, "");
    }
}

/// The functions that have exactly this name or alias; failing that, those that names_function() accepts.
std::vector<const symbol*> functions_meant_by(const std::string& name,
                                              const std::vector<const symbol*>& functions)
{
    std::vector<const symbol*> found;
    for (const symbol* function : functions) {
        const bool has_alias = std::ranges::find(function->aliases, name) != function->aliases.end();
        if (function->name == name || has_alias)
            found.push_back(function);
    }
    if (!found.empty())
        return found;
    for (const symbol* function : functions) {
        const bool is_cold_part = function->name.ends_with(".cold"); // which is jumped to, and never called
        if (!is_cold_part && names_function(name, function->name, function->aliases))
            found.push_back(function);
    }
    return found;
}

const symbol& only_function_named(const std::string& name, elf_symbols& symbols, const std::string& path)
{
    const std::vector<const symbol*> functions = symbols.all();
    const std::vector<const symbol*> found = functions_meant_by(name, functions);
    if (found.empty()) {
        const strings suggestions = near_names(functions, name);
        const std::string advice = suggestions.empty() ? "nm lists the names that it has"
                                                       : "near names are " + join(suggestions, ", ");
        fail("{} has no function {}; {}", path, name, advice);
    }
    if (found.size() > 1)
        fail("{} has {} functions that {} could mean, such as {} and {}; give a name that only one has", path,
             found.size(), name, found[0]->name, found[1]->name);
    return *found.front();
}

/// `name` is the one that the user gave.
void check_can_be_probed(const symbol& function, const std::string& name, const architecture& cpu)
{
    if (function.thumb)
        fail("cannot probe {}: it is Thumb code, where a probe crashes the program; compile it with -marm",
             name);
    constexpr bool runs_in_64_bit_mode = sizeof(void*) == sizeof(u64);
    if (runs_in_64_bit_mode && !cpu.can_be_probed_by_64_bit_kernel)
        fail("cannot probe {}: a 64-bit kernel cannot probe {} code", name, cpu.title);
    if (function.indirect)
        fail("cannot probe {}: it is an IFUNC, which only chooses an implementation; probe the one that "
             "opreport -l shows",
             name);
}

} // namespace

probe_target find_probe_target(const std::string& text)
{
    const size_t colon = colon_after_image(text);
    const std::string path = absolute_path(text.substr(0, colon));
    const std::string name = text.substr(colon + 1);
    const unique_fd file = open_regular(path);
    const auto elf = file ? elf_file::map(file.get()) : std::nullopt;
    if (!elf)
        fail("cannot probe {}: {}; give the path of a program or library", path,
             file ? "it is not an ELF file" : errno_text());

    elf_symbols symbols;
    symbols.add_file(file.get(), *elf, "");
    const bool is_stripped = !elf->section_of_type(SHT_SYMTAB);
    if (is_stripped)
        add_symbols_of_debug_files(symbols, *elf, path);
    symbols.finish();

    const symbol& function = only_function_named(name, symbols, path);
    check_can_be_probed(function, name, architecture_of_elf_machine(elf->header().e_machine));
    const auto offset = to_file_offset(elf->segments(), function.start);
    if (!offset)
        fail("cannot probe {}: {} does not load it; give the program or library itself", name, path);
    return {path, *offset};
}

} // namespace op
