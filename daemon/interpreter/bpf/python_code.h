#pragma once

// Identifies and describes CPython's code objects.

#include "daemon/interpreter/bpf/common.h"

/// The contents of a str or a bytes object.
struct python_data {
    __u64 address, bytes;
    __u32 bytes_per_character;
};

/// Names and paths are compact strings, whose characters follow their header.
static __always_inline struct python_data python_string_at(const struct python_layout* layout, __u64 string)
{
    // From its lowest bit, the state has 2 bits of `interned`, 3 of `kind`, `compact` and `ascii`.
    const __u64 state = word_at(string + layout->string_state);
    const __u32 kind = (state >> 2) & 7, is_compact = (state >> 5) & 1, is_ascii = (state >> 6) & 1;
    const __u64 bytes = word_at(string + layout->object_length) * kind * is_compact;
    return (struct python_data){string + (is_ascii ? layout->ascii_data : layout->compact_data), bytes, kind};
}

static __always_inline struct python_data python_bytes_at(const struct python_layout* layout, __u64 object)
{
    return (struct python_data){object + layout->bytes_data, word_at(object + layout->object_length), 1};
}

/// Mixes in the data's address, its size, and its last bytes.
static __always_inline __u64 mix_python_data(__u64 hash, struct python_data data)
{
    __u64 tail[4] = {0};
    const __u64 size = at_most(data.bytes, sizeof tail);
    read_user(tail, size, data.address + data.bytes - size);
    hash = mix(mix(hash, data.address), data.bytes);
    return mix(mix(mix(mix(hash, tail[0]), tail[1]), tail[2]), tail[3]);
}

static __always_inline int copy_python_text(char* into, __u64 room, struct python_data text,
                                            struct script_text_size* size)
{
    const __u64 bytes = at_most(text.bytes, room);
    size->bytes = bytes;
    size->bytes_per_character = text.bytes_per_character;
    return read_user(into, bytes, text.address) == 0;
}

/// Returns the id of a code object, and describes it to the collector if that has not been done. A freed
/// object's address is soon used again, so the id depends on the contents too.
__noinline __u64 identify_python_code(struct bpf_perf_event_data* context, __u64 code)
{
    struct sampled_script* sampled = entry_of(&sampled_scripts, 0);
    if (!sampled)
        return 0;
    const struct python_layout* layout = &sampled->interpreter.layout.python;
    const struct python_data name = python_string_at(layout, word_at(code + layout->code_name));
    const struct python_data path = python_string_at(layout, word_at(code + layout->code_path));
    const struct python_data table = python_bytes_at(layout, word_at(code + layout->code_line_table));
    const __u32 first_line = word_at(code + layout->code_first_line);
    const __u64 id =
        mix_python_data(mix_python_data(mix_python_data(mix(code, first_line), name), path), table);

    __u64* slot = slot_of_function(id);
    if (!slot || *slot == id)
        return id;
    struct script_function* function = &sampled->function;
    function->first_line = first_line;
    function->line_table_bytes = table.bytes;
    const int is_read =
        name.bytes != 0 &&
        copy_python_text(function->name, sizeof function->name, name, &function->name_size) &&
        copy_python_text(function->path, sizeof function->path, path, &function->path_size) &&
        read_user(function->line_table, at_most(table.bytes, most_line_table_bytes), table.address) == 0;
    if (is_read && send_function(context, sampled, id))
        *slot = id;
    return id;
}
