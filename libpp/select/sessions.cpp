#include "libpp/select/sessions.h"

#include "libop/bundle/bundle_limits.h"
#include "libop/bundle/bundle_reader.h"
#include "libop/legacy/oprofile_session.h"
#include "libop/session/manifest_file.h"
#include "libop/session/segment_index.h"
#include "libop/session/session_dir.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"
#include "libutil++/os/scratch_folder.h"

#include <set>

#include <unistd.h>

namespace op {
namespace {

void check_readable(const std::string& path)
{
    if (access(path.c_str(), R_OK | X_OK) != 0 && errno == EACCES)
        fail_private_session(path);
}

/// Shells end a folder's name with a slash when they complete it.
std::string without_trailing_slashes(const std::string& path)
{
    const size_t last = path.find_last_not_of('/');
    return last == std::string::npos ? path : path.substr(0, last + 1);
}

/// A session: term may be the path of a session's folder. Nothing if it is a name or a glob.
std::optional<std::string> session_at_path(const std::string& term)
{
    const bool is_path = term.find('/') != std::string::npos && is_folder(term);
    if (!is_path)
        return std::nullopt;
    const std::string path = without_trailing_slashes(term);
    const bool hides_its_name = base_name(path).starts_with('.'); // as "." and ".." do
    return hides_its_name ? absolute_path(path) : path;
}

/// The sessions in one session directory.
class session_list {
public:
    explicit session_list(std::string session_dir) : session_dir_(std::move(session_dir))
    {
        const std::string samples = session_dir_ + "/samples";
        check_readable(samples);
        for (const std::string& name : list_folder(samples))
            if (!name.starts_with('.') && is_folder(path_of(name)))
                names_.push_back(name);
    }

    /// The paths of those that the specification selects.
    strings select(const specification& spec) const
    {
        if (!spec.sessions.empty())
            return select_by_terms(spec.sessions, spec);
        if (!spec.excluded_sessions.empty() && !names_.empty())
            return select_by_terms({"*"}, spec);
        return {path_of(default_name(/*is_archive=*/!spec.archives.empty()))};
    }

private:
    std::string path_of(const std::string& name) const { return session_dir_ + "/samples/" + name; }

    std::string default_name(bool is_archive) const
    {
        if (names_.empty())
            fail("there are no samples in {}; {}", session_dir_,
                 is_archive ? "make the archive again with oparchive"
                            : "record some with operf or opcontrol --start, or give --session-dir");
        if (std::find(names_.begin(), names_.end(), "current") != names_.end())
            return "current";
        if (is_archive && names_.size() == 1)
            return names_.front();
        fail("there are no samples in the current session of {}; choose another with session:{}",
             session_dir_, join(names_, " or session:"));
    }

    strings names_matching(const std::string& glob) const
    {
        strings matching;
        for (const std::string& name : names_)
            if (glob_matches(glob, name))
                matching.push_back(name);
        return matching;
    }

    strings select_by_terms(const strings& terms, const specification& spec) const
    {
        strings excluded;
        for (const std::string& glob : spec.excluded_sessions)
            excluded.push_back(without_trailing_slashes(glob));
        const bool other_archive_may_have_it = spec.archives.size() > 1;

        strings paths;
        for (const std::string& term : terms) {
            if (const std::optional<std::string> path = session_at_path(term)) {
                paths.push_back(*path);
                continue;
            }
            const strings matching = names_matching(without_trailing_slashes(term));
            if (matching.empty() && !other_archive_may_have_it)
                fail("there is no session '{}' in {}; {}", term, session_dir_,
                     names_.empty() ? "it has none, so check --session-dir"
                                    : "it has: " + join(names_, ", "));
            for (const std::string& name : matching)
                if (!any_glob_matches(excluded, name))
                    paths.push_back(path_of(name));
        }
        return paths;
    }

