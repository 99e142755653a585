#pragma once

#include "libpp/profile/profile.h"

namespace op {

/// Fills `profile::binaries`, and opens each image when it is first needed. Several images may be one binary:
/// a module's sections, or one build in different folders or on different machines.
class binary_resolver {
public:
    binary_resolver(profile& result, const profile_options& options, image_opener& opener);

    /// The number of the image's binary, which is added if it is new. This opens no file.
    u32 binary_of(u32 image_number);
    opened_image& open(u32 image_number);

private:
    /// What makes two images one binary.
    struct identity {
        u64 content;
        std::string name;

        auto operator<=>(const identity&) const = default;
    };
    static identity identity_of(const image& described);

    profile& profile_;
    image_opener& opener_;
    const bool wants_files_;
    std::map<identity, u32> numbers_;

    // These are indexed by image number.
    std::vector<u32> binary_numbers_; ///< no_index until asked for
    std::vector<u32> recordings_;
    std::vector<std::shared_ptr<opened_image>> opened_; ///< null until asked for
};

} // namespace op
