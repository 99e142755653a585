#include "libutil++/bfd/probe_target.h"

#include "libutil++/arch/architecture.h"
#include "libutil++/base/error.h"
#include "libutil++/bfd/demangle.h"
#include "libutil++/bfd/elf_symbols.h"
#include "libutil++/elf/debug_file.h"

#include <algorithm>
#include <numeric>

namespace op {
namespace {

size_t edit_distance(std::string_view a, std::string_view b)
{
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char c : a) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b.size(); ++j)
            diagonal = std::exchange(
                row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c == b[j - 1] ? 0 : 1)}));
    }
    return row.back();
}

std::string near_names(const std::vector<const symbol*>& functions, const std::string& wanted)
{
    const std::string bare = wanted.substr(0, std::min<size_t>(wanted.find('@'), 200));
    std::vector<std::pair<size_t, std::string>> ranked;
    for (const symbol* function : functions) {
        strings names = function->aliases;
        names.push_back(function->name);
        for (const std::string& raw : names) {
            const std::string name = demangle(raw, demangling::normal, false);
            const size_t distance =
                edit_distance(bare, name.substr(0, std::min<size_t>(name.find('@'), 200)));
            const bool shows_version =
                name.find('@') == std::string::npos || distance == 0 || raw == function->name;
            if (shows_version && (distance <= 1 + bare.size() / 4 || name.find(bare) != std::string::npos))
                ranked.emplace_back(distance, name);
        }
    }
    std::sort(ranked.begin(), ranked.end());
    ranked.erase(std::unique(ranked.begin(), ranked.end()), ranked.end());
    strings best;
    for (size_t i = 0; i < std::min<size_t>(ranked.size(), 6); ++i)
        best.push_back(ranked[i].second);
    return best.empty() ? "nm lists the names that it has" : "near names are " + join(best, ", ");
}

} // namespace

probe_target find_probe_target(const std::string& text)
{
    // A path may hold colons and a C++ name does, so the image is the first prefix that is a file.
    size_t colon = text.find(':');
    if (colon == std::string::npos || colon + 1 == text.size())
        fail_usage("--probe: '{}' is not valid; write IMAGE:SYMBOL", text);
    for (size_t at = colon; at != std::string::npos && !path_exists(text.substr(0, colon));
         at = text.find(':', at + 1))
        colon = path_exists(text.substr(0, at)) ? at : colon;
    const std::string path = absolute_path(text.substr(0, colon)), name = text.substr(colon + 1);
    const unique_fd file = open_regular(path);
    const auto elf = file ? elf_file::map(file.get()) : std::nullopt;
    if (!elf)
        fail("cannot probe {}: {}; give the path of a program or library", path,
             file ? "it is not an ELF file" : errno_text());

    elf_symbols symbols;
    symbols.add_file(file.get(), *elf, "");
    for (const std::string& candidate :
         elf->section_of_type(SHT_SYMTAB) ? strings() : debug_file_candidates(*elf, {path}, {""}))
        if (const unique_fd debug = open_regular(candidate); debug && is_debug_file_of(*elf, debug.get()))
            if (const auto debug_elf = elf_file::map(debug.get()))
                symbols.add_file(debug.get(), *debug_elf, "");
    symbols.finish();
    const std::vector<const symbol*> functions = symbols.all();
    std::vector<const symbol*> found;
    const auto exact = [&](const symbol* s) {
        return s->name == name || std::find(s->aliases.begin(), s->aliases.end(), name) != s->aliases.end();
    };
    std::copy_if(functions.begin(), functions.end(), std::back_inserter(found), exact);
    if (found.empty())
        std::copy_if(functions.begin(), functions.end(), std::back_inserter(found), [&](auto* s) {
            return !s->name.ends_with(".cold") && names_function(name, s->name, s->aliases);
        });
    if (found.empty())
        fail("{} has no function {}; {}", path, name, near_names(functions, name));
    if (found.size() > 1)
        fail("{} has {} functions that {} could mean, such as {} and {}; give a name that only one has", path,
             found.size(), name, found[0]->name, found[1]->name);
    if (found[0]->thumb)
        fail("cannot probe {}: it is Thumb code, where a probe crashes the program; compile it with -marm",
             name);
    const architecture& cpu = architecture_of_elf_machine(elf->header().e_machine);
    if (!cpu.can_be_probed_by_64_bit_kernel && sizeof(void*) == 8)
        fail("cannot probe {}: a 64-bit kernel cannot probe {} code", name, cpu.title);
    if (found[0]->indirect)
        fail("cannot probe {}: it is an IFUNC, which only chooses an implementation; probe the one that "
             "opreport -l shows",
             name);
    const auto offset = to_file_offset(elf->segments(), found[0]->start);
    if (!offset)
        fail("cannot probe {}: {} does not load it; give the program or library itself", name, path);
    return {path, *offset};
}

} // namespace op
