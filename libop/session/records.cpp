#include "libop/session/records.h"

#include <type_traits>

namespace op {
namespace {

// Each record's fields are listed once, in fields(); packer and unpacker walk that list.
template <typename T, typename Record>
concept maybe_const = std::is_same_v<std::remove_const_t<T>, Record>;

void fields(auto& io, maybe_const<event> auto& e)
{
    io(e.name, e.description, e.count, e.unit_mask, e.mask_name, e.kernel, e.user, e.weighted);
}
void fields(auto& io, maybe_const<recording_info> auto& r)
{
    io(r.host, r.kernel_release, r.architecture, r.cpu_name, r.cpu_khz, r.cpu_count, r.events, r.separate_lib,
       r.separate_kernel, r.callgraph_depth, r.notes);
    io.appended(r.recorded_by);
}
void fields(auto& io, maybe_const<segment_entry> auto& s)
{
    io(s.id, s.span.start, s.span.end, s.intervals, s.length, s.footprint, s.samples, s.signature);
}
void fields(auto& io, maybe_const<manifest> auto& m)
{
    io(m.info, m.next_id, m.dropped_samples, m.dropped_until, m.segments);
}
void fields(auto& io, maybe_const<segment_header> auto& h)
{
    io(h.info, h.replaces);
}
void fields(auto& io, maybe_const<std::pair<std::string, u64>> auto& p)
{
    io(p.first, p.second);
}
void fields(auto& io, maybe_const<interval_record> auto& r)
{
    io(r.span.start, r.span.end, r.samples, r.trouble, r.lengths);
}
void fields(auto& io, maybe_const<counter_time> auto& t)
{
    io(t.event, t.wanted, t.counted);
}
void fields(auto& io, maybe_const<counters> auto& c)
{
    io(c[counter::lost_samples], c[counter::lost_records], c[counter::throttles], c[counter::shed_samples],
       c[counter::unstored_samples], c[counter::filtered_samples]);
    io.appended(c[counter::hardware_drops], c[counter::job_time], c[counter::time_in_short_tasks],
                c[counter::time_in_set_id_programs], c[counter::time_in_kernel],
                c[counter::time_otherwise_unsampled], c.counter_times);
}
void fields(auto& io, maybe_const<load_segment> auto& s)
{
    io(s.offset.value, s.address.value, s.size, s.executable);
}
void fields(auto& io, maybe_const<image> auto& i)
{
    io(i.kind, i.name, i.section, i.content.build_id, i.content.code, i.content.names, i.content.lines,
       i.instance, i.machine);
    io(i.segments, i.size, i.mtime, i.ctime, i.inode, i.bytes, i.tgid, i.low.value, i.high.value, i.problem);
}
void fields(auto& io, maybe_const<std::pair<u64, source_line>> auto& l)
{
    io(l.first, l.second.file, l.second.line);
}
void fields(auto& io, maybe_const<saved_symbol> auto& s)
{
    io(s.function.start.value, s.function.size, s.function.name, s.function.aliases, s.code, s.lines);
}

template <typename T>
constexpr bool is_list = false;
template <typename T>
constexpr bool is_list<std::vector<T>> = true;
template <typename T>
constexpr bool is_number = std::is_integral_v<T> || std::is_enum_v<T>;

/// A nested record is stored with its length, so that a later version can append fields to it.
struct packer {
    byte_writer out;

    void operator()(const auto&... values) { (one(values), ...); }

    /// Fields that the first release lacks. They are left out while they say nothing, so that its records
    /// encode to the same bytes again, which segments' signatures rely on.
    template <typename... Values>
    void appended(const Values&... values)
    {
        if (((values != Values()) || ...))
            (one(values), ...);
    }

    template <typename T>
    void one(const T& value)
    {
        if constexpr (is_number<T>) {
            out.varint(static_cast<u64>(value));
        } else if constexpr (std::is_same_v<T, std::string>) {
            out.string(value);
        } else if constexpr (std::is_pointer_v<T>) {
            one(*value);
        } else if constexpr (is_list<T>) {
            out.varint(value.size());
            for (const auto& item : value)
                one(item);
        } else {
            packer inner;
            fields(inner, value);
            out.string(inner.out.data);
        }
    }
};

struct unpacker {
    byte_reader in;

    void operator()(auto&... values) { (one(values), ...); }

    void appended(auto&... values) { ((in.done() ? void() : one(values)), ...); }

    template <typename T>
    void one(T& value)
    {
        if constexpr (is_number<T>) {
            value = static_cast<T>(in.varint());
        } else if constexpr (std::is_same_v<T, std::string>) {
            value = in.string();
        } else if constexpr (is_list<T>) {
            for (size_t count = in.count(); count != 0; --count)
                one(value.emplace_back());
        } else {
            unpacker inner{in.part(in.varint())};
            fields(inner, value);
        }
    }
};

std::string packed(const auto&... values)
{
    packer io;
    io(values...);
    return std::move(io.out.data);
}

template <typename T>
T unpacked(std::string_view payload)
{
    T value;
    unpacker{byte_reader(payload)}(value);
    return value;
}

void check_span(const time_span& span)
{
    if (span.start < 0 || span.end < span.start || span.end > INT64_MAX / 2)
        fail("a time span is impossible");
}

} // namespace

std::string encode(const manifest& m)
{
    return byte_writer().put(session_format_version).raw(packed(m)).data;
}

std::string encode(const segment_header& header)
{
    return packed(header);
}

std::string encode(const interval_record& record)
{
    return packed(record);
}

std::string encode(const image& described)
{
    return packed(described);
}

std::string encode(const std::vector<const saved_symbol*>& symbols)
{
    return packed(symbols);
}

u32 format_version_of(std::string_view payload)
{
    return byte_reader(payload).get<u32>();
}

manifest decode_manifest(std::string_view payload)
{
    auto result = unpacked<manifest>(byte_reader(payload).skip(sizeof session_format_version).rest());
    for (const segment_entry& entry : result.segments)
        check_span(entry.span);
    return result;
}

segment_header decode_segment_header(std::string_view payload)
{
    return unpacked<segment_header>(payload);
}

interval_record decode_interval(std::string_view payload)
{
    auto result = unpacked<interval_record>(payload);
    check_span(result.span);
    return result;
}

image decode_image(std::string_view payload)
{
    return unpacked<image>(payload);
}

std::vector<saved_symbol> decode_symbols(std::string_view payload)
{
    return unpacked<std::vector<saved_symbol>>(payload);
}

} // namespace op
