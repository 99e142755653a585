#include "daemon/events/sysfs_events.h"

#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"

namespace op {
namespace {

u64* config_word(event_code& code, std::string_view name)
{
    return name == "config"    ? &code.config
           : name == "config1" ? &code.config1
           : name == "config2" ? &code.config2
                               : nullptr;
}

/// A field's file under `format` says where its bits go, lowest first, as in "config:0-7,32-35".
void set_field(const system_view& system, const pmu& source, const std::string& field, u64 value,
               event_code& code)
{
    if (u64* whole = config_word(code, field)) {
        *whole = value;
        return;
    }
    const std::string format_folder = source.folder() + "/format";
    const std::string format = system.text(strf("{}/{}", format_folder, field));
    std::string_view bits = format;
    u64* word = config_word(code, take_until(bits, ':'));
    if (!word)
        fail("the PMU {} has no event or field {}; they are listed in {}/events and {}", source.name, field,
             source.folder(), format_folder);
    u64 rest = value;
    for (const i32 bit : parse_number_list(field, bits)) {
        const u64 mask = u64{1} << (bit & 63);
        *word = (rest & 1) != 0 ? *word | mask : *word & ~mask;
        rest >>= 1;
    }
    if (rest != 0)
        fail("{:#x} does not fit the field {} of the PMU {}, which has the bits {}", value, field,
             source.name, bits);
}

/// FIELD=NUMBER, or FIELD for FIELD=1.
void apply_field(const system_view& system, const pmu& source, std::string_view term, event_code& code)
{
    const bool has_value = term.find('=') != std::string_view::npos;
    const std::string field = lower(trim(take_until(term, '=')));
    if (field == "period" || field == "freq")
        fail("{}= is not a field of the PMU; give the count after the event, as in {}/.../:100000", field,
             source.name);
    if (trim(term) == "?") // sysfs leaves this one to the user
        return;
    const u64 value = has_value ? parse_in_range("the field " + field, term, 0, UINT64_MAX) : 1;
    set_field(system, source, field, value, code);
}

event_code encode_terms(const system_view& system, const pmu& source, const strings& terms)
{
    event_code code{source.type};
    for (const std::string& term : terms) {
        const auto raw = term.starts_with('r') ? parse_number(term.substr(1), 16) : std::nullopt;
        if (const auto named = find_sysfs_event(system, source, term))
            code = {source.type, code.config | named->config, code.config1 | named->config1,
                    code.config2 | named->config2};
        else if (raw)
            code.config = *raw;
        else
            apply_field(system, source, term, code);
    }
    return code;
}

} // namespace

strings list_sysfs_events(const system_view& system, const pmu& source)
{
    strings names = list_folder(system.path(source.folder() + "/events"));
    // NAME.scale, NAME.unit and the like describe the event NAME.
    std::erase_if(names, [](auto& name) { return name.find('.') != std::string::npos; });
    return names;
}

std::optional<event_code> find_sysfs_event(const system_view& system, const pmu& source,
                                           std::string_view name)
{
    for (const std::string& listed : list_sysfs_events(system, source)) {
        if (folded_event_name(listed) != folded_event_name(name))
            continue;
        event_code code{source.type};
        for (const std::string& term : split_list(system.text(strf("{}/events/{}", source.folder(), listed))))
            apply_field(system, source, term, code);
        return code;
    }
    return std::nullopt;
}

std::vector<event_code> encode_sysfs_name(const system_view& system, const std::string& name)
{
    std::vector<event_code> of_cores, of_others;
    strings spellings;
    for (const pmu& source : list_pmus(system)) {
        if (const auto code = find_sysfs_event(system, source, name)) {
            (source.is_core ? of_cores : of_others).push_back(*code);
            spellings.push_back(strf("{}/{}/", source.name, name));
        }
    }
    if (of_cores.empty() && of_others.size() > 1)
        fail("several PMUs have an event {}; give one of {}", name, join(spellings, ", "));
    return of_cores.empty() ? of_others : of_cores;
}

std::vector<event_code> encode_pmu_terms(const system_view& system, const std::string& text)
{
    std::string_view rest = text;
    const std::string name = lower(trim(take_until(rest, '/')));
    const bool is_closed = rest.find('/') != std::string_view::npos;
    const strings terms = split_list(take_until(rest, '/'));
    if (!is_closed || terms.empty() || !rest.empty())
        fail("the event {} is not of the form PMU/NAME/ or PMU/FIELD=NUMBER,.../; see ophelp(1)", text);
    strings names;
    for (const pmu& source : list_pmus(system)) {
        if (lower(source.name) == name)
            return {encode_terms(system, source, terms)};
        names.push_back(source.name);
    }
    if (name == "cpu" && terms.size() == 1)
        if (std::vector<event_code> codes = encode_sysfs_name(system, terms[0]); !codes.empty())
            return codes;
    fail("the event {} needs a PMU named {}, and this machine has only {}", text, name, join(names, ", "));
}

} // namespace op
