#include "libpp/select/sessions.h"

#include "libop/legacy/oprofile_session.h"
#include "libop/session/session_dir.h"
#include "libutil++/error.h"

#include <unistd.h>

namespace op {
namespace {

strings sessions_in(const std::string& place, const specification& spec)
{
    const std::string samples = place + "/samples";
    if (access(samples.c_str(), R_OK | X_OK) != 0 && errno == EACCES)
        fail("cannot read {}: {}; run as root, or record with --group", samples, errno_text());
    strings found;
    for (const std::string& wanted :
         spec.sessions.empty() ? strings{spec.excluded_sessions.empty() ? "current" : "*"} : spec.sessions) {
        const size_t before = found.size();
        bool exists = wanted.find('/') != std::string::npos && is_folder(wanted);
        if (exists)
            found.push_back(wanted);
        for (const std::string& name : list_folder(samples)) {
            if (name.starts_with('.') || !glob_matches(wanted, name) ||
                !is_folder(strf("{}/{}", samples, name)))
                continue;
            exists = true;
            if (!any_glob_matches(spec.excluded_sessions, name))
                found.push_back(strf("{}/{}", samples, name));
        }
        if (!exists && before == found.size() && spec.sessions.empty())
            fail("there are no samples in {}; record some with operf or opcontrol --start, or give "
                 "--session-dir",
                 place);
        if (!exists && spec.archives.size() <= 1)
            fail("there is no session '{}' in {}; it has: {}", wanted, place,
                 join(list_folder(samples), ", "));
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

session_contents read_sessions(const strings& paths, const read_request& request)
{
    session_contents contents;
    for (const std::string& path : paths) {
        if (access(path.c_str(), R_OK | X_OK) != 0)
            fail("cannot read {}: {}; run as root, or record with --group", path, errno_text());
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
