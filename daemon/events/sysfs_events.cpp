#include "daemon/events/sysfs_events.h"

#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"

namespace op {
namespace {

/// Null if `name` is not one of perf_event_attr's three config words.
u64* config_word(event_code& code, std::string_view name)
{
    if (name == "config")
        return &code.config;
    if (name == "config1")
        return &code.config1;
    if (name == "config2")
        return &code.config2;
    return nullptr;
}

/// A field's file in the `format` folder says where the value's bits go, lowest first, as in
/// "config:0-7,32-35".
void set_pmu_field(const system_view& system, const pmu& source, const std::string& field, u64 value,
                   event_code& code)
{
    if (u64* whole_word = config_word(code, field)) {
        *whole_word = value;
        return;
    }
    const std::string format_folder = source.folder() + "/format";
    const std::string format = system.text(strf("{}/{}", format_folder, field));
    std::string_view bit_positions = format;
    u64* word = config_word(code, take_until(bit_positions, ':'));
    if (!word)
        fail("the PMU {} has no event or field {}; they are listed in {}/events and {}", source.name, field,
             source.folder(), format_folder);

    constexpr i32 bits_in_word = 64;
    u64 bits_to_place = value;
    for (const i32 position : parse_number_list(field, bit_positions)) {
        const u64 bit = u64{1} << (position % bits_in_word);
        if ((bits_to_place & 1) != 0)
            *word |= bit;
        else
            *word &= ~bit;
        bits_to_place >>= 1;
    }
    if (bits_to_place != 0)
        fail("{:#x} does not fit the field {} of the PMU {}, which has the bits {}", value, field,
             source.name, bit_positions);
}

/// `term` is FIELD=NUMBER, or FIELD for FIELD=1.
void apply_field_term(const system_view& system, const pmu& source, std::string_view term, event_code& code)
{
    const bool has_value = term.find('=') != std::string_view::npos;
    std::string_view value_text = term;
    const std::string field = lower(trim(take_until(value_text, '=')));
    if (field == "period" || field == "freq")
        fail("{}= is not a field of the PMU; give the count after the event, as in {}/.../:100000", field,
             source.name);
    if (trim(value_text) == "?") // so sysfs marks a field that the user is to fill in
        return;
    const u64 value = has_value ? parse_in_range("the field " + field, value_text, 0, UINT64_MAX) : 1;
    set_pmu_field(system, source, field, value, code);
}

event_code encode_terms(const system_view& system, const pmu& source, const strings& terms)
{
    event_code code{source.type};
    for (const std::string& term : terms) {
        if (const std::optional<event_code> named = find_sysfs_event(system, source, term)) {
            code.config |= named->config;
            code.config1 |= named->config1;
            code.config2 |= named->config2;
        } else if (const std::optional<u64> raw_code = parse_raw_code(term)) {
            code.config = *raw_code;
        } else {
            apply_field_term(system, source, term, code);
        }
    }
    return code;
}

} // namespace

std::optional<u64> parse_raw_code(std::string_view text)
{
    if (!text.starts_with('r'))
        return std::nullopt;
    return parse_number(text.substr(1), 16);
}

strings list_sysfs_events(const system_view& system, const pmu& source)
{
    strings names = list_folder(system.path(source.folder() + "/events"));
    // NAME.scale, NAME.unit and the like only describe the event NAME.
    std::erase_if(names, [](const std::string& name) { return name.find('.') != std::string::npos; });
    return names;
}

std::optional<event_code> find_sysfs_event(const system_view& system, const pmu& source,
                                           std::string_view name)
{
    for (const std::string& listed : list_sysfs_events(system, source)) {
        if (folded_event_name(listed) != folded_event_name(name))
            continue;
        const std::string terms = system.text(strf("{}/events/{}", source.folder(), listed));
        event_code code{source.type};
        for (const std::string& term : split_list(terms))
            apply_field_term(system, source, term, code);
        return code;
    }
    return std::nullopt;
}

std::vector<event_code> encode_sysfs_name(const system_view& system, const std::vector<pmu>& pmus,
                                          const std::string& name)
{
    std::vector<event_code> core_codes;
    std::vector<event_code> other_codes;
    strings spellings;
    for (const pmu& source : pmus) {
        const std::optional<event_code> code = find_sysfs_event(system, source, name);
        if (!code)
            continue;
        if (source.is_core)
            core_codes.push_back(*code);
        else
            other_codes.push_back(*code);
        spellings.push_back(strf("{}/{}/", source.name, name));
    }
    if (!core_codes.empty())
        return core_codes;
    if (other_codes.size() > 1)
        fail("several PMUs have an event {}; give one of {}", name, join(spellings, ", "));
    return other_codes;
}

std::vector<event_code> encode_pmu_terms(const system_view& system, const std::vector<pmu>& pmus,
                                         const std::string& text)
{
    std::string_view rest = text;
    const std::string pmu_name = lower(trim(take_until(rest, '/')));
    const bool has_closing_slash = rest.find('/') != std::string_view::npos;
    const strings terms = split_list(take_until(rest, '/'));
    if (!has_closing_slash || terms.empty() || !rest.empty())
        fail("the event {} is not of the form PMU/NAME/ or PMU/FIELD=NUMBER,.../; see ophelp(1)", text);

    strings known_pmus;
    for (const pmu& source : pmus) {
        if (lower(source.name) == pmu_name)
            return {encode_terms(system, source, terms)};
        known_pmus.push_back(source.name);
    }
    const bool may_mean_all_cores = pmu_name == "cpu" && terms.size() == 1;
    if (may_mean_all_cores) {
        std::vector<event_code> codes = encode_sysfs_name(system, pmus, terms[0]);
        if (!codes.empty())
            return codes;
    }
    fail("the event {} needs a PMU named {}, and this machine has only {}", text, pmu_name,
         join(known_pmus, ", "));
}

} // namespace op
