#pragma once

#include "libpp/output/code_kinds.h"
#include "libpp/output/name_pairing.h"

#include <nlohmann/json.hpp>

namespace op {

/// The functions of the HTML report. All inlined copies of a function are one with its own code, and so are
/// its two versions in a comparison.
class html_functions {
public:
    /// `sides` is the profile, and in a comparison then its baseline. With `long_names`, images have paths.
    html_functions(const std::vector<const profile*>& sides, bool long_names);

    u32 number_of(u32 side, u32 function_number) const { return numbers_[side][function_number]; }
    code_kind kind_of(u32 number) const { return functions_[number].kind; }
    /// A frame that is no code, such as a process or a label's value.
    u32 add_heading(const std::string& name);
    /// The name of a stack's process, which is the same on both sides of a comparison.
    std::string process_name(const profile& side, const stack_row& row) const;
    /// Sets the page's "functions" and "images".
    void describe(nlohmann::json& page) const;

private:
    struct identity {
        std::string image;
        std::string whole_name;
        std::string file;         ///< keeps static functions of one name apart
        u32 namesakes_before = 0; ///< does so where there is no file, or only one

        auto operator<=>(const identity&) const = default;
    };
    struct page_function {
        std::string name;
        u32 image = 0;
        code_kind kind = code_kind::other;
        bool is_listed = false; ///< it has a row in the table
    };
    /// By image, file and name without parameters. It has no value if several functions have that name.
    using bare_names = std::map<identity, std::optional<identity>>;

    identity identity_of(const profile& side, u32 function_number, const function_lines& lines) const;
    void add_side(const profile& side, const std::vector<function_lines>& lines, const bare_names& symbols);
    u32 add_image(const binary& holder);

    std::optional<name_pairing> pairing_;
    bool long_names_;
    interner<identity> identities_;
    std::vector<page_function> functions_; ///< for each of `identities_`
    interner<std::string> images_;
    strings why_no_lines_; ///< for each of `images_`
    std::vector<std::vector<u32>> numbers_;
};

} // namespace op
