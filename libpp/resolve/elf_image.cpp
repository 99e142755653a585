#include "libpp/resolve/elf_image.h"

#include "libpp/resolve/why_missing.h"
#include "libutil++/base/error.h"
#include "libutil++/debug/expand.h"
#include "libutil++/proc/modules.h"

#include <unistd.h>

namespace op {
namespace {

/// The section at a module's load address: the kernel lays out code first, in the file's order, and puts
/// .init sections elsewhere.
std::string first_code_section(const elf_file& module)
{
    for (const elf_section& section : module.sections())
        if (section.is_code() && section.header.sh_size != 0 && !is_init_section(section.name))
            return std::string(section.name);
    return ".text";
}

bool has_dwarf(const named_file& file)
{
    const std::optional<elf_file> elf = file ? elf_file::read(file.fd.get()) : std::nullopt;
    return elf && (elf->has_contents(".debug_info") || elf->has_contents(".zdebug_info"));
}

named_file duplicate_of(const named_file& file)
{
    return {unique_fd(dup(file.fd.get())), file.path};
}

void note_search(opened_image& opened, const search_result& search)
{
    opened.searched.insert(opened.searched.end(), search.searched.begin(), search.searched.end());
    for (const faulty_file& refused : search.refused)
        opened.searched.push_back(describe(refused));
}

/// Supplies what one binary may lack: a symbol table and DWARF. Its debug file is sought at most once, and
/// only if one of them is needed. What comes of that is noted in the opened_image.
class debug_data_supplier {
public:
    debug_data_supplier(opened_image& opened, image wanted, const named_file& binary, elf_file elf,
                        binary_finder& finder)
        : opened_(opened), wanted_(std::move(wanted)), binary_(duplicate_of(binary)), elf_(std::move(elf)),
          finder_(finder)
    {
    }

    bool is_stripped() const { return !elf_.section_of_type(SHT_SYMTAB); }

    /// For a stripped binary: its debug file, or else its MiniDebugInfo (.gnu_debugdata), or else no file.
    named_file find_symbols()
    {
        if (const named_file& debug = debug_file()) {
            opened_.symbols_from = debug.path;
            return duplicate_of(debug);
        }
        named_file mini_debug_info{open_mini_debug_info(elf_)};
        has_only_exported_names_ = !mini_debug_info;
        opened_.symbols_from += mini_debug_info ? " (MiniDebugInfo)" : " (exported names only)";
        return mini_debug_info;
    }

    /// Once the image is open, and has proved to be a Go program.
    void note_go_table()
    {
        const std::string origin = binary_.path + " (Go's function table)";
        if (has_only_exported_names_)
            opened_.symbols_from = origin;
        opened_.lines_from = origin; // unless DWARF turns up
    }

    /// The file to read DWARF from, and the folders that may hold its dwz file.
    std::pair<named_file, strings> find_dwarf()
    {
        const named_file& file = has_dwarf(binary_) ? binary_ : debug_file();
        if (has_dwarf(file)) {
            opened_.lines_from = file.path;
            opened_.why_no_lines =
                "its DWARF does not cover these addresses, as is usual for startup code and "
                "static libraries; if the code is yours, build it with -g";
        }
        const bool has_lost_lines_to_bolt = !bolt_note_of(elf_).empty();
        if (has_lost_lines_to_bolt)
            opened_.why_no_lines = why_no_lines_after_bolt;
        const search_places& places = finder_.places();
        strings dwz_folders = places.all_roots();
        dwz_folders.insert(dwz_folders.end(), places.image_path.begin(), places.image_path.end());
        return {duplicate_of(file), dwz_folders};
    }

private:
    /// Not open if there is none.
    const named_file& debug_file()
    {
        if (debug_file_)
            return *debug_file_;
        search_result search = finder_.find_debug_file(wanted_, binary_);
        note_search(opened_, search);
        const debug_file_advice advice = advise_on_debug_file(wanted_, binary_.path, elf_, search);
        opened_.missing_debug_file = advice.missing;
        opened_.why_no_lines = advice.why_no_lines;
        if (!search.file && is_stripped())
            opened_.why_unnamed = advice.why_unnamed;
        opened_.debug_path = search.file.path;
        return debug_file_.emplace(std::move(search.file));
    }

    opened_image& opened_; ///< owns this object, through its source
    const image wanted_;
    const named_file binary_;
    const elf_file elf_;
    binary_finder& finder_;
    bool has_only_exported_names_ = false;
    std::optional<named_file> debug_file_; ///< nothing until it has been sought
};

/// Throws if the file cannot be used.
void open_found_binary(opened_image& opened, const image& wanted, named_file binary, binary_finder& finder)
{
    const std::optional<elf_file> elf = elf_file::map(binary.fd.get());
    if (!elf)
        fail("it is not an ELF file");
    opened.binary_path = binary.path;
    opened.symbols_from = binary.path;
    opened.why_unnamed =
        "no function covers these addresses; they are stubs or padding, or their symbols were stripped";

    elf_sources sources{.segments = wanted.segments};
    if (wanted.kind == image_kind::module)
        sources.section = wanted.section.empty() ? first_code_section(*elf) : wanted.section;
    if (wanted.kind == image_kind::kernel)
        sources.anchor = wanted.section.empty() ? ".text" : wanted.section;
    const auto supplier = std::make_shared<debug_data_supplier>(opened, wanted, binary, *elf, finder);
    if (supplier->is_stripped())
        sources.extra_symbols = supplier->find_symbols();
    sources.find_dwarf = [supplier] { return supplier->find_dwarf(); };
    sources.binary = std::move(binary);
    opened.source = open_elf(std::move(sources));
    if (opened.source->has_go_table())
        supplier->note_go_table();
}

} // namespace

std::shared_ptr<opened_image> open_elf_image(const image& wanted, const recording_info& recording,
                                             binary_finder& finder)
{
    search_result search;
    if (wanted.bytes.empty())
        search = finder.find_binary(wanted, recording.kernel_release);
    else // the session holds the whole file, as it does only for a vDSO
        search.file = {temporary_file(wanted.bytes), "[vdso]"};
    if (search.unverified)
        warn(describe(*search.unverified) + "; it is used, since you named its place");

    auto opened = std::make_shared<opened_image>();
    note_search(*opened, search);
    opened->why_unnamed = why_not_found(wanted, search, recording);
    opened->why_no_lines = opened->why_unnamed;
    const std::string path = search.file.path;
    try {
        if (search.file)
            open_found_binary(*opened, wanted, std::move(search.file), finder);
    } catch (const error& failure) {
        opened->binary_path.clear();
        opened->symbols_from.clear();
        opened->why_unnamed = strf("{} cannot be used: {}", path, failure.what());
        opened->why_no_lines = opened->why_unnamed;
    }
    opened->lacks_file = !opened->source;
    return opened;
}

} // namespace op
