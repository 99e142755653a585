#pragma once

#include "libutil++/os/options.h"

namespace op {

/// Gets a flag's daemonrc key, its value and its name.
using setting_receiver = std::function<void(const char* key, const std::string& value, const char* flag)>;

/// Makes the handlers of flags that each stand for one key.
struct setting_binder {
    setting_receiver set;

    auto operator()(const char* key, const char* flag) const
    {
        return [receiver = set, key, flag](const std::string& value) { receiver(key, value, flag); };
    }
};

/// For --image. Items that name a file become absolute paths, since the collector sees paths with their links
/// resolved; globs and bare names stay as they are.
std::string with_absolute_images(const std::string& list);

/// The flags that opcontrol, oprofiled and operf have in common.
option_table collection_options(const setting_receiver& set);

/// Nothing if the group is given by name. Throws a usage error for a number that no group can have.
std::optional<u32> parse_group_number(std::string_view what, const std::string& group);

} // namespace op
