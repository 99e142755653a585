#pragma once

#include "daemon/track/process.h"
#include "libop/config/settings.h"

#include <unordered_map>

namespace op {

/// Applies --image: keeps the samples in the named images, and those that reports show under a named program.
class image_filter {
public:
    explicit image_filter(const settings& chosen)
        : patterns_(chosen.image_filter), libraries_follow_app_(chosen.separate_lib),
          kernel_follows_app_(chosen.separate_kernel)
    {
    }

    /// `owner` is null for a sample without a process.
    bool admits(const live_image& image, const process* owner)
    {
        if (patterns_.empty() || is_named(image.described.name))
            return true;
        const bool follows_app =
            image.described.is_kernel_code() ? kernel_follows_app_ : libraries_follow_app_;
        return follows_app && owner && is_named(owner->app);
    }

private:
    bool is_named(const std::string& path)
    {
        constexpr size_t most_verdicts = 1024;
        if (verdicts_.size() >= most_verdicts)
            verdicts_.clear();
        const auto [verdict, is_new] = verdicts_.try_emplace(path);
        if (is_new)
            verdict->second = any_glob_matches(patterns_, path) ||
                              any_glob_matches(patterns_, std::string(base_name(path)));
        return verdict->second;
    }

    strings patterns_;
    bool libraries_follow_app_, kernel_follows_app_;
    std::unordered_map<std::string, bool> verdicts_; ///< by path
};

} // namespace op
