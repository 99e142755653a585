#include "libpp/resolve/advice.h"

#include "libutil++/debug/debuginfod.h"
#include "libutil++/proc/modules.h"

namespace op {
namespace {

/// Stripping DWARF also removes the symbols that name source files.
bool was_stripped(const elf_file& binary)
{
    if (!debug_link_name(binary).empty())
        return true;
    const elf_section* table = binary.section_of_type(SHT_SYMTAB);
    Elf_Data* data = table ? elf_getdata(table->handle, nullptr) : nullptr;
    GElf_Sym one{};
    for (int i = 0; data && gelf_getsym(data, i, &one); ++i)
        if (GELF_ST_TYPE(one.st_info) == STT_FILE)
            return false;
    return true;
}

std::string debug_file_not_found(const elf_file& binary)
{
    const std::string link = debug_link_name(binary);
    const std::string id = binary.build_id();
    const std::string by_id = id.size() < 2 ? "" : "/usr/lib/debug" + build_id_path(id);
    if (link.empty() && by_id.empty())
        return "it has no debuglink or build-id to find a debug file by";
    if (link.empty() || by_id.ends_with("/" + link))
        return strf("its debug file {} was not found", by_id);
    return strf("its debug file {}{} was not found", link, by_id.empty() ? "" : strf(" (or {})", by_id));
}

std::string how_to_get_debug_file(const image& wanted, const std::string& path)
{
    if (!is_system_path(wanted.name) && !is_system_path(path))
        return "add the folder of this build's debug file or unstripped copy with --image-path";
    const bool server_may_help =
        debuginfod_is_built_in() && !debuginfod_is_wanted() && wanted.content.has_strong_id();
    return strf("install its debug package, {}or add its debug file's folder with --image-path",
                server_may_help ? "set DEBUGINFOD_URLS, " : "");
}

} // namespace

std::string why_not_found(const image& wanted, const search_result& search, const recording_info& recording)
{
    const std::string name = wanted.kind == image_kind::module   ? module_name_of(wanted.name) + ".ko"
                             : wanted.kind == image_kind::kernel ? "vmlinux"
                                                                 : std::string(base_name(wanted.name));
    const std::string& id = wanted.content.build_id;
    std::string text =
        strf("no {} {} was found", name, id.empty() ? "of this build" : "with build-id " + to_hex(id));
    if (!search.refused.empty())
        text += ", and " + search.refused.front();
    if (!wanted.problem.empty() && wanted.kind == image_kind::file)
        text += strf(" ({})", wanted.problem);
    const bool perf_kept_it =
        recording.recorded_by == recording_tool::perf && !id.empty() && wanted.kind != image_kind::kernel;
    return strf("{}; add its folder{} with --image-path", text, perf_kept_it ? ", or perf's ~/.debug," : "");
}

debug_file_advice advise_on_debug_file(const image& wanted, const std::string& path, const elf_file& binary,
                                       const search_result& search)
{
    if (is_vdso(wanted))
        return {search.file ? "" : debug_file_not_found(binary),
                "the kernel gives names only to the functions that its vDSO exports",
                "the kernel's vDSO carries no DWARF"};
    const bool lacks_debug_file = !search.file && (!search.refused.empty() || was_stripped(binary));
    if (!lacks_debug_file)
        return {"", "", strf("{} has no DWARF; build it with -g", search.file ? search.file.path : path)};
    const std::string missing =
        search.refused.empty() ? debug_file_not_found(binary) : search.refused.front();
    const std::string cure = how_to_get_debug_file(wanted, path);
    return {missing, strf("it is stripped, and {}; {}", missing, cure),
            strf("{} has no DWARF, and {}; {}", path, missing, cure)};
}

std::string why_unnamed_jit(bool has_names, const recording_info& recording)
{
    if (has_names)
        return "its perf map or jitdump has no function at these addresses";
    return strf("it is code in anonymous memory; {}have the JIT write a perf map or a jitdump "
                "(node --perf-prof, java -XX:+DumpPerfMapAtExit)",
                recording.recorded_by == recording_tool::perf ? "record with operf, and " : "");
}

std::string describe(const missing_debug_file& missing)
{
    using enum missing_debug_file::role;
    using enum missing_debug_file::fault;
    const char* cause = missing.cause == not_found       ? "was not found"
                        : missing.cause == another_build ? "belongs to another build"
                                                         : "cannot be read by a libdw older than 0.191";
    if (missing.kind == shared)
        return strf("its dwz file {} {}, so inlined functions may lack names, and sources their folders; add "
                    "the folder of this build's with --image-path",
                    missing.path, cause);
    if (missing.kind == split)
        return strf("{} {}, so its unit has no inlined calls; put this build's at that path", missing.path,
                    cause);
    return strf("{}, the package of its .dwo files, {}", missing.path, cause);
}

} // namespace op
