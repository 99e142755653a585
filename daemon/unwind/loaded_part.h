#pragma once

#include "daemon/system/file_call.h"
#include "daemon/system/program_file.h"

namespace op {

/// Something that a file call reads when it is first needed.
///
///     absent --get()--> loading --> loaded
///        ^                 |
///        |                 v
///        `-allow_retry()- failed
template <typename T>
class loaded_part {
public:
    /// Null unless it is loaded. `load` takes the file, and gives a std::optional<T> that is empty if it
    /// fails. Only the get() that starts the call waits for it, so that a hung call does not slow every
    /// sample.
    template <typename Load>
    T* get(const shared_file& file, Load load)
    {
        if (!value_ && !call_ && !has_failed_ && file) {
            call_.emplace(file->device(), [file, load]() -> std::optional<T> {
                try {
                    return load(*file);
                } catch (const std::exception&) { // such as a failed fstat(), or no memory
                    return std::nullopt;
                }
            });
            call_->wait();
        }
        return poll();
    }

    /// Like get(), but starts nothing.
    T* poll()
    {
        if (call_ && call_->is_done()) {
            value_ = call_->take();
            has_failed_ = !value_;
            call_.reset();
        }
        return value_ ? &*value_ : nullptr;
    }

    bool is_loading() const { return call_.has_value(); }
    void allow_retry() { has_failed_ = false; }
    /// A call that is under way is kept, since another would get stuck in the same place.
    void unload()
    {
        poll();
        value_.reset();
    }

private:
    std::optional<T> value_;
    std::optional<file_call<std::optional<T>>> call_;
    bool has_failed_ = false;
};

} // namespace op
