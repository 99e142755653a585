#include "libpp/oparchive.h"

#include "libop/legacy/oprofile_session.h"
#include "libop/session/manifest_file.h"
#include "libop/session/session_dir.h"
#include "libpp/output/layout.h"
#include "libutil++/debug/dwarf_lines.h"
#include "libutil++/error.h"
#include "libutil++/os/progress.h"
#include "libutil++/proc/modules.h"

#include <set>

namespace op {
namespace {

/// Where each file comes from, by its path in the archive.
using archive_plan = std::map<std::string, std::string>;

void plan_debug_data(const image& described, const opened_image& opened, const std::string& place,
                     const strings& folders, archive_plan& plan)
{
    const unique_fd file = open_regular(opened.binary_path);
    const auto elf = file ? elf_file::read(file.get()) : std::nullopt;
    if (!opened.debug_path.empty()) {
        const std::string link = elf ? debug_link_name(*elf) : "";
        // A packaged debug file is trusted only under its build-id, so it keeps that place.
        const bool by_id =
            opened.debug_path.find("/.build-id/") != std::string::npos && described.content.has_strong_id();
        plan[by_id ? "/usr/lib/debug" + build_id_path(described.content.build_id)
                   : strf("{}/.debug/{}", folder_of(place),
                          link.empty() ? strf("{}.debug", base_name(place)) : link)] = opened.debug_path;
    }
    unique_fd dwarf = described.kind == image_kind::module ? unique_fd() : open_regular(opened.lines_from);
    if (!dwarf)
        return;
    dwarf_lines lines({std::move(dwarf), opened.lines_from}, folders, "");
    if (const auto& [path, build_id] = lines.file().shared_part(); !path.empty())
        plan["/usr/lib/debug" + build_id_path(build_id)] = path;
    for (const auto& [name, path] : lines.split_parts()) // libdw seeks them beside the file with the DWARF
        plan[strf("{}{}/{}", folder_of(place), opened.debug_path.empty() ? "" : "/.debug", name)] = path;
}

void plan_binaries(const profile& p, const strings& folders, archive_plan& plan)
{
    for (const binary& b : p.binaries) {
        const image& described = p.data.samples.images[b.image].image;
        const bool has_file = b.kind == image_kind::file || b.kind == image_kind::module ||
                              (b.kind == image_kind::kernel && b.opened && !b.opened->binary_path.empty());
        if (!b.opened || !has_file)
            continue;
        const opened_image& opened = *b.opened;
        if (opened.binary_path.empty()) {
            warn(strf("{} is left out: {}", b.path, opened.why_no_lines));
            continue;
        }
        const std::string& release = p.data.recordings[0].kernel_release;
        const std::string key = strf("{:016x}", described.content_key());
        std::string place = b.kind == image_kind::module && !described.name.starts_with('/')
                                ? strf("/lib/modules/{}/{}", release, base_name(opened.binary_path))
                            : described.name == kallsyms_image_name ? "/boot/vmlinux-" + release
                                                                    : described.name;
        if (plan.contains(place) && plan[place] != opened.binary_path) // two builds at one path
            place = strf("{}/{}/{}", other_builds_folder, key, base_name(place));
        plan[place] = opened.binary_path;
        plan_debug_data(described, opened, place, folders, plan);
    }
}

void plan_sources(const profile& p, const source_search& search, archive_plan& plan)
{
    std::set<std::string> files;
    for (const site& s : p.sites)
        for (const site_frame& level : s.frames)
            if (level.where.line != 0)
                files.insert(level.where.file);
    size_t missing = 0;
    for (const std::string& recorded : files) {
        const auto source = find_source(recorded, search);
        if (source)
            plan.try_emplace(recorded, source->path);
        missing += source ? 0 : 1;
    }
    if (missing != 0)
        warn(strf("{} of {} source files were not found; add the top of their tree with --search-dirs",
                  missing, files.size()));
}

/// The copy has no setuid bit, and is readable by others only if they can read the original where it is.
bool copy_into(const folder& top, const std::string& place, const std::string& from)
{
    const unique_fd source = open_regular(from);
    if (!source)
        return false;
    const struct stat status = status_of(source.get());
    const unique_fd target =
        top.create_below(place, (status.st_mode & 0111) | (is_readable_by_all(from) ? 0644 : 0600));
    copy_contents(source.get(), target.get(), static_cast<u64>(status.st_size), top.path() + place);
    const timespec times[] = {status.st_atim,
                              status.st_mtim}; // OProfile's sessions know a binary by its mtime
    futimens(target.get(), times);
    return true;
}

/// The manifest goes first: files only grow beyond what it commits. A merge meanwhile means another try.
void copy_session(const folder& top, const std::string& from)
{
    const std::string name(base_name(from));
    const folder samples = top.make("var").make("lib").make("oprofile").make("samples");
    if (absolute_path(samples.path_of(name)) == absolute_path(from))
        fail("{} would be overwritten by its own copy; choose another --output-directory", from);
    for (int tries = 0; tries < 20; ++tries) {
        samples.remove(name);
        bool whole =
            holds_oprofile_session(from) || copy_into(samples, name + "/manifest", from + "/manifest");
        strings damage;
        const auto session = holds_oprofile_session(from) ? std::nullopt : samples.find(name);
        const manifest listed =
            session ? load_manifest(*session, read_manifest_bytes(*session), damage) : manifest();
        for (const std::string& path : files_below(from))
            if (!path.starts_with("manifest") &&
                !path.starts_with("saved/")) // binaries are packed at their own paths
                copy_into(samples, strf("{}/{}", name, path), strf("{}/{}", from, path));
        for (const segment_entry& entry : listed.segments)
            whole = whole && is_folder(strf("{}/segments/{}", from, entry.id));
        if (whole)
            return;
    }
    warn(strf("{} is damaged, and was copied as it is", from));
}

} // namespace

int run_oparchive(archive_request request)
{
    if (request.output_dir.empty() && !request.list_only)
        fail_usage("no destination; give --output-directory");
    profile_options& o = request.report.options;
    apply_merge(o, "cpu,tgid,cgroup");
    o.symbols = o.lines = o.code = o.stacks = o.include_idle = true;
    o.inlines = request.sources;
    report_source source(request.report, single_specification(request.report.terms));
    const profile p = source.read_some();
    for (const std::string& text : p.data.warnings)
        warn(text);
    std::set<std::string_view> names;
    for (const std::string& path : source.sessions())
        if (!names.insert(base_name(path)).second)
            fail("two of the sessions are named {}; archive them one at a time", base_name(path));
    archive_plan plan;
    plan_binaries(p, source.opener().finder().debug_roots(), plan);
    request.search.roots = source.opener().finder().named_roots();
    if (request.sources)
        plan_sources(p, request.search, plan);

    if (request.list_only) {
        output out;
        for (const auto& [place, from] : plan)
            out.print("{}\n", printable(from));
        for (const std::string& session : source.sessions())
            for (const std::string& path : files_below(session))
                out.print("{}\n", printable(strf("{}/{}", session, path)));
        out.flush();
        return 0;
    }
    const folder top = folder::create(request.output_dir, {0755});
    progress copying("copying");
    u64 done = 0;
    for (const auto& [place, from] : plan) {
        copying.show(done++, plan.size());
        if (absolute_path(strf("{}/{}", top.path(), place)) == absolute_path(from))
            fail("{} would be overwritten by its own copy; choose another --output-directory", from);
        if (!copy_into(top, place, from))
            warn(strf("{} is left out: {}", from, errno_text()));
    }
    for (const std::string& session : source.sessions())
        copy_session(top, session);
    return 0;
}

} // namespace op
