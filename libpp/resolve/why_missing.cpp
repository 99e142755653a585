#include "libpp/resolve/why_missing.h"

#include "libutil++/debug/debuginfod.h"
#include "libutil++/debug/libelf_access.h"
#include "libutil++/proc/modules.h"

namespace op {
namespace {

bool has_file_symbols(const elf_file& binary)
{
    const elf_section* symtab = binary.section_of_type(SHT_SYMTAB);
    Elf_Data* entries = symtab ? elf_getdata(binary.handle(*symtab), nullptr) : nullptr;
    if (!entries)
        return false;
    GElf_Sym entry{};
    for (int index = 0; gelf_getsym(entries, index, &entry); ++index)
        if (GELF_ST_TYPE(entry.st_info) == STT_FILE)
            return true;
    return false;
}

/// Tells a stripped binary from one that was built without -g: stripping DWARF also removes the STT_FILE
/// symbols.
bool was_stripped(const elf_file& binary)
{
    return !debug_link_name(binary).empty() || !has_file_symbols(binary);
}

std::string debug_file_not_found(const elf_file& binary)
{
    const std::string debuglink = debug_link_name(binary);
    const std::string build_id = binary.build_id();
    std::string names = debuglink;
    if (has_build_id_path(build_id)) {
        const std::string by_build_id = system_debug_folder + build_id_path(build_id);
        const bool debuglink_adds_nothing = debuglink.empty() || base_name(by_build_id) == debuglink;
        names = debuglink_adds_nothing ? by_build_id : strf("{} (or {})", debuglink, by_build_id);
    }
    if (names.empty())
        return "it has no debuglink or build-id to find a debug file by";
    return strf("its debug file {} was not found", names);
}

std::string how_to_get_debug_file(const image& wanted, const std::string& path)
{
    const bool is_packaged = is_system_path(wanted.name) || is_system_path(path);
    if (!is_packaged)
        return "add the folder of this build's debug file or unstripped copy with --image-path";
    const bool server_may_help =
        debuginfod_is_built_in() && !debuginfod_is_wanted() && wanted.content.has_strong_id();
    return strf("install its debug package, {}or add its debug file's folder with --image-path",
                server_may_help ? "set DEBUGINFOD_URLS, " : "");
}

std::string file_name_of(const image& wanted)
{
    if (wanted.kind == image_kind::module)
        return module_name_of(wanted.name) + ".ko";
    if (wanted.kind == image_kind::kernel)
        return "vmlinux";
    return std::string(base_name(wanted.name));
}

const char* describe_debug_fault(missing_debug_file::fault cause)
{
    if (cause == missing_debug_file::fault::not_found)
        return "was not found";
    if (cause == missing_debug_file::fault::another_build)
        return "belongs to another build";
    return "cannot be read by a libdw older than 0.191";
}

} // namespace

std::string why_not_found(const image& wanted, const search_result& search, const recording_info& recording)
{
    const std::string& build_id = wanted.content.build_id;
    const std::string which = build_id.empty() ? "of this build" : "with build-id " + to_hex(build_id);
    std::string text = strf("no {} {} was found", file_name_of(wanted), which);
    if (!search.refused.empty())
        text += ", and " + describe(search.refused.front());
    if (wanted.kind == image_kind::file && !wanted.problem.empty())
        text += strf(" ({})", wanted.problem);

    // `perf record` copies sampled binaries into its build-id cache; of the kernel, mostly just kallsyms.
    const bool perf_has_copy = recording.recorded_by == recording_tool::perf && !build_id.empty() &&
                               wanted.kind != image_kind::kernel;
    return strf("{}; add its folder{} with --image-path", text, perf_has_copy ? ", or perf's ~/.debug," : "");
}

debug_file_advice advise_on_debug_file(const image& wanted, const std::string& path, const elf_file& binary,
                                       const search_result& search)
{
    if (is_vdso(wanted))
        return {.missing = search.file ? "" : debug_file_not_found(binary),
                .why_unnamed = "the kernel gives names only to the functions that its vDSO exports",
                .why_no_lines = "the kernel's vDSO carries no DWARF"};

    const bool debug_file_should_exist = !search.refused.empty() || was_stripped(binary);
    if (search.file || !debug_file_should_exist)
        return {.why_no_lines =
                    strf("{} has no DWARF; build it with -g", search.file ? search.file.path : path)};

    const std::string missing =
        search.refused.empty() ? debug_file_not_found(binary) : describe(search.refused.front());
    const std::string cure = how_to_get_debug_file(wanted, path);
    return {.missing = missing,
            .why_unnamed = strf("it is stripped, and {}; {}", missing, cure),
            .why_no_lines = strf("{} has no DWARF, and {}; {}", path, missing, cure)};
}

std::string why_unnamed_jit(bool has_names, const recording_info& recording)
{
    if (has_names)
        return "its perf map or jitdump has no function at these addresses";
    const bool was_imported = recording.recorded_by == recording_tool::perf; // opimport reads no JIT files
    return strf("it is code in anonymous memory; {}have the JIT write a perf map or a jitdump "
                "(node --perf-prof, java -XX:+DumpPerfMapAtExit)",
                was_imported ? "record with operf, and " : "");
}

std::string describe(const missing_debug_file& missing)
{
    const char* fault = describe_debug_fault(missing.cause);
    if (missing.kind == missing_debug_file::role::shared)
        return strf("its dwz file {} {}, so inlined functions may lack names, and sources their folders; add "
                    "the folder of this build's with --image-path",
                    missing.path, fault);
    if (missing.kind == missing_debug_file::role::split)
        return strf("{} {}, so its unit has no inlined calls; put this build's at that path", missing.path,
                    fault);
    return strf("{}, the package of its .dwo files, {}", missing.path, fault);
}

} // namespace op
