#include "libpp/select/sessions.h"

#include "libop/legacy/oprofile_session.h"
#include "libop/session/session_dir.h"
#include "libutil++/base/error.h"

#include <unistd.h>

namespace op {
namespace {

void check_readable(const std::string& path)
{
    if (access(path.c_str(), R_OK | X_OK) != 0 && errno == EACCES)
        fail("cannot read {}: {}; run as root, or give operf or opcontrol --group when recording", path,
             errno_text());
}

strings session_names_in(const std::string& samples)
{
    strings names = list_folder(samples);
    std::erase_if(names,
                  [&](auto& name) { return name.starts_with('.') || !is_folder(samples + "/" + name); });
    return names;
}

/// Shells end a folder's name with a slash when they complete it.
std::string without_last_slashes(const std::string& path)
{
    const size_t last = path.find_last_not_of('/');
    return last == std::string::npos ? path : path.substr(0, last + 1);
}

/// For a specification that names no session.
std::string default_session_in(const std::string& place, const strings& names, bool is_archive)
{
    if (names.empty())
        fail("there are no samples in {}; {}", place,
             is_archive ? "make the archive again with oparchive"
                        : "record some with operf or opcontrol --start, or give --session-dir");
    if (std::count(names.begin(), names.end(), "current") != 0)
        return "current";
    if (is_archive && names.size() == 1)
        return names[0];
    fail("there are no samples in the current session of {}; choose another with session:{}", place,
         join(names, " or session:"));
}

strings sessions_in(const std::string& place, const specification& spec)
{
    const std::string samples = place + "/samples/";
    check_readable(place + "/samples");
    const strings names = session_names_in(samples);
    if (spec.sessions.empty() && (spec.excluded_sessions.empty() || names.empty()))
        return {samples + default_session_in(place, names, !spec.archives.empty())};
    strings excluded, found;
    for (const std::string& pattern : spec.excluded_sessions)
        excluded.push_back(without_last_slashes(pattern));
    for (const std::string& given : spec.sessions.empty() ? strings{"*"} : spec.sessions) {
        const std::string wanted = without_last_slashes(given);
        if (given.find('/') != std::string::npos && is_folder(given)) {
            const bool ends_in_its_name = !base_name(wanted).starts_with('.');
            found.push_back(ends_in_its_name ? wanted : absolute_path(wanted));
            continue;
        }
        bool exists = false;
        for (const std::string& name : names) {
            if (!glob_matches(wanted, name))
                continue;
            exists = true;
            if (!any_glob_matches(excluded, name))
                found.push_back(samples + name);
        }
        if (!exists && spec.archives.size() <= 1)
            fail("there is no session '{}' in {}; {}", given, place,
                 names.empty() ? "it has none, so check --session-dir" : "it has: " + join(names, ", "));
    }
    return found;
}

} // namespace

std::string default_session_dir()
{
    return is_folder(local_session_dir) ? absolute_path(local_session_dir) : system_session_dir;
}

strings find_sessions(const specification& spec, const std::string& session_dir)
{
    strings places, found;
    for (const std::string& archive : spec.archives) {
        if (!is_folder(archive + system_session_dir) && !is_folder(archive + "/samples"))
            fail("{} is not an archive: it has no {}; make one with oparchive", archive,
                 system_session_dir + 1);
        places.push_back(is_folder(archive + system_session_dir) ? archive + system_session_dir : archive);
    }
    for (const std::string& place : places.empty() ? strings{session_dir} : places)
        for (const std::string& path : sessions_in(place, spec))
            if (std::none_of(found.begin(), found.end(),
                             [&](auto& other) { return absolute_path(other) == absolute_path(path); }))
                found.push_back(path);
    if (found.empty())
        fail("no session is left by this specification; check session: and session-exclude:");
    return found;
}

bool is_being_recorded(const std::string& session)
{
    const std::string path = absolute_path(session), place = folder_of(folder_of(path));
    if (base_name(path) != "current")
        return false;
    return access((place + "/lock").c_str(), R_OK) == 0 ? lock_holder(place).has_value() : errno == EACCES;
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
            fail("{} was written by OProfile, which stored no times; leave out --since and --until", path);
    }
    return contents;
}

} // namespace op
