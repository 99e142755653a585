#include "libutil++/debug/dwarf_lines.h"

#include "libutil++/debug/dwarf_entries.h"
#include "libutil++/debug/source_path.h"
#include "libutil++/debug/split_dwarf.h"

namespace op {

dwarf_lines::dwarf_lines(named_file file, const strings& folders, const std::string& module_section)
    : file_(std::move(file), folders, module_section)
{
    if (!file_.get())
        return;
    // Each unit is asked for its ranges, since clang writes no .debug_aranges.
    Dwarf_Die die;
    u8 type = 0;
    for (Dwarf_CU* cu = nullptr; dwarf_get_units(file_.get(), cu, &cu, nullptr, &type, &die, nullptr) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        unit& u = units_.emplace_back(unit{die});
        for_each_live_range(&die, file_.is_relocatable(),
                            [&](u64 start, u64 end) { unit_at_.assign(start, end, &u); });
    }
}

const line_program& dwarf_lines::read_lines(unit& u)
{
    if (u.lines)
        return *u.lines;
    const std::string_view programs = file_.section("debug_line");
    const u64 start = number_attribute(&u.die, DW_AT_stmt_list);
    if (start >= programs.size() || dwarf_getsrcfiles(&u.die, &u.files, nullptr) != 0)
        return u.lines.emplace();
    if (text_attribute(&u.die, DW_AT_producer).starts_with("GNU "))
        for_each_defined_function(&u.die, [&](Dwarf_Die* function) {
            for_each_live_range(function, file_.is_relocatable(),
                                [&](u64 body, u64) { u.bodies.insert(body); });
        });
    return u.lines.emplace(byte_reader(programs, byte_order_of(file_.get())).skip(start),
                           file_.is_relocatable());
}

dwarf_lines::unit* dwarf_lines::unit_of(const symbol& function)
{
    const u64 start = function.start.value + file_.bias();
    unit* first = nullptr;
    unit_at_.overlapping(start, start + std::max<u64>(function.size, 1),
                         [&](const auto& range) { first = first ? first : range.value; });
    return first;
}

/// On AArch64, gcc puts the NOPs of -fpatchable-function-entry after the symbol but before the function's
/// DWARF. Any row there, even one that starts at the symbol, is the end of the function before.
u64 dwarf_lines::own_rows_start(unit& u, const symbol& function)
{
    const u64 start = function.start.value + file_.bias();
    const auto body = u.bodies.lower_bound(start);
    return body != u.bodies.end() && *body - start < function.size ? *body : start;
}

source_frame dwarf_lines::frame_at(unit& u, u64 file_number, u32 line)
{
    const char* name = dwarf_filesrc(u.files, static_cast<size_t>(file_number), nullptr, nullptr);
    if (!name)
        return {"", {"", line}};
    const auto [known, fresh] = u.known_files.try_emplace(file_number);
    unit_file& file = known->second;
    if (fresh) {
        source_record& record = file.record;
        record.build_folder = text_attribute(&u.die, DW_AT_comp_dir);
        record.path = join_source_path(record.build_folder, name);
        record.md5 = read_lines(u).md5_of_file(file_number);
        const std::string_view main_name = text_attribute(&u.die, DW_AT_name); // a skeleton has none
        if (main_name.empty() ? file_number <= 1 : base_name(main_name) == base_name(name))
            record.unit = number_attribute(&u.die, DW_AT_stmt_list);
        file.shown = shown_source_path(record.path);
    }
    return {"", {file.shown, line}, &file.record};
}

std::optional<source_frame> dwarf_lines::first_line_of(const symbol& function)
{
    unit* u = unit_of(function);
    if (!u)
        return std::nullopt;
    const line_program& lines = read_lines(*u);
    const u64 start = function.start.value + file_.bias();
    const u64 own_start = own_rows_start(*u, function);
    auto row = lines.find(start);
    const bool starts_with_line = row && row->address >= own_start && row->line != 0;
    if (!starts_with_line)
        row = lines.first_with_line(own_start, start + function.size);
    return row ? std::optional(frame_at(*u, row->file, row->line)) : std::nullopt;
}

void dwarf_lines::index_calls(unit& u, Dwarf_Die* scope, i32 parent, int depth)
{
    constexpr int deepest_scope = 1000;
    Dwarf_Die die;
    for (int more = depth < deepest_scope ? dwarf_child(scope, &die) : 1; more == 0;
         more = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        i32 inner = parent;
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
            inner = tag == DW_TAG_subprogram ? -1 : static_cast<i32>(u.calls.size());
            bool is_live = false;
            for_each_live_range(&die, file_.is_relocatable(), [&](u64 start, u64 end) {
                u.call_at.assign(start, end, inner);
                is_live = true;
            });
            if (inner >= 0)
                u.calls.push_back({die, parent});
            if (!is_live && (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)) &&
                inner < 0)
                continue;
        }
        index_calls(u, &die, inner, depth + 1);
    }
}

