#include "daemon/store/live_session.h"

#include "libutil++/base/error.h"

namespace op {

live_session::live_session(session_dir& place, plan how)
    : place_(place), must_rotate_(how.rotate), furnish_(std::move(how.furnish)),
      store_([this] { return open_current(); }, std::move(how.store))
{
}

void live_session::refuse_if_homeless() const
{
    if (why_homeless_)
        fail("the session folder was removed or replaced, and cannot be made again: {}", *why_homeless_);
}

folder live_session::open_current()
{
    refuse_if_homeless();
    if (must_rotate_)
        place_.rotate();
    must_rotate_ = false;
    return place_.open_current();
}

bool live_session::is_in_place() const
{
    return !why_homeless_ && place_.is_in_place() && store_.folder_is_in_place(place_.samples(), "current");
}

void live_session::furnish() const
{
    try {
        if (furnish_)
            furnish_();
    } catch (const error&) { // the samples do not depend on it, and the next look tries again
    }
}

void live_session::keep_in_place()
{
    was_missing_ = false;
    if (is_in_place())
        return furnish();
    // Even if only the lock was missing, another collector may have written to the session meanwhile.
    store_.let_go();
    try {
        place_.restore();
    } catch (const error& failure) {
        why_homeless_ = failure.what();
        return;
    }
    why_homeless_.reset();
    furnish();
    warn(strf("{} or a part of it was removed or renamed, and is made again", place_.top().path()));
}

void live_session::look_after_place()
{
    if (is_in_place() || std::exchange(was_missing_, true))
        keep_in_place();
}

void live_session::reset()
{
    refuse_if_homeless();
    place_.reset();
    store_.close();
    store_.writer();
}

void live_session::save(const std::string& name)
{
    store_.store({}, {}, true); // throws if samples are still held back
    store_.writer();
    place_.save(name);
    store_.close();
    store_.writer();
}

} // namespace op
