#include "libpp/sources/source_match.h"

#include "libutil++/os/process.h"

namespace op {
namespace {

bool source_has_changed(const source_evidence& evidence, const source_file& file, const source_place& place)
{
    if (evidence.has_md5())
        return !has_checksum(file, evidence.record.md5);
    constexpr i64 coarsest_mtime = 2 * second; // FAT's, which may round a binary's down
    const i64 mtime_tolerance = evidence.is_script ? 0 : coarsest_mtime;
    const bool mtimes_are_comparable = place.is_original && evidence.binary_mtime != 0;
    const bool is_newer = mtimes_are_comparable && file.mtime > evidence.binary_mtime + mtime_tolerance;
    const bool is_too_short = evidence.last_sampled_line > file.lines.size();
    return is_newer || is_too_short;
}

size_t common_prefix_length(const std::string& left, const std::string& right)
{
    const auto first_difference = std::mismatch(left.begin(), left.end(), right.begin(), right.end()).first;
    return static_cast<size_t>(first_difference - left.begin());
}

/// Greater is likelier. The members are compared in order, so the first matters most.
struct source_likelihood {
    bool is_unchanged_at_stated_place;
    size_t functions_found;
    bool is_unchanged;
    i64 negated_rank;
    size_t nearness_to_binary;

    auto operator<=>(const source_likelihood&) const = default;
};

source_likelihood likelihood_of(const source_candidate& candidate, const source_evidence& evidence)
{
    return {.is_unchanged_at_stated_place =
                !candidate.has_changed && candidate.place.kind == place_kind::stated,
            .functions_found = candidate.functions_found,
            .is_unchanged = !candidate.has_changed,
            .negated_rank = -i64{candidate.place.rank},
            .nearness_to_binary = common_prefix_length(candidate.file->path, evidence.binary_path)};
}

/// A file with another MD5 is either an edited copy or an unrelated file of the same name. Only its place or
/// its functions can show it to be the former.
source_match match_with_wrong_md5(const source_candidate& best)
{
    const bool is_edited_copy = best.place.kind == place_kind::stated || best.functions_found != 0;
    if (is_edited_copy)
        return {.file = best.file, .doubt = source_doubt::changed};
    return {.other = best.file->path};
}

source_match match_without_md5(const source_evidence& evidence, const source_candidate& best,
                               const std::vector<source_candidate>& candidates)
{
    // A function that starts with inlined code seems to start in a header, so only a unit's main file is
    // expected to name its functions.
    const bool should_name_functions = evidence.record.unit && !evidence.functions.empty();
    const bool lacks_functions = should_name_functions && best.functions_found == 0;
    if (lacks_functions && best.place.kind != place_kind::stated)
        return {.file = best.file, .doubt = source_doubt::lacks_functions};
    if (best.has_changed)
        return {.file = best.file, .doubt = source_doubt::changed};
    for (const source_candidate& rival : candidates)
        if (rival.place.rank == best.place.rank && rival.file->lines != best.file->lines)
            return {.file = best.file, .doubt = source_doubt::has_rival, .other = rival.file->path};
    if (best.place.kind == place_kind::guessed)
        return {.file = best.file, .doubt = source_doubt::part_of_path};
    return {.file = best.file};
}

} // namespace

source_candidate examine_source(const source_evidence& evidence, const source_file& file,
                                const source_place& place)
{
    size_t functions_found = 0;
    for (const function* sampled : evidence.functions)
        if (names_function_at(file, sampled->system_name, sampled->declared.line))
            ++functions_found;
    return {&file, place, source_has_changed(evidence, file, place), functions_found};
}

source_match choose_source(const source_evidence& evidence, const std::vector<source_candidate>& candidates)
{
    if (candidates.empty())
        return {};
    const auto is_less_likely = [&](const source_candidate& left, const source_candidate& right) {
        return likelihood_of(left, evidence) < likelihood_of(right, evidence);
    };
    const source_candidate& best = *std::max_element(candidates.begin(), candidates.end(), is_less_likely);
    return evidence.has_md5() ? match_with_wrong_md5(best) : match_without_md5(evidence, best, candidates);
}

} // namespace op
