#pragma once

#include "libutil++/base/bytes.h"
#include "libutil++/symbols/symbol.h"

#include <functional>

/// The table of functions that Go's linker writes for the runtime's tracebacks, known as .gopclntab. It is
/// loaded with the program, and so outlasts any stripping.
namespace op {

/// Each layout of the table is named after the release that brought it.
enum class go_version : u8 { go1_2, go1_16, go1_18, go1_20 };

/// Where the parts of one table are.
struct go_layout {
    go_version version = go_version::go1_20;
    std::endian byte_order = std::endian::little;
    u8 word_size = 8;
    u8 pc_quantum = 1; ///< the unit of distances in code
    u64 function_count = 0;
    link_address index;      ///< each function's start and the offset of its record, sorted by start
    link_address records;    ///< what those offsets count from
    link_address names;      ///< of functions
    link_address unit_files; ///< for each compilation unit, the offsets of its files' names
    link_address file_names;
    link_address pc_tables;
    // Since Go 1.18, the table has offsets from these two in the place of addresses.
    link_address text;
    link_address function_data;
};

/// A function's record. A "pc table" gives a number for each of its instructions; offset 0 means none.
struct go_function {
    link_address start;
    u32 name = 0;
    u32 frame_sizes = 0, file_numbers = 0, lines = 0, inlined_call_numbers = 0; ///< pc tables
    u32 first_unit_file = 0;
    std::optional<link_address> inlined_calls;
    // These two are recorded since Go 1.17.
    bool is_top_frame = false; ///< the runtime ends its tracebacks here
    bool writes_sp = false;    ///< it may switch stacks, and its frame sizes then do not hold
};

/// A stretch of code for which a pc table has one value.
struct go_pc_row {
    link_address start, end;
    i32 value = 0;
};

/// Looks up addresses in a table. It keeps nothing in memory, and each look-up makes a bounded number of
/// small reads. A damaged table gives no answers, and nothing throws.
class go_table {
public:
    /// Gives `size` bytes of the image; fewer, or none, where they end or cannot be read.
    using reader = std::function<std::string(link_address, size_t size)>;

    /// Both must outlive this object.
    go_table(const go_layout& layout, const reader& read) : layout_(layout), read_(read) {}

    /// The last function that starts at or before the address, which may lie in the padding after it.
    std::optional<go_function> function_before(link_address address) const;
    /// Of the function with this number in the index. `function_count` gives the end of the last one.
    std::optional<link_address> start_of(u64 number) const;
    /// Without padding. 0 for C code, which has no pc tables.
    u64 size_of(const go_function& function) const;
    /// Nothing if the address lies outside the function.
    std::optional<go_pc_row> row_at(const go_function& function, u32 pc_table, link_address address) const;

    std::string function_name(u32 offset) const { return text_at(layout_.names + offset); }
    /// The file is empty if it is not known.
    source_line line_at(const go_function& function, link_address address) const;

    struct inlined_call {
        std::string callee;
        link_address site; ///< an instruction that has the line of the call
    };
    /// The innermost one at the address. Nothing if there is none, and always before Go 1.16.
    std::optional<inlined_call> inlined_call_at(const go_function& function, link_address address) const;

private:
    bool has_offsets() const { return layout_.version >= go_version::go1_18; }
    size_t address_size() const { return has_offsets() ? sizeof(u32) : layout_.word_size; }
    std::optional<u64> number_at(link_address address, size_t size) const;
    std::string text_at(link_address address) const;
    std::optional<go_function> read_record(link_address record, link_address start) const;
    void read_inlining(link_address arrays, u32 pc_table_count, u8 data_count, go_function& function) const;
    /// Stops when `visit` returns false.
    void for_each_row(const go_function& function, u32 pc_table,
                      const std::function<bool(const go_pc_row&)>& visit) const;
    std::string file_name(const go_function& function, i32 number) const;

    const go_layout& layout_;
    const reader& read_;
};

} // namespace op
