#include "libpp/output/renamed_functions.h"

#include "libpp/profile/made_up_names.h"

#include <array>
#include <set>

namespace op {
namespace {

using renamings = std::map<std::string, std::string>;

/// A JIT's and an interpreter's names follow other rules, and folded code has several.
bool has_compilers_name(const profile& side, const function& subject)
{
    const image_kind kind = side.binaries[subject.binary].kind;
    const bool is_compiled =
        kind == image_kind::file || kind == image_kind::kernel || kind == image_kind::module;
    return is_compiled && subject.found && subject.twins.empty();
}

/// One profile's members of a family.
struct family_side {
    std::set<std::string> names;
    fingerprint build;
    std::string cpu;
};

/// "helper" for "(anonymous namespace)::helper(int)". Empty unless it is C++ with internal linkage.
std::string bare_name_of_static(const profile& side, u32 function_number)
{
    const std::string& symbol = side.functions[function_number].system_name;
    if (!symbol.starts_with("_Z"))
        return {};
    const std::string scoped = origin_name_of(side, function_number, demangling::short_names);
    const std::string bare = scoped.substr(scoped.rfind(':') + 1);
    const bool is_static = symbol.find(strf("L{}{}", bare.size(), bare)) != std::string::npos;
    const bool is_in_unnamed_namespace = symbol.find("_GLOBAL__N_") != std::string::npos;
    return (is_static || is_in_unnamed_namespace) && !bare.starts_with("operator") ? bare : "";
}

class rename_finder {
public:
    void add_side(const profile& side, size_t side_number)
    {
        for (u32 number = 0; number < side.functions.size(); ++number)
            if (has_compilers_name(side, side.functions[number]))
                add_function(side, number, side_number);
    }

    renamings finish()
    {
        for (const auto& [bare, origins] : statics_by_bare_name_)
            if (origins.size() == 1 && origins_.contains(bare) && !symbol_origins_.contains(bare))
                origins_[bare] = *origins.begin();
        const renamings merged = merged_families();
        for (auto& [whole, origin] : origins_)
            if (const auto family = merged.find(origin); family != merged.end())
                origin = family->second;
        std::erase_if(origins_, [](const auto& entry) { return entry.first == entry.second; });
        return std::move(origins_);
    }

private:
    void add_function(const profile& side, u32 number, size_t side_number)
    {
        const function& subject = side.functions[number];
        const std::string origin = origin_name_of(side, number, demangling::normal);
        origins_[side.whole_name(number)] = origin;
        if (subject.inlined_into == no_index) {
            symbol_origins_.insert(origin);
            if (const std::string bare = bare_name_of_static(side, number); !bare.empty())
                statics_by_bare_name_[bare].insert(origin);
        }
        family_side& members = families_[family_of(origin, subject.source->has_go_table())][side_number];
        members.names.insert(origin);
        members.build = side.image_of(subject.binary).content;
        members.cpu = side.data.recordings[side.binaries[subject.binary].recording].cpu_name;
    }

    /// Nothing tells which lambda became which, so all of one function are added up.
    renamings merged_families() const
    {
        renamings merged;
        for (const auto& [family, sides] : families_) {
            const auto& [olds, news] = sides;
            const bool names_are_stable = olds.build == news.build && olds.cpu == news.cpu;
            if (names_are_stable || olds.names.empty() || news.names.empty() || olds.names == news.names)
                continue;
            const bool is_one_function = olds.names.size() == 1 && news.names.size() == 1;
            for (const family_side& side : sides)
                for (const std::string& name : side.names)
                    merged[name] = is_one_function ? *news.names.begin() : family;
        }
        return merged;
    }

    renamings origins_;                    ///< by whole name
    std::set<std::string> symbol_origins_; ///< of the functions that are not inlined
    std::map<std::string, std::set<std::string>> statics_by_bare_name_;
    std::map<std::string, std::array<family_side, 2>> families_;
};

} // namespace

std::map<std::string, std::string> find_renamed_functions(const profile& before, const profile& after)
{
    rename_finder finder;
    finder.add_side(before, 0);
    finder.add_side(after, 1);
    return finder.finish();
}

std::string origin_name_of(const profile& side, u32 function_number, demangling mode)
{
    const function& subject = side.functions[function_number];
    if (!has_compilers_name(side, subject))
        return subject.name;
    const std::string origin = origin_of_symbol(subject.system_name, subject.source->has_go_table());
    return printable(demangle(origin, mode, /*with_parameters=*/true, subject.source->mangling_of(origin)));
}

} // namespace op
