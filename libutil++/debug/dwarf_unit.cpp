#include "libutil++/debug/dwarf_unit.h"

#include "libutil++/debug/dwarf_entries.h"
#include "libutil++/debug/source_path.h"
#include "libutil++/debug/split_dwarf.h"

namespace op {
namespace {

bool is_main_file_of_unit(Dwarf_Die* unit, u64 file_number, std::string_view name)
{
    const std::string_view main_name = text_attribute(unit, DW_AT_name);
    if (!main_name.empty())
        return base_name(main_name) == base_name(name);
    // A skeleton unit has no name. The main file comes first: it is number 0 since DWARF 5, and 1 before.
    return file_number <= 1;
}

} // namespace

const line_program& dwarf_unit::lines()
{
    if (!lines_)
        lines_ = read_line_program();
    return *lines_;
}

line_program dwarf_unit::read_line_program()
{
    const std::string_view all_programs = file_.section("debug_line");
    const u64 offset = number_attribute(&die_, DW_AT_stmt_list);
    if (offset >= all_programs.size())
        return {};
    size_t file_count = 0;
    if (dwarf_getsrcfiles(&die_, &file_names_, &file_count) != 0)
        return {};
    if (bolt_)
        numbering_ = bolt_->numbering_of(&die_, file_names_, file_count);
    if (numbering_.of_main_file == file_numbering::change::unknown)
        return {};
    const bool is_from_gcc = text_attribute(&die_, DW_AT_producer).starts_with("GNU ");
    if (is_from_gcc)
        read_function_starts();
    return {byte_reader(all_programs, byte_order_of(file_.get())).skip(offset), file_.is_relocatable()};
}

void dwarf_unit::read_function_starts()
{
    for_each_defined_function(&die_, [&](Dwarf_Die* function) {
        for_each_live_range(function, file_.is_relocatable(),
                            [&](u64 start, u64) { function_starts_.insert(start); });
    });
}

/// On AArch64, gcc puts the NOPs of -fpatchable-function-entry after the symbol, but before the function's
/// DW_AT_low_pc. Any row among them, even one that starts at the symbol, is the last row of the function
/// before.
u64 dwarf_unit::start_of_own_rows(u64 start, u64 size)
{
    lines(); // which also reads the function starts
    const auto low_pc = function_starts_.lower_bound(start);
    const bool is_inside_symbol = low_pc != function_starts_.end() && *low_pc - start < size;
    return is_inside_symbol ? *low_pc : start;
}

dwarf_unit::source_file dwarf_unit::describe_file(u64 file_number, std::string_view name)
{
    source_record record;
    record.build_folder = text_attribute(&die_, DW_AT_comp_dir);
    record.path = join_source_path(record.build_folder, name);
    record.md5 = lines().md5_of_file(file_number);
    if (is_main_file_of_unit(&die_, file_number, name))
        record.unit = number_attribute(&die_, DW_AT_stmt_list);
    return {shown_source_path(record.path), record};
}

source_frame dwarf_unit::frame_at(u64 file_number, u32 line)
{
    file_number = numbering_.entry_of(file_number);
    const char* name = dwarf_filesrc(file_names_, static_cast<size_t>(file_number), nullptr, nullptr);
    if (!name)
        return {.where = {.line = line}};
    const auto [entry, is_new] = source_files_.try_emplace(file_number);
    source_file& source = entry->second;
    if (is_new)
        source = describe_file(file_number, name);
    return {.where = {source.shown_path, line}, .record = &source.record};
}

void dwarf_unit::add_inlined_callers(u64 address, std::vector<source_frame>& frames)
{
    if (!inlined_calls_)
        inlined_calls_.emplace(contents_of_unit(&die_).value_or(die_), file_.is_relocatable());
    // A call's DIE names the callee, which is the frame before, and gives the line in the caller.
    for (Dwarf_Die& call : inlined_calls_->covering(address)) {
        frames.back().function = function_name_of(&call);
        const u64 file_number = number_attribute(&call, DW_AT_call_file);
        const auto line = static_cast<u32>(number_attribute(&call, DW_AT_call_line));
        frames.push_back(frame_at(file_number, line));
    }
}

} // namespace op