    std::string session_dir_;
    strings names_;
};

/// archive: takes a tree from oparchive, and also a plain session directory.
std::string session_dir_of_archive(const std::string& archive)
{
    std::string tree = tree_of_archive(archive);
    if (is_folder(tree + system_session_dir))
        return tree + system_session_dir;
    if (is_folder(tree + "/samples"))
        return tree;
    if (!path_exists(archive))
        fail("{} is not an archive: there is no such file or folder; check its name", archive);
    const std::string_view without_first_slash = std::string_view(system_session_dir).substr(1);
    fail("{} is not an archive: it has no {}; make one with oparchive", archive, without_first_slash);
}

} // namespace

std::string tree_of_archive(const std::string& archive)
{
    const bool is_bundle = path_exists(archive) ? !is_folder(archive) : is_bundle_name(archive);
    if (!is_bundle)
        return archive;
    static std::map<std::string, std::string> trees; // by the bundle's path
    static const scratch_folder scratch;
    const std::string path = absolute_path(archive);
    if (!trees.contains(path)) {
        // The folder has the bundle's name, so that messages about its files can be understood.
        const folder tree =
            scratch.place().make(std::to_string(trees.size())).make(std::string(base_name(path)));
        unpack_bundle(archive, tree);
        trees.emplace(path, tree.path());
    }
    return trees.at(path);
}

std::string session_name_of(const std::string& path)
{
    const std::string plain = without_trailing_slashes(path);
    const bool hides_its_name = base_name(plain) == "." || base_name(plain) == "..";
    return std::string(base_name(hides_its_name ? absolute_path(plain) : plain));
}

void check_session_names_differ(const strings& sessions)
{
    std::set<std::string> names;
    for (const std::string& session : sessions)
        if (!names.insert(session_name_of(session)).second)
            fail("two of the sessions are named {}; archive them one at a time", session_name_of(session));
}

std::string default_session_dir()
{
    return is_folder(local_session_dir) ? absolute_path(local_session_dir) : system_session_dir;
}

strings find_sessions(const specification& spec, const std::string& session_dir)
{
    strings session_dirs;
    for (const std::string& archive : spec.archives)
        session_dirs.push_back(session_dir_of_archive(archive));
    if (session_dirs.empty())
        session_dirs.push_back(session_dir);

    strings found;
    std::set<std::string> real_paths;
    for (const std::string& directory : session_dirs) {
        for (const std::string& path : session_list(directory).select(spec)) {
            const bool is_new = real_paths.insert(absolute_path(path)).second;
            if (is_new)
                found.push_back(path);
        }
    }
    if (found.empty())
        fail("no session is left by this specification; check session: and session-exclude:");
    return found;
}

bool is_being_recorded(const std::string& session)
{
    const std::string path = absolute_path(session);
    if (base_name(path) != "current")
        return false;
    const std::string session_dir = folder_of(folder_of(path));
    const std::string lock = session_dir + "/lock";
    if (access(lock.c_str(), R_OK) != 0)
        return errno == EACCES;
    return lock_holder(session_dir).has_value();
}

void mention_unwritten_samples(const std::string& session, const time_range& range)
{
    constexpr i64 time_for_a_dump = 5 * second;
    if (!is_being_recorded(session) || holds_oprofile_session(session))
        return;
    const std::optional<folder> opened = folder::open_if_present(session);
    if (!opened) // it was reset or saved after it had been read
        return;
    strings damage; // reading the samples reports it
    const manifest contents = load_manifest(*opened, read_manifest_bytes(*opened), damage);
    if (contents.info.recorded_by != recording_tool::oprofiled)
        return;
    if (!contents.segments.empty()) {
        const segment_entry& last = contents.segments.back();
        const bool is_recent = last.span.end >= std::min(range.until, wall_now() - time_for_a_dump);
        if (is_recent || !segment_index(*opened, contents, last, damage).is_packed())
            return;
    }
    warn("the daemon holds its latest samples in memory; to have those too, run opcontrol --dump first");
}

session_contents read_sessions(const strings& paths, const read_request& request)
{
    session_contents contents;
    for (const std::string& path : paths) {
        check_readable(path);
        if (!holds_oprofile_session(path))
            read_session(path, request, contents);
        else if (request.range.is_everything())
            read_oprofile_session(path, contents);
        else
            fail("{} was written by OProfile, which stored no times; leave out --since and --until, and such "
                 "terms",
                 path);
    }
    return contents;
}

} // namespace op
