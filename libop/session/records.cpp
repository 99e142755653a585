#include "libop/session/records.h"

#include "libop/model/count_table.h"
#include "libop/session/format_1.h"
#include "libop/session/record_fields.h"
#include "libutil++/base/hash.h"

namespace op {
namespace {

void check_span(const time_span& span)
{
    if (span.start < 0 || span.end < span.start || span.end > INT64_MAX / 2)
        fail("a time span is impossible");
}

} // namespace

std::vector<time_span> interval_record::slices() const
{
    std::vector<time_span> parts{span};
    for (const i64 stored : slice_borders) {
        const i64 border = std::clamp(stored, parts.back().start, span.end);
        parts.back().end = border;
        parts.push_back({border, span.end});
    }
    return parts;
}

u64 signature_of(const recording_info& info)
{
    return hash_bytes(tagged::encode(info));
}

std::string encode(const manifest& contents)
{
    return byte_writer().put(session_format_version).raw(tagged::encode(contents)).data;
}

std::string encode(const segment_header& header)
{
    return tagged::encode(header);
}

std::string encode(const interval_record& record)
{
    return tagged::encode(record);
}

std::string encode(const image& described)
{
    return tagged::encode(described);
}

std::string encode(const std::vector<const saved_symbol*>& symbols)
{
    return tagged::encode(tagged::list_of<const saved_symbol*>{symbols});
}

std::string encode(const std::vector<const label_set*>& label_sets)
{
    return tagged::encode(tagged::list_of<const label_set*>{label_sets});
}

std::string encode(const counts_record& counts)
{
    return tagged::encode(counts);
}

std::string encode(std::vector<file_piece> pieces)
{
    return tagged::encode(tagged::list_of<file_piece>{std::move(pieces)});
}

u32 format_version_of(std::string_view manifest_payload)
{
    return byte_reader(manifest_payload).get<u32>();
}

manifest decode_manifest(std::string_view payload)
{
    byte_reader in(payload);
    manifest contents;
    if (in.get<u32>() == 1) {
        contents = format_1::decode_manifest(in.rest());
    } else {
        contents = tagged::decode<manifest>(in.rest());
        contents.info_signature = signature_of(contents.info);
    }
    for (const segment_entry& entry : contents.segments)
        check_span(entry.span);
    return contents;
}

segment_header decode_segment_header(u32 format, std::string_view payload)
{
    return format == 1 ? format_1::decode_segment_header(payload) : tagged::decode<segment_header>(payload);
}

interval_record decode_interval(u32 format, std::string_view payload)
{
    interval_record record =
        format == 1 ? format_1::decode_interval(payload) : tagged::decode<interval_record>(payload);
    check_span(record.span);
    if (record.slice_borders.size() >= count_table::most_slices)
        fail("an interval has more than the limit of {} slices", count_table::most_slices);
    return record;
}

image decode_image(u32 format, std::string_view payload)
{
    image described = format == 1 ? format_1::decode_image(payload) : tagged::decode<image>(payload);
    if (described.kind > last_image_kind) {
        described.kind = image_kind::unknown;
        described.problem = "it is a kind of code that this version does not know; use a newer opsuite";
    }
    return described;
}

std::vector<saved_symbol> decode_symbols(u32 format, std::string_view payload)
{
    return format == 1 ? format_1::decode_symbols(payload)
                       : tagged::decode<tagged::list_of<saved_symbol>>(payload).items;
}

std::vector<label_set> decode_label_sets(std::string_view payload)
{
    return tagged::decode<tagged::list_of<label_set>>(payload).items;
}

std::vector<file_piece> decode_file_pieces(std::string_view payload)
{
    return tagged::decode<tagged::list_of<file_piece>>(payload).items;
}

counts_record decode_counts(u32 format, std::string_view payload)
{
    return format == 1 ? format_1::decode_counts(payload) : tagged::decode<counts_record>(payload);
}

counts_record decode_stacks(u32 format, std::string_view payload)
{
    return format == 1 ? format_1::decode_stacks(payload) : tagged::decode<counts_record>(payload);
}

} // namespace op
