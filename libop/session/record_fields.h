#pragma once

#include "libop/session/records.h"
#include "libop/session/tagged.h"

/// The tags of format 2, as doc/session-format.md lists them. A tag is never given another meaning.
namespace op::tagged {

/// The only field of a payload that is a list.
template <typename Item>
struct list_of {
    std::vector<Item> items;
};

template <typename T>
requires requires(T& list)
{
    list.items;
}
void fields(auto& field, T& list)
{
    field(1, list.items);
}

void fields(auto& field, maybe_const<label> auto& one)
{
    field(1, one.key);
    field(2, one.value);
}

/// A label_set is one string in memory, and a list of labels in a record.
inline void fields(field_writer& field, const label_set& labels)
{
    field(1, labels.list());
}

inline void fields(field_reader& field, label_set& labels)
{
    constexpr size_t most_labels_in_a_set = 64;
    label next;
    field(1, next);
    if (labels.set(next.key, next.value).list().size() > most_labels_in_a_set)
        fail("a sample has more than the limit of {} labels", most_labels_in_a_set);
}

void fields(auto& field, maybe_const<event> auto& sampled)
{
    field(1, sampled.name);
    field(2, sampled.description);
    field(3, sampled.count);
    field(4, sampled.unit_mask);
    field(5, sampled.mask_name);
    field(6, sampled.kernel);
    field(7, sampled.user);
    field(8, sampled.weighted);
    field(9, sampled.unit);
}

void fields(auto& field, maybe_const<recording_info> auto& info)
{
    field(1, info.host);
    field(2, info.kernel_release);
    field(3, info.architecture);
    field(4, info.cpu_name);
    field(5, info.cpu_khz);
    field(6, info.cpu_count);
    field(7, info.events);
    field(8, info.separate_lib);
    field(9, info.separate_kernel);
    field(10, info.callgraph_depth);
    field(11, info.notes);
    field(12, info.recorded_by);
    field(13, info.separate_cgroup);
    field(14, info.labels);
    field(15, info.predates_labels);
    field(16, info.is_system_wide);
}

void fields(auto& field, maybe_const<segment_entry> auto& entry)
{
    field(1, entry.id);
    field(2, entry.span.start);
    field(3, entry.span.end);
    field(4, entry.intervals);
    field(5, entry.length);
    field(6, entry.footprint);
    field(7, entry.samples);
    field(8, entry.signature);
}

void fields(auto& field, maybe_const<manifest> auto& contents)
{
    field(1, contents.info);
    field(2, contents.next_id);
    field(3, contents.dropped_samples);
    field(4, contents.dropped_until);
    field(5, contents.segments);
}

void fields(auto& field, maybe_const<segment_header> auto& header)
{
    field(1, header.info);
    field(2, header.replaces);
}

void fields(auto& field, maybe_const<counter_time> auto& time)
{
    field(1, time.event);
    field(2, time.wanted);
    field(3, time.counted);
}

void fields(auto& field, maybe_const<counters> auto& trouble)
{
    constexpr u32 first_counter_tag = 2;
    field(1, trouble.counter_times);
    for (u32 number = 0; number < trouble.values.size(); ++number)
        field(first_counter_tag + number, trouble.values[number]);
}

void fields(auto& field, maybe_const<file_length> auto& file)
{
    field(1, file.path);
    field(2, file.length);
}

void fields(auto& field, maybe_const<file_piece> auto& piece)
{
    field(1, piece.path);
    field(2, piece.bytes);
}

void fields(auto& field, maybe_const<interval_id> auto& id)
{
    field(1, id.run);
    field(2, id.first);
    field(3, id.last);
}

void fields(auto& field, maybe_const<interval_record> auto& record)
{
    field(1, record.span.start);
    field(2, record.span.end);
    field(3, record.samples);
    field(4, record.trouble);
    field(5, record.grown_files);
    field(6, record.ids);
    field(7, record.slice_borders);
}

void fields(auto& field, maybe_const<load_segment> auto& segment)
{
    field(1, segment.offset.value);
    field(2, segment.address.value);
    field(3, segment.size);
    field(4, segment.executable);
}

void fields(auto& field, maybe_const<image> auto& described)
{
    field(1, described.kind);
    field(2, described.name);
    field(3, described.section);
    field(4, described.content.build_id);
    field(5, described.content.code);
    field(6, described.content.names);
    field(7, described.content.lines);
    field(8, described.instance);
    field(9, described.machine);
    field(10, described.segments);
    field(11, described.size);
    field(12, described.mtime);
    field(13, described.ctime);
    field(14, described.inode);
    field(15, described.bytes);
    field(16, described.tgid);
    field(17, described.low.value);
    field(18, described.high.value);
    field(19, described.problem);
    field(20, described.is_private);
}

void fields(auto& field, maybe_const<std::pair<u64, source_line>> auto& row)
{
    field(1, row.first);
    field(2, row.second.file);
    field(3, row.second.line);
}

void fields(auto& field, maybe_const<saved_inlining::call> auto& call)
{
    field(1, call.caller);
    field(2, call.function);
    field(3, call.site.file);
    field(4, call.site.line);
}

void fields(auto& field, maybe_const<saved_inlining::range> auto& range)
{
    field(1, range.distance);
    field(2, range.call);
}

void fields(auto& field, maybe_const<saved_symbol> auto& saved)
{
    field(1, saved.function.start.value);
    field(2, saved.function.size);
    field(3, saved.function.name);
    field(4, saved.function.aliases);
    field(5, saved.code);
    field(6, saved.lines);
    field(7, saved.inlining.calls);
    field(8, saved.inlining.ranges);
}

void fields(auto& field, maybe_const<count_group> auto& group)
{
    field(1, group.event);
    field(2, group.labels);
    field(3, group.places);
    field(4, group.counts);
    field(5, group.values);
    field(6, group.slice);
}

void fields(auto& field, maybe_const<counts_record> auto& counts)
{
    field(1, counts.groups);
    field(2, counts.frames);
    field(3, counts.parents);
    field(4, counts.node_frames);
}

} // namespace op::tagged