void dwarf_lines::add_inlined_calls(unit& u, u64 at, std::vector<source_frame>& frames)
{
    if (!std::exchange(u.indexed, true)) {
        Dwarf_Die contents = contents_of_unit(&u.die).value_or(u.die);
        index_calls(u, &contents, -1, 0);
    }
    const auto* call = u.call_at.find(at);
    for (i32 index = call ? call->value : -1; index >= 0;
         index = u.calls[static_cast<size_t>(index)].parent) {
        Dwarf_Die* die = &u.calls[static_cast<size_t>(index)].die;
        frames.back().function = function_name_of(die);
        frames.push_back(frame_at(u, number_attribute(die, DW_AT_call_file),
                                  static_cast<u32>(number_attribute(die, DW_AT_call_line))));
    }
}

std::vector<source_frame> dwarf_lines::find(link_address address, const symbol* holder, bool with_inlines)
{
    const u64 at = address.value + file_.bias();
    const auto* range = unit_at_.find(at);
    const auto row = range ? read_lines(*range->value).find(at) : std::nullopt;
    if (row && (!holder || row->address >= own_rows_start(*range->value, *holder))) {
        std::vector<source_frame> frames{frame_at(*range->value, row->file, row->line)};
        if (with_inlines)
            add_inlined_calls(*range->value, at, frames);
        return frames;
    }
    const auto first = holder ? first_line_of(*holder) : std::nullopt;
    return first ? std::vector{*first} : std::vector<source_frame>();
}

std::optional<size_t> dwarf_lines::count_defined(const strings& names, link_address address)
{
    const auto* range = unit_at_.find(address.value + file_.bias());
    if (!range || !contents_of_unit(&range->value->die) || file_.missing_shared_part())
        return std::nullopt;
    if (!defined_) {
        std::set<std::string>& all = defined_.emplace();
        for (unit& u : units_) // an assembler describes aliases too
            if (auto contents = contents_of_unit(&u.die);
                contents && dwarf_srclang(&*contents) != DW_LANG_Mips_Assembler)
                for_each_defined_function(&*contents,
                                          [&](Dwarf_Die* die) { all.insert(function_name_of(die)); });
    }
    const std::set<std::string>& all = *defined_;
    return std::count_if(names.begin(), names.end(), [&](auto& name) { return all.contains(name); });
}

std::vector<missing_debug_file> dwarf_lines::missing_files()
{
    std::vector<missing_debug_file> all;
    for (unit& u : units_) {
        if (!u.lines)
            continue;
        if (const auto& shared = file_.missing_shared_part(); shared && all.empty())
            all.emplace_back(*shared).was_needed = true;
        if (!contents_of_unit(&u.die))
            for (const missing_debug_file& split : missing_split_files(&u.die, file_.path()))
                all.emplace_back(split).was_needed = u.indexed;
    }
    return all;
}

std::map<std::string, std::string> dwarf_lines::split_parts()
{
    std::map<std::string, std::string> parts;
    for (unit& u : units_)
        if (const std::string name = split_file_name(&u.die);
            !name.starts_with('/') && name.ends_with(".dwo"))
            parts[name] = split_file_path(&u.die);
    return parts;
}

} // namespace op
