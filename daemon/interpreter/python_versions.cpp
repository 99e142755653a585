// Where each version of CPython keeps what the eBPF program reads. The numbers are offsetof() of the members
// in that version's headers, which its patch releases keep.
#include "daemon/interpreter/python.h"
#include "libutil++/base/bytes.h"

namespace op {
namespace {

python_layout layout_of_3_9()
{
    python_layout layout{.calls = python_frame_per_call, .runtime_interpreters = 32};
    layout.interpreter_threads = 8;
    layout.thread_next = 8;
    layout.thread_frame = 24;
    layout.thread_id = 176;
    layout.frame_previous = 24;
    layout.frame_code = 32;
    layout.frame_instruction = 104;
    layout.code_first_line = 40;
    layout.code_bytecode = 48;
    layout.bytes_per_position = 1;
    layout.waiting_opcode = layout.quickened_waiting_opcode = 72; // YIELD_FROM
    layout.code_path = 104;
    layout.code_name = 112;
    layout.code_line_table = 120;
    layout.object_type = 8;
    layout.object_length = 16;
    layout.bytes_data = 32;
    layout.string_state = 32;
    layout.ascii_data = 48;
    layout.compact_data = 72;
    return layout;
}

python_layout layout_of_3_10()
{
    python_layout layout = layout_of_3_9();
    layout.calls = python_cframe_per_call;
    layout.thread_cframe = 48;
    layout.cframe_previous = 8;
    layout.frame_instruction = 96;
    layout.bytes_per_position = 2;
    return layout;
}

python_layout layout_of_3_11()
{
    python_layout layout = layout_of_3_10();
    layout.calls = python_cframe_of_frames;
    layout.runtime_interpreters = 40;
    layout.interpreter_threads = 16;
    layout.thread_frame = 0;
    layout.thread_cframe = 56;
    layout.thread_id = 152;
    layout.cframe_frame = 8;
    layout.cframe_previous = 16;
    layout.frame_previous = 48;
    layout.frame_instruction = 56;
    layout.code_first_line = 72;
    layout.code_path = 112;
    layout.code_name = 128;
    layout.code_line_table = 136;
    layout.code_instructions = 184;
    layout.waiting_opcode = layout.quickened_waiting_opcode = 86; // YIELD_VALUE
    return layout;
}

python_layout layout_of_3_12()
{
    python_layout layout = layout_of_3_11();
    layout.calls = python_shim_frames;
    layout.interpreter_threads = 72;
    layout.thread_id = 136;
    layout.cframe_frame = 0;
    layout.frame_code = 0;
    layout.frame_previous = 8;
    layout.frame_owner = 70;
    layout.code_first_line = 68;
    layout.code_instructions = 192;
    layout.waiting_opcode = layout.quickened_waiting_opcode = 150;
    layout.ascii_data = 40;
    layout.compact_data = 56;
    return layout;
}

/// From 3.13 on, _PyRuntime starts with a table of such offsets, _Py_DebugOffsets. This is where that has
/// one.
struct published_offset {
    __u32 python_layout::*member;
    u16 in_3_13, in_3_14;
};

constexpr size_t published_offsets_size = 648;
constexpr published_offset published_offsets[] = {
    {&python_layout::runtime_interpreters, 40, 40}, {&python_layout::interpreter_next, 64, 64},
    {&python_layout::interpreter_threads, 72, 72},  {&python_layout::thread_next, 168, 192},
    {&python_layout::thread_frame, 184, 208},       {&python_layout::thread_id, 192, 216},
    {&python_layout::frame_previous, 232, 256},     {&python_layout::frame_code, 240, 264},
    {&python_layout::frame_instruction, 248, 272},  {&python_layout::frame_owner, 264, 288},
    {&python_layout::code_path, 280, 320},          {&python_layout::code_name, 296, 336},
    {&python_layout::code_line_table, 304, 344},    {&python_layout::code_first_line, 312, 352},
    {&python_layout::code_instructions, 344, 384},  {&python_layout::object_length, 520, 600},
    {&python_layout::bytes_data, 528, 608},         {&python_layout::string_state, 544, 624},
    {&python_layout::ascii_data, 560, 640},
};

std::optional<python_layout> published_layout(u32 version, std::string_view table)
{
    if (table.size() != published_offsets_size || !table.starts_with("xdebugpy"))
        return std::nullopt;
    const auto entry_at = [&](size_t offset) { return byte_reader(table).skip(offset).get<u64>(); };
    // There each thread may run its own copy of the bytecode, and a string's state has other bits.
    constexpr size_t free_threaded = 16;
    if (version >= 14 && entry_at(free_threaded) != 0)
        return std::nullopt;

    python_layout layout{.calls = python_shim_frames};
    for (const published_offset& one : published_offsets)
        layout.*one.member = static_cast<u32>(entry_at(version == 13 ? one.in_3_13 : one.in_3_14));
    layout.waiting_opcode = version == 13 ? 149 : 128;           // RESUME
    layout.quickened_waiting_opcode = version == 13 ? 207 : 196; // RESUME_CHECK
    layout.object_type = layout.object_length - sizeof(u64);     // ob_type is the last member of a PyObject
    layout.compact_data = layout.ascii_data + 2 * sizeof(u64);   // after utf8_length and utf8
    return layout;
}

/// 0 for one before 3.9, and for an alpha or a beta, whose structures may yet change.
u32 python_version_of(const exported_symbols& file)
{
    // Py_Version is new in 3.11. Its predecessors are known by functions that were new in them.
    const std::optional<exported_symbols::definition> stated = file.find("Py_Version");
    if (!stated && file.find("PyModule_AddObjectRef"))
        return 10;
    if (!stated)
        return file.find("PyCMethod_New") ? 9 : 0;
    const std::string bytes = file.bytes_at(stated->address, sizeof(u32));
    const u32 packed = bytes.empty() ? 0 : byte_reader(bytes).get<u32>();
    const u32 major = packed >> 24, minor = packed >> 16 & 0xff, level = packed >> 4 & 0xf;
    constexpr u32 release_candidate = 0xc;
    return major == 3 && level >= release_candidate ? minor : 0;
}

std::optional<python_layout> python_layout_of(const exported_symbols& file, u32 version, link_address runtime)
{
    if (version == 13 || version == 14)
        return published_layout(version, file.bytes_at(runtime, published_offsets_size));
    const bool has_larger_objects = file.find("PyModule_Create2TraceRefs").has_value(); // --with-trace-refs
    if (version < 9 || version > 12 || has_larger_objects)
        return std::nullopt;
    constexpr std::array from_3_9 = {layout_of_3_9, layout_of_3_10, layout_of_3_11, layout_of_3_12};
    return from_3_9[version - 9]();
}

} // namespace

std::optional<watched_interpreter> examine_python(const exported_symbols& file)
{
    const auto runtime = file.find("_PyRuntime"), code_type = file.find("PyCode_Type");
    if (!runtime || !code_type)
        return std::nullopt;
    const u32 version = python_version_of(file);
    std::optional<python_layout> layout = python_layout_of(file, version, runtime->address);
    if (!layout)
        return std::nullopt;
    layout->code_type = static_cast<i64>(code_type->address - runtime->address);
    return watched_interpreter{python_runtime, version, runtime->address.value, {*layout}};
}

} // namespace op
