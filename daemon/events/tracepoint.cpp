#include "daemon/events/tracepoint.h"

#include "daemon/events/tracefs.h"
#include "libutil++/base/bytes.h"
#include "libutil++/base/name_suggester.h"

namespace op {
namespace {

template <typename Signed>
u64 take_field_number(byte_reader& in, bool is_signed)
{
    const auto value = in.get<std::make_unsigned_t<Signed>>();
    return is_signed ? static_cast<u64>(i64{static_cast<Signed>(value)}) : u64{value};
}

/// Takes " offset:8;" or the like.
u32 take_field_property(std::string_view& line)
{
    std::string_view property = take_until(line, ';');
    take_until(property, ':');
    return static_cast<u32>(parse_number(trim(property)).value_or(0));
}

/// The line goes on as in "char prev_comm[16]; offset:8; size:16; signed:0;".
trace_field parse_field_line(std::string_view line)
{
    std::string_view declaration = trim(take_until(line, ';'));
    trace_field field;
    if (declaration.ends_with(']')) {
        field.kind = trace_field::shape::array;
        declaration = declaration.substr(0, declaration.rfind('['));
    } else if (declaration.starts_with("__data_loc ") || declaration.starts_with("__rel_loc ")) {
        field.kind = trace_field::shape::dynamic_array;
    }
    const size_t name_start = declaration.find_last_of(" *") + 1;
    field.name = declaration.substr(name_start);
    field.type = trim(declaration.substr(0, name_start));
    field.offset = take_field_property(line);
    field.size = take_field_property(line);
    field.is_signed = take_field_property(line) != 0;

    const bool fits_a_number = std::has_single_bit(field.size) && field.size <= sizeof(u64);
    if (field.kind == trace_field::shape::number && !fits_a_number)
        field.kind = trace_field::shape::array;
    return field;
}

std::optional<tracepoint> read_tracepoint(const std::string& tracefs, const std::string& name)
{
    if (name.find_first_of("/.") != std::string::npos)
        return std::nullopt;
    std::string_view within_subsystem = name;
    const std::string_view subsystem = take_until(within_subsystem, ':');
    const auto format = read_file(strf("{}/events/{}/{}/format", tracefs, subsystem, within_subsystem));
    if (!format)
        return std::nullopt;
    return parse_tracepoint_format(name, *format);
}

} // namespace

u64 trace_field::number_in(std::string_view raw) const
{
    byte_reader in(raw, std::endian::native);
    in.skip(offset);
    switch (size) {
    case sizeof(int8_t):
        return take_field_number<int8_t>(in, is_signed);
    case sizeof(int16_t):
        return take_field_number<int16_t>(in, is_signed);
    case sizeof(int32_t):
        return take_field_number<int32_t>(in, is_signed);
    default:
        return take_field_number<int64_t>(in, is_signed);
    }
}

std::string_view trace_field::text_in(std::string_view raw) const
{
    if (kind != shape::dynamic_array)
        return byte_reader(raw).skip(offset).part(size).c_string();
    const u64 place = number_in(raw);
    const u16 start = static_cast<u16>(place), length = static_cast<u16>(place >> 16);
    const u64 counted_from = type.starts_with("__rel_loc") ? u64{offset} + size : 0;
    return byte_reader(raw).skip(counted_from + start).part(length).c_string();
}

const trace_field* tracepoint::find(std::string_view field_name) const
{
    for (const trace_field& one : fields)
        if (lower(one.name) == lower(field_name))
            return &one;
    return nullptr;
}

const trace_field& tracepoint::field(std::string_view field_name) const
{
    const trace_field* found = find(field_name);
    if (!found)
        fail("this kernel's tracepoint {} has no field {}", name, field_name);
    return *found;
}

strings tracepoint::numeric_fields() const
{
    strings names;
    for (const trace_field& one : fields) {
        const bool is_bookkeeping = one.name.starts_with("common_") || one.name.starts_with("__");
        if (one.kind == trace_field::shape::number && !is_bookkeeping)
            names.push_back(one.name);
    }
    return names;
}

tracepoint parse_tracepoint_format(std::string name, std::string_view text)
{
    tracepoint parsed{std::move(name)};
    while (!text.empty()) {
        std::string_view line = trim(take_line(text));
        const std::string_view key = take_until(line, ':');
        if (key == "ID")
            parsed.id = parse_number(trim(line)).value_or(0);
        else if (key == "field")
            parsed.fields.push_back(parse_field_line(line));
    }
    if (parsed.id == 0)
        fail("tracefs gives the tracepoint {} no id", parsed.name);
    return parsed;
}

strings list_tracepoints(const system_view& system)
{
    const std::optional<std::string> tracefs = find_tracefs(system);
    if (!tracefs)
        return {};
    strings names = split_list(read_file(*tracefs + "/available_events").value_or(""), '\n');
    std::sort(names.begin(), names.end());
    return names;
}

std::optional<tracepoint> find_tracepoint(const system_view& system, const std::string& name)
{
    const std::optional<std::string> tracefs = find_tracefs(system);
    if (!tracefs)
        return std::nullopt;
    if (std::optional<tracepoint> as_typed = read_tracepoint(*tracefs, name))
        return as_typed;
    for (const std::string& listed : list_tracepoints(system))
        if (lower(listed) == lower(name))
            return read_tracepoint(*tracefs, listed);
    return std::nullopt;
}

std::string explain_unknown_tracepoint(const system_view& system, const std::string& name)
{
    const strings known = list_tracepoints(system);
    if (known.empty())
        return strf("cannot use the tracepoint {}: {}", name, why_no_tracefs(system));
    const auto without_subsystem = [](std::string_view whole) { return whole.substr(whole.find(':') + 1); };
    const std::string typed = lower(name);
    name_suggester suggester(without_subsystem(typed)); // the subsystem may be what is wrong
    for (const std::string& listed : known)
        suggester.consider(listed, without_subsystem(listed));
    const strings nearest = suggester.nearest();
    return strf("unknown tracepoint {}; {}", name,
                nearest.empty() ? "ophelp '*:*' lists them" : "near names are " + join(nearest, ", "));
}

} // namespace op
