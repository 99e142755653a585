#pragma once

#include "libpp/profile/binary_resolver.h"

namespace op {

/// Fills `profile::functions` and `profile::source_files`. Each method returns a number in one of them, and
/// adds the entry if it is new.
class function_resolver {
public:
    function_resolver(profile& result, const profile_options& options, binary_resolver& binaries)
        : profile_(result), options_(options), binaries_(binaries)
    {
    }

    /// With `found` null, the one function that stands for all of the binary's unnamed code.
    u32 function_of(u32 image_number, const symbol* found);
    /// The function that `level` names, as inlined into the function `outer`.
    u32 inlined_function(u32 outer, const source_frame& level);
    /// no_index if `level` has no file.
    u32 source_of(u32 binary_number, const source_frame& level);

private:
    /// What makes code in two images one function.
    struct identity {
        u32 binary;
        std::string section;      ///< in a module, addresses count from the start of each section
        std::optional<u64> start; ///< nothing for unnamed code, and for variants
        std::optional<std::string> variants_name;
        bool is_selected = true; ///< -i and -e may pick among variants

        auto operator<=>(const identity&) const = default;
    };

    u32 find_or_add(u32 image_number, const symbol* found);
    identity identity_of(u32 image_number, const symbol* found);
    function named_function(const identity& wanted, u32 image_number, const symbol& found);
    void look_up_first_line(function& described, op_bfd& source, const symbol& found);
    function unnamed_code(u32 binary_number, u32 image_number);
    std::string shown_name(const std::string& system_name, op_bfd& source) const;
    bool is_named_by(const strings& patterns, const std::string& name, const strings& aliases,
                     mangling scheme) const;
    bool selects_inlined(const std::string& name, const function& host) const;
    bool passes_symbol_filters(const std::string& name, const strings& aliases = {},
                               mangling scheme = mangling::evident) const;

    profile& profile_;
    const profile_options& options_;
    binary_resolver& binaries_;
    std::map<identity, u32> function_numbers_;
    std::map<std::pair<u32, std::string>, u32> inlined_numbers_;         ///< by outer function and name
    std::map<std::pair<u32, const source_record*>, u32> source_numbers_; ///< by binary and record

    // A cache in front of `function_numbers_`, which is too slow to ask for every sampled address.
    frame_table cached_starts_;
    std::vector<u32> cached_functions_; ///< by the numbers of `cached_starts_`
};

} // namespace op
