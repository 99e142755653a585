#include "libpp/commands/oparchive.h"

#include "libop/legacy/oprofile_session.h"
#include "libop/session/manifest_file.h"
#include "libop/session/session_dir.h"
#include "libpp/commands/archive_plan.h"
#include "libpp/output/layout.h"
#include "libutil++/base/error.h"
#include "libutil++/debug/source_path.h"
#include "libutil++/os/progress.h"

#include <set>

namespace op {
namespace {

/// Also for a path that ends in slashes, as the shell completes it, or in a dot.
std::string session_name_of(const std::string& path)
{
    std::string plain = without_dots(path);
    if (plain.ends_with('/'))
        plain.pop_back();
    return std::string(base_name(plain.ends_with('.') ? absolute_path(plain) : plain));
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
    const std::string name = session_name_of(from);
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
    check_source_search(request.search);
    profile_options& o = request.report.options;
    apply_merge(o, "cpu,tgid,cgroup");
    o.symbols = o.lines = o.code = o.stacks = o.include_idle = true;
    o.inlines = request.sources;
    report_source source(request.report, single_specification(request.report.terms));
    const profile p = source.read_some();
    for (const std::string& text : p.data.warnings)
        warn(text);
    std::set<std::string> names;
    for (const std::string& path : source.sessions())
        if (!names.insert(session_name_of(path)).second)
            fail("two of the sessions are named {}; archive them one at a time", session_name_of(path));
    archive_plan plan;
    plan_binaries(p, source.opener().finder().places().all_roots(), plan);
    request.search.roots = source.opener().finder().named_roots();
    if (request.sources)
        plan_sources(p, request.search, plan);

    if (request.list_only) {
        output out;
        std::set<std::string_view> listed; // a source may be packed at two places
        for (const auto& [place, from] : plan)
            if (listed.insert(from).second)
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
