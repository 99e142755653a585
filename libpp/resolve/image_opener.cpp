#include "libpp/resolve/image_opener.h"

#include "libop/legacy/oprofile_session.h"
#include "libpp/resolve/why_missing.h"
#include "libutil++/arch/architecture.h"
#include "libutil++/base/error.h"
#include "libutil++/debug/expand.h"
#include "libutil++/symbols/kallsyms.h"

#include <unistd.h>

namespace op {
namespace {

/// The section at a module's load address: the kernel lays out code first, in the file's order.
std::string first_code_section(const elf_file& elf)
{
    for (const elf_section& section : elf.sections())
        if (section.is_code() && section.header.sh_size != 0 && !section.name.starts_with(".init"))
            return std::string(section.name);
    return ".text";
}

/// In the .ko such a section is a placeholder of one byte.
bool is_module_stub_section(const image& wanted)
{
    return wanted.kind == image_kind::module &&
           (wanted.section.ends_with(".plt") || wanted.section.ends_with(".ftrace_trampoline"));
}

bool is_dwarf_file(const unique_fd& file)
{
    const auto elf = file ? elf_file::read(file.get()) : std::nullopt;
    return elf && (elf->has_contents(".debug_info") || elf->has_contents(".zdebug_info"));
}

void add_searched(opened_image& opened, const search_result& search)
{
    opened.searched.insert(opened.searched.end(), search.searched.begin(), search.searched.end());
    for (const faulty_file& refused : search.refused)
        opened.searched.push_back(describe(refused));
}

} // namespace

void image_opener::open_found(opened_image& opened, const image& wanted, named_file binary)
{
    const auto elf = elf_file::map(binary.fd.get());
    if (!elf)
        fail("it is not an ELF file");
    elf_sources sources{.segments = wanted.segments};
    if (wanted.kind == image_kind::module)
        sources.section = wanted.section.empty() ? first_code_section(*elf) : wanted.section;
    if (wanted.kind == image_kind::kernel)
        sources.anchor = wanted.section.empty() ? ".text" : wanted.section;
    opened.symbols_from = opened.binary_path = binary.path;
    opened.why_unnamed =
        "no function covers these addresses; they are stubs or padding, or their symbols were stripped";

    // The debug file is sought at most once, and only if names or lines need it.
    const auto own = std::make_shared<named_file>(named_file{unique_fd(dup(binary.fd.get())), binary.path});
    const auto debug = std::make_shared<std::optional<named_file>>();
    const auto find_debug = [this, &opened, wanted, own, debug, elf = *elf]() -> const named_file& {
        if (!*debug) {
            search_result search = finder_.find_debug_file(wanted, *own);
            add_searched(opened, search);
            const debug_file_advice advice = advise_on_debug_file(wanted, own->path, elf, search);
            opened.missing_debug_file = advice.missing;
            opened.why_no_lines = advice.why_no_lines;
            if (!search.file && !elf.section_of_type(SHT_SYMTAB))
                opened.why_unnamed = advice.why_unnamed;
            opened.debug_path = search.file.path;
            *debug = std::move(search.file);
        }
        return **debug;
    };
    if (!elf->section_of_type(SHT_SYMTAB)) {
        if (const named_file& found = find_debug()) {
            sources.extra_symbols = {unique_fd(dup(found.fd.get())), found.path};
            opened.symbols_from = found.path;
        } else if ((sources.extra_symbols.fd = open_mini_debug_info(*elf))) {
            opened.symbols_from += " (MiniDebugInfo)";
        } else {
            opened.symbols_from += " (exported names only)";
        }
    }
    sources.find_dwarf = [this, &opened, own, find_debug] {
        const named_file& file = is_dwarf_file(own->fd) ? *own : find_debug();
        if (is_dwarf_file(file.fd)) {
            opened.lines_from = file.path;
            opened.why_no_lines =
                "its DWARF does not cover these addresses, as is usual for startup code and "
                "static libraries; if the code is yours, build it with -g";
        }
        strings folders = finder_.places().all_roots();
        folders.insert(folders.end(), finder_.places().image_path.begin(), finder_.places().image_path.end());
        return std::pair(named_file{unique_fd(dup(file.fd.get())), file.path}, folders);
    };
    sources.binary = std::move(binary);
    opened.source = open_elf(std::move(sources));
}

void image_opener::open_file(opened_image& opened, const image& wanted, const recording_info& recording)
{
    search_result search;
    if (!wanted.bytes.empty())
        search.file = {temporary_file(wanted.bytes), "[vdso]"};
    else
        search = finder_.find_binary(wanted, recording.kernel_release);
    add_searched(opened, search);
    opened.why_unnamed = opened.why_no_lines = why_not_found(wanted, search, recording);
    if (search.unverified)
        warn(describe(*search.unverified) + "; it is used, since you named its place");
    const std::string path = search.file.path;
    try {
        if (search.file)
            open_found(opened, wanted, std::move(search.file));
    } catch (const error& e) {
        opened.symbols_from = opened.binary_path = "";
        opened.why_unnamed = opened.why_no_lines = strf("{} cannot be used: {}", path, e.what());
    }
    opened.lacks_file = !opened.source;
}

/// OProfile stored offsets from _stext, and read the names at report time.
void image_opener::open_kallsyms_text(opened_image& opened, const image_samples& sampled)
{
    for (const std::string& root : finder_.named_roots()) {
        const std::string path = root + kallsyms_image_name;
        const unique_fd file = open_regular(path);
        if (!file)
            continue;
        const kallsyms all = read_kallsyms(file.get(), path);
        const u64 base = all.landmark("_stext");
        std::map<u64, saved_symbol> symbols;
        for (const auto& entry : sampled.counts.entries()) {
            if (auto found = base != 0 ? all.kernel.find(base + entry.place) : std::nullopt) {
                found->start.value -= base;
                symbols[found->start.value] = {*found};
            }
        }
        opened.source = open_symbol_table(std::move(symbols), 0);
        opened.symbols_from = path;
        opened.why_unnamed = all.hidden ? path + " shows only zeros; copy it as root"
                                        : "kallsyms has no function at these addresses";
        return;
    }
}

std::shared_ptr<opened_image> image_opener::open(const image_samples& sampled,
                                                 const recording_info& recording, bool wants_files)
{
    const image& wanted = sampled.image;
    const bool holds_stubs = is_module_stub_section(wanted);
    const bool is_placed = (wanted.kind == image_kind::module && !holds_stubs) ||
                           (wanted.kind == image_kind::kernel && !wanted.section.empty() &&
                            wanted.name != no_vmlinux_image_name);
    const bool is_vmlinux = wanted.kind == image_kind::kernel && wanted.name != kallsyms_image_name;
    // A file with a problem and no content was never read, so nothing can be shown to be it.
    const bool has_file =
        (is_vdso(wanted) && !is_unverifiable(wanted)) ||
        (wanted.kind == image_kind::file && (wanted.problem.empty() || wanted.content.code != 0));
    auto opened = std::make_shared<opened_image>();
    if (has_file || (is_placed && (wants_files || is_vmlinux || sampled.symbols.empty()))) {
        auto& known = files_[wanted.key()];
        if (!known)
            open_file(*(known = std::make_shared<opened_image>()), wanted, recording);
        if (known->source || has_file)
            return known;
        opened->searched = known->searched;
        opened->why_unnamed = opened->why_no_lines = known->why_unnamed;
    }
    if (wanted.kind == image_kind::vectors || !sampled.symbols.empty()) {
        opened->source =
            open_symbol_table(wanted.kind == image_kind::vectors ? vector_page_symbols() : sampled.symbols,
                              program_architecture(recording.architecture).elf_machine);
        opened->symbols_from = wanted.kind == image_kind::vectors ? "the kernel's documented user helpers"
                               : wanted.kind == image_kind::anonymous
                                   ? "its perf map or jitdump, as saved in the session"
                                   : "kallsyms, as saved in the session";
        opened->why_unnamed = "no function is known at these addresses";
        if (std::any_of(sampled.symbols.begin(), sampled.symbols.end(),
                        [](auto& s) { return !s.second.lines.empty(); }))
            opened->lines_from = "its jitdump, as saved in the session";
    }
    if (wanted.kind == image_kind::anonymous) {
        opened->why_unnamed = why_unnamed_jit(!sampled.symbols.empty(), recording);
        opened->why_no_lines = "only a jitdump with line records gives lines for JIT code";
    }
    if (holds_stubs) {
        opened->holds_stubs = true;
        opened->why_unnamed = opened->why_no_lines = why_module_stubs;
    }
    if (!wanted.problem.empty())
        opened->why_unnamed = wanted.problem;
    if (is_from_oprofile(wanted) && wanted.name == kallsyms_image_name)
        open_kallsyms_text(*opened, sampled);
    if (opened->why_no_lines.empty())
        opened->why_no_lines = opened->source ? "the session holds only its names" : opened->why_unnamed;
    return opened;
}

} // namespace op
