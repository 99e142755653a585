#include "libop/session/session_dir.h"

#include "libop/session/records.h"
#include "libutil++/base/error.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

constexpr const char* trash_name = ".trash";

folder writable_folder(const std::string& path, access_policy policy)
{
    refuse_roots_folder(path);
    try {
        folder top = folder::create(path, policy);
        if (faccessat(top.fd(), ".", W_OK, 0) != 0)
            fail_errno("cannot write in", path);
        return top;
    } catch (const error& e) {
        fail("{}; choose a writable folder with --session-dir", e.what());
    }
}

/// It has a manifest, or else nothing but what a crash, or OProfile without samples, leaves behind.
bool is_session(const folder& place)
{
    const unique_fd manifest_file = open_regular_at(place.fd(), "manifest");
    if (manifest_file && read_at(manifest_file.get(), 0, block_magic.size()) == block_magic)
        return true;
    const strings parts = {"manifest", "manifest.new", "saved", "segments", "stats"};
    const strings names = place.list();
    return std::all_of(names.begin(), names.end(), [&](auto& name) { return any_glob_matches(parts, name); });
}

bool belongs_to(const folder& place, const std::string& name, uid_t user)
{
    const std::optional<struct stat> status = place.status(name);
    return status && status->st_uid == user;
}

/// The caller of sudo, if the session folder is that user's, or has just been made in a folder of theirs.
std::optional<uid_t> heir_of(const folder& top, bool is_new)
{
    const std::optional<uid_t> caller = sudo_caller();
    if (!caller)
        return std::nullopt;
    const bool is_callers = belongs_to(top, ".", *caller);
    const bool is_made_for_caller = is_new && belongs_to(top, "..", *caller) && top.list().empty();
    const bool holds_roots_samples = belongs_to(top, "samples", 0);
    return (is_callers || is_made_for_caller) && !holds_roots_samples ? caller : std::nullopt;
}

} // namespace

bool holds_oprofile_session(const std::string& path)
{
    return is_folder(path + "/{root}") || is_folder(path + "/{kern}");
}

void check_session_name(const std::string& name)
{
    constexpr size_t longest_name = 200;
    const bool is_plain = name.find('/') == std::string::npos && printable(name) == name;
    const bool is_reserved = name.starts_with('.') || name == "current";
    if (name.empty() || name.size() > longest_name || !is_plain || is_reserved)
        fail_usage("'{}' cannot name a session; give a plain name without a slash, other than 'current'",
                   name);
}

session_dir::session_dir(const std::string& path, access_policy policy, tenant who)
    : tenant_(who), top_is_new_(!path_exists(path)), top_(writable_folder(path, policy)),
      real_path_(top_.real_path()), samples_(enter())
{
}

session_dir::~session_dir()
{
    try {
        hand_over();
    } catch (const error& failure) {
        warn(strf("{}; the session stays root's", failure.what()));
    }
    remove_lock_file();
}

/// Locks `top_`, and returns its `samples`.
folder session_dir::enter()
{
    const bool is_sticky = (status_of(top_.fd()).st_mode & S_ISVTX) != 0;
    if (is_sticky) // as /tmp and a new tmpfs are: others may add entries, but cannot touch ours
        refuse_entry_of_others(top_, ".", tenant_);
    else
        refuse_folder_of_others(top_, tenant_);
    refuse_entry_of_others(top_, "lock", tenant_);
    refuse_roots_folder(top_.path_of("samples"));
    if (!lock_.is_in(top_)) {
        heir_.reset();
        const std::optional<uid_t> heir =
            tenant_ == tenant::command ? heir_of(top_, top_is_new_) : std::nullopt;
        lock_.take(top_);
        heir_ = heir;
    }

    folder samples = top_.make("samples");
    refuse_folder_of_others(samples, tenant_);
    if (samples.policy().group)
        samples.protect();
    current_is_roots_ = belongs_to(samples, "current", 0);
    if (const std::optional<folder> trash = samples.find(trash_name); trash && is_session(*trash))
        samples.remove(trash_name);
    return samples;
}

void session_dir::remove_lock_file() const
{
    if (lock_.is_in(top_)) // otherwise it is another collector's
        unlinkat(top_.fd(), "lock", 0);
}

void session_dir::hand_over() const
{
    if (!heir_)
        return;
    if (const std::optional<folder> current = current_is_roots_ ? std::nullopt : samples_.find("current"))
        give_folder_tree(*current, *heir_);
    give_folder(samples_, *heir_);
    give_folder(top_, *heir_);
}

bool session_dir::is_in_place() const
{
    return top_.is_at(real_path_) && lock_.is_in(top_) && top_.holds("samples", samples_.fd());
}

void session_dir::restore()
{
    if (!top_.is_at(real_path_)) {
        remove_lock_file(); // a folder that was renamed keeps its samples, and is free for other collectors
        top_is_new_ = !path_exists(real_path_);
        top_ = folder::create_again(real_path_, top_.policy());
    }
    samples_ = enter();
}

void session_dir::check_is_session(const std::string& name) const
{
    const std::string path = samples_.path_of(name);
    refuse_roots_folder(path);
    const std::optional<folder> found = samples_.find(name);
    if (found && !is_session(*found) && !holds_oprofile_session(path))
        fail("{} is not a session, so it is left alone; move it away, or choose another --session-dir", path);
}

void session_dir::check_that_it_can_append() const
{
    check_is_session("current");
    if (const std::optional<folder> current = samples_.find("current"))
        refuse_folder_of_others(*current, tenant_);
}

void session_dir::check_that_it_can_rotate() const
{
    if (!samples_.status("current"))
        return;
    for (const char* name : {"current", "previous", trash_name})
        check_is_session(name);
}

void session_dir::spare_oprofile_session(const std::string& name) const
{
    if (!samples_.find(name) || !holds_oprofile_session(samples_.path_of(name)))
        return;
    std::string new_name = "oprofile";
    for (int number = 2; samples_.status(new_name); ++number)
        new_name = strf("oprofile-{}", number);
    samples_.rename(name, new_name);
    warn(strf("{} was written by OProfile, and is kept as session:{}", samples_.path_of(name), new_name));
}

folder session_dir::open_current() const
{
    spare_oprofile_session("current");
    check_that_it_can_append();
    folder current = samples_.make("current");
    // The policy also applies to what was recorded earlier, except to what may be private.
    const bool is_private = (current.policy().file_mode & S_IROTH) == 0;
    if (current.policy().group)
        current.protect_tree({"saved", strf("*{}", private_file_suffix)});
    else if (is_private)
        current.protect();
    return current;
}

/// The session is renamed first, so that a reader sees all of a session or none.
void session_dir::discard(const std::string& name) const
{
    spare_oprofile_session(name);
    if (!samples_.status(name))
        return;
    check_is_session(name);
    check_is_session(trash_name);
    samples_.remove(trash_name);
    samples_.rename(name, trash_name);
    samples_.remove(trash_name);
}

void session_dir::save(const std::string& name) const
{
    check_session_name(name);
    if (samples_.status(name))
        fail("the session {} already exists; choose another name", samples_.path_of(name));
    if (!samples_.find("current"))
        fail("there is no session to save in {}; record one first", samples_.path());
    check_is_session("current");
    samples_.rename("current", name);
    samples_.sync();
}

void session_dir::rotate()
{
    check_that_it_can_rotate();
    spare_oprofile_session("current");
    current_is_roots_ = false;
    if (!samples_.find("current"))
        return;
    discard("previous");
    samples_.rename("current", "previous");
}

} // namespace op
