#include "libpp/resolve/image_opener.h"

#include "libop/legacy/oprofile_session.h"
#include "libpp/resolve/elf_image.h"
#include "libpp/resolve/why_missing.h"
#include "libutil++/arch/architecture.h"
#include "libutil++/proc/modules.h"
#include "libutil++/symbols/kallsyms.h"

namespace op {
namespace {

bool is_module_stub_section(const image& wanted)
{
    return wanted.kind == image_kind::module && is_stub_section(wanted.section);
}

/// Whether the image's names can only come from an ELF file.
bool is_named_by_file_alone(const image& wanted)
{
    if (is_vdso(wanted))
        return !is_unverifiable(wanted);
    // If the collector could not read the file, nothing can be shown to be that file.
    const bool was_never_read = !wanted.problem.empty() && wanted.content.code == 0;
    return wanted.kind == image_kind::file && !was_never_read;
}

/// Whether to seek the vmlinux or .ko, and prefer it to the names from kallsyms.
bool should_seek_kernel_file(const image_samples& sampled, bool wants_files)
{
    const image& wanted = sampled.image;
    const bool has_use_for_file = wants_files || sampled.symbols.empty();
    if (wanted.kind == image_kind::module)
        return has_use_for_file && !is_module_stub_section(wanted);
    // Without the symbol that the kernel's offsets count from, they cannot be placed in a file.
    const bool has_anchor = !wanted.section.empty() && wanted.name != no_vmlinux_image_name;
    const bool was_given_vmlinux = wanted.name != kallsyms_image_name;
    return wanted.kind == image_kind::kernel && has_anchor && (has_use_for_file || was_given_vmlinux);
}

const char* origin_of_saved_names(image_kind kind)
{
    if (kind == image_kind::anonymous)
        return "its perf map or jitdump";
    return kind == image_kind::interpreted ? "its interpreter" : "kallsyms";
}

/// Gives the image a source that needs no file, if there is one.
void use_saved_symbols(opened_image& opened, const image_samples& sampled, const recording_info& recording)
{
    const image_kind kind = sampled.image.kind;
    const u16 machine = program_architecture(recording.architecture).elf_machine;
    if (kind == image_kind::vectors) {
        opened.source = open_symbol_table(vector_page_symbols(), machine);
        opened.symbols_from = "the kernel's documented user helpers";
    } else if (!sampled.symbols.empty()) {
        opened.source = open_symbol_table(sampled.symbols, machine);
        opened.symbols_from = strf("{}, as saved in the session", origin_of_saved_names(kind));
    }
    const auto has_lines = [](const auto& entry) { return !entry.second.lines.empty(); };
    if (std::any_of(sampled.symbols.begin(), sampled.symbols.end(), has_lines))
        opened.lines_from =
            kind == image_kind::anonymous ? "its jitdump, as saved in the session" : opened.symbols_from;
}

/// OProfile stored offsets from _stext and no names, so they come from a copy of /proc/kallsyms in an archive
/// or under --root.
void use_copy_of_kallsyms(opened_image& opened, const image_samples& sampled, const strings& roots)
{
    for (const std::string& root : roots) {
        const std::string path = root + kallsyms_image_name;
        const unique_fd file = open_regular(path);
        if (!file)
            continue;
        const kallsyms table = read_kallsyms(file.get(), path);
        const u64 text_start = table.landmark("_stext");
        std::map<u64, saved_symbol> symbols;
        for (const count_table::entry& entry : sampled.counts.entries()) {
            auto found = text_start != 0 ? table.kernel.find(text_start + entry.place) : std::nullopt;
            if (!found)
                continue;
            found->start.value -= text_start;
            symbols[found->start.value] = {*found};
        }
        opened.source = open_symbol_table(std::move(symbols), EM_NONE);
        opened.symbols_from = path;
        opened.why_unnamed = table.hidden ? path + " shows only zeros; copy it as root"
                                          : "kallsyms has no function at these addresses";
        return;
    }
}

/// `failed_file` is null unless the image's file was sought in vain.
std::string why_unnamed_without_file(const opened_image& opened, const image_samples& sampled,
                                     const recording_info& recording, const opened_image* failed_file)
{
    if (!sampled.image.problem.empty())
        return sampled.image.problem;
    if (opened.holds_stubs)
        return why_module_stubs;
    if (sampled.image.kind == image_kind::anonymous)
        return why_unnamed_jit(!sampled.symbols.empty(), recording);
    if (opened.source)
        return "no function is known at these addresses";
    return failed_file ? failed_file->why_unnamed : "";
}

/// Only libopagent writes those, so the process has a jitdump with lines.
bool has_saved_inlining(const image_samples& sampled)
{
    return std::ranges::any_of(sampled.symbols,
                               [](const auto& entry) { return !entry.second.inlining.calls.empty(); });
}

std::string why_no_lines_without_file(const opened_image& opened, const image_samples& sampled,
                                      const opened_image* failed_file)
{
    if (opened.holds_stubs)
        return why_module_stubs;
    if (has_saved_inlining(sampled))
        return "its jitdump has none for that code, as for stubs and interpreters, or they passed the limit "
               "for one interval, which a shorter --flush-interval avoids";
    if (sampled.image.kind == image_kind::anonymous)
        return "only a jitdump with line records gives lines for JIT code";
    if (sampled.image.kind == image_kind::interpreted && opened.lines_from.empty())
        return "that code is built into the interpreter, or was compiled from a string";
    if (failed_file)
        return failed_file->why_no_lines;
    return opened.source ? "the session holds only its names" : opened.why_unnamed;
}

} // namespace

std::shared_ptr<opened_image> image_opener::open_file(const image& wanted, const recording_info& recording)
{
    std::shared_ptr<opened_image>& opened = files_[wanted.key()];
    if (!opened)
        opened = open_elf_image(wanted, recording, finder_);
    return opened;
}

void image_opener::close_unused(size_t most_open)
{
    if (files_.size() > most_open)
        std::erase_if(files_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

std::shared_ptr<opened_image> image_opener::open(const image_samples& sampled,
                                                 const recording_info& recording, bool wants_files)
{
    const image& wanted = sampled.image;
    if (is_named_by_file_alone(wanted))
        return open_file(wanted, recording);

    const opened_image* failed_file = nullptr;
    if (should_seek_kernel_file(sampled, wants_files)) {
        std::shared_ptr<opened_image> from_file = open_file(wanted, recording);
        if (from_file->source)
            return from_file;
        failed_file = from_file.get(); // `files_` keeps it alive
    }

    auto opened = std::make_shared<opened_image>();
    opened->holds_stubs = is_module_stub_section(wanted);
    if (failed_file)
        opened->searched = failed_file->searched;
    use_saved_symbols(*opened, sampled, recording);
    opened->why_unnamed = why_unnamed_without_file(*opened, sampled, recording, failed_file);
    if (is_from_oprofile(wanted) && wanted.name == kallsyms_image_name)
        use_copy_of_kallsyms(*opened, sampled, finder_.named_roots());
    opened->why_no_lines = why_no_lines_without_file(*opened, sampled, failed_file);
    return opened;
}

} // namespace op
