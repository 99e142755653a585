#include "libpp/output/code_kinds.h"

#include <set>

namespace op {
namespace {

/// Whether a file lies where compilers and package managers put other people's code.
bool is_in_a_package(std::string_view path)
{
    static constexpr std::string_view folders[] = {
        "/usr/include/",     "/usr/local/include/", "/include/c++/",  "/lib/gcc/",        "/lib/clang/",
        "/usr/share/go",     "/usr/lib/go",         "/usr/local/go/", "/pkg/mod/",        "/rustc/",
        "/.cargo/registry/", "/rust/deps/",         "/lib/python3",   "/site-packages/",  "/node_modules/",
        "/libpython3",       "/lib/jvm/",           "/_deps/",        "/vcpkg_installed/"};
    return std::ranges::any_of(
        folders, [&](std::string_view folder) { return path.find(folder) != std::string_view::npos; });
}

/// Tells a standard library's function where there are no source paths.
bool has_standard_name(std::string_view system_name)
{
    static constexpr std::string_view prefixes[] = {
        "_ZNSt",    "_ZNKSt",    "_ZSt",    "_ZN9__gnu_cxx", "_ZNK9__gnu_cxx",
        "_ZN4core", "_ZN5alloc", "_ZN3std", "runtime.",      "__libc_"};
    const auto starts_name = [&](std::string_view prefix) { return system_name.starts_with(prefix); };
    return system_name == "_start" || std::ranges::any_of(prefixes, starts_name);
}

/// The executables that are profiled for their own sake, even if they are installed. Where there is JIT or
/// interpreted code, an installed executable is taken for its runtime.
std::set<std::string> profiled_programs(const profile& sampled)
{
    const bool has_runtime = std::ranges::any_of(sampled.functions, [&](const function& one) {
        const image_kind kind = sampled.binaries[one.binary].kind;
        return one.found && (kind == image_kind::interpreted || kind == image_kind::anonymous);
    });
    std::set<std::string> paths;
    if (!has_runtime)
        for (const loaded_context& origin : sampled.data.samples.contexts)
            paths.insert(printable(origin.app()));
    return paths;
}

code_kind kind_of_binary(const binary& holder, const std::set<std::string>& programs)
{
    switch (holder.kind) {
    case image_kind::kernel:
    case image_kind::module:
    case image_kind::bpf:
        return code_kind::kernel;
    case image_kind::anonymous:
        return code_kind::jit;
    case image_kind::interpreted:
        return is_in_a_package(holder.path) || holder.name.starts_with('<') ? code_kind::library
                                                                            : code_kind::jit;
    case image_kind::vdso:
    case image_kind::vectors:
        return code_kind::library;
    case image_kind::file: {
        const bool is_installed = is_system_path(holder.path) || is_in_a_package(holder.path);
        return is_installed && !programs.contains(holder.path) ? code_kind::library : code_kind::own;
    }
    default:
        return code_kind::other;
    }
}

} // namespace

std::vector<function_lines> lines_of_functions(const profile& sampled)
{
    std::vector<function_lines> all(sampled.functions.size());
    for (const site& place : sampled.sites) {
        for (const site_frame& level : place.frames) {
            function_lines& lines = all[level.function];
            const u32 line = level.where.line;
            if (level.source == no_index || line == 0)
                continue;
            if (lines.source == no_index)
                lines = {level.source, line, line};
            else if (lines.source == level.source)
                lines = {level.source, std::min(lines.first, line), std::max(lines.last, line)};
        }
    }
    return all;
}

std::vector<code_kind> kinds_of_functions(const profile& sampled, const std::vector<function_lines>& lines)
{
    const std::set<std::string> programs = profiled_programs(sampled);
    std::vector<code_kind> of_binaries;
    for (const binary& holder : sampled.binaries)
        of_binaries.push_back(kind_of_binary(holder, programs));
    std::vector<bool> is_packaged_source;
    for (const sampled_source& source : sampled.source_files)
        is_packaged_source.push_back(is_in_a_package(source.record.path));

    std::vector<code_kind> kinds;
    for (u32 number = 0; number < sampled.functions.size(); ++number) {
        const function& subject = sampled.functions[number];
        const u32 source = lines[number].source;
        const bool is_from_a_library = subject.is_stub || has_standard_name(subject.system_name) ||
                                       (source != no_index && is_packaged_source[source]);
        // A host comes before what is inlined into it.
        const bool goes_by_host = source == no_index && subject.inlined_into != no_index;
        const code_kind kind = goes_by_host ? kinds[subject.inlined_into] : of_binaries[subject.binary];
        kinds.push_back(is_users_code(kind) && is_from_a_library ? code_kind::library : kind);
    }
    return kinds;
}

} // namespace op
