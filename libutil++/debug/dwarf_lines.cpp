#include "libutil++/debug/dwarf_lines.h"

#include "libutil++/debug/dwarf_entries.h"
#include "libutil++/debug/split_dwarf.h"

namespace op {

dwarf_lines::dwarf_lines(named_file file, const strings& folders, const std::string& module_section)
    : file_(std::move(file), folders, module_section), bolt_(bolt_dwarf::of(file_))
{
    if (!file_.get())
        return;
    // Each unit is asked for its ranges, since clang writes no .debug_aranges.
    Dwarf_CU* cursor = nullptr;
    Dwarf_Die die;
    u8 unit_type = 0;
    while (dwarf_get_units(file_.get(), cursor, &cursor, nullptr, &unit_type, &die, nullptr) == 0) {
        if (unit_type != DW_UT_compile && unit_type != DW_UT_skeleton)
            continue;
        dwarf_unit& unit = units_.emplace_back(file_, die, bolt_ ? &*bolt_ : nullptr);
        for_each_live_range(&die, file_.is_relocatable(),
                            [&](u64 start, u64 end) { unit_ranges_.assign(start, end, &unit); });
    }
    if (bolt_)
        add_listed_ranges();
}

/// BOLT leaves some of the code that it has moved out of its unit's ranges, but lists all in .debug_aranges.
void dwarf_lines::add_listed_ranges()
{
    std::map<Dwarf_Off, dwarf_unit*> units_by_offset;
    for (dwarf_unit& unit : units_)
        units_by_offset[dwarf_dieoffset(unit.die())] = &unit;
    Dwarf_Aranges* listed = nullptr;
    size_t count = 0;
    if (dwarf_getaranges(file_.get(), &listed, &count) != 0)
        return;
    for (size_t index = 0; index < count; ++index) {
        Dwarf_Addr start = 0;
        Dwarf_Word size = 0;
        Dwarf_Off offset = 0;
        dwarf_getarangeinfo(dwarf_onearange(listed, index), &start, &size, &offset);
        const auto unit = units_by_offset.find(offset);
        if (unit != units_by_offset.end() && !is_discarded_address(start, false))
            unit_ranges_.assign(start, start + size, unit->second);
    }
}

dwarf_unit* dwarf_lines::unit_at(link_address address) const
{
    const auto* range = unit_ranges_.find(dwarf_address(address));
    return range ? range->value : nullptr;
}

/// The first unit that covers any part of the function, whose first bytes may lie outside all units.
dwarf_unit* dwarf_lines::unit_of(const symbol& function) const
{
    const u64 start = dwarf_address(function.start);
    dwarf_unit* first = nullptr;
    unit_ranges_.overlapping(start, start + std::max<u64>(function.size, 1), [&](const auto& range) {
        if (!first)
            first = range.value;
    });
    return first;
}

std::optional<source_frame> dwarf_lines::first_line_of(const symbol& function)
{
    dwarf_unit* unit = unit_of(function);
    if (!unit)
        return std::nullopt;
    const u64 start = dwarf_address(function.start);
    const u64 own_start = unit->start_of_own_rows(start, function.size);
    auto row = unit->lines().find(start);
    const bool starts_with_own_line = row && row->address >= own_start && row->line != 0;
    if (!starts_with_own_line)
        row = unit->lines().first_with_line(own_start, start + function.size);
    if (!row)
        return std::nullopt;
    return unit->frame_of(*row);
}

/// Empty if no row covers the address, or if that row starts before the function.
std::vector<source_frame> dwarf_lines::frames_from_row(link_address address, const symbol* function,
                                                       bool with_inlines)
{
    dwarf_unit* unit = unit_at(address);
    if (!unit)
        return {};
    const auto row = unit->lines().find(dwarf_address(address));
    if (!row)
        return {};
    if (function && row->address < unit->start_of_own_rows(dwarf_address(function->start), function->size))
        return {};
    std::vector<source_frame> frames{unit->frame_of(*row)};
    if (with_inlines)
        unit->add_inlined_callers(dwarf_address(address), frames);
    return frames;
}

std::vector<source_frame> dwarf_lines::find(link_address address, const symbol* function, bool with_inlines)
{
    std::vector<source_frame> frames = frames_from_row(address, function, with_inlines);
    if (frames.empty() && function)
        if (const auto first_line = first_line_of(*function))
            frames.push_back(*first_line);
    return frames;
}

const std::set<std::string>& dwarf_lines::defined_functions()
{
    if (defined_functions_)
        return *defined_functions_;
    std::set<std::string>& names = defined_functions_.emplace();
    for (dwarf_unit& unit : units_) {
        auto contents = contents_of_unit(unit.die());
        // Assemblers use this language code on every architecture, and describe aliases as functions too.
        if (!contents || dwarf_srclang(&*contents) == DW_LANG_Mips_Assembler)
            continue;
        for_each_defined_function(&*contents,
                                  [&](Dwarf_Die* function) { names.insert(function_name_of(function)); });
    }
    return names;
}

std::optional<size_t> dwarf_lines::count_defined(const strings& names, link_address address)
{
    dwarf_unit* unit = unit_at(address);
    const bool is_fully_described = unit && contents_of_unit(unit->die()) && !file_.missing_shared_part();
    if (!is_fully_described)
        return std::nullopt;
    const std::set<std::string>& defined = defined_functions();
    return std::ranges::count_if(names, [&](const std::string& name) { return defined.contains(name); });
}

bool dwarf_lines::is_self_contained()
{
    const auto is_split = [](dwarf_unit& unit) { return !split_file_name(unit.die()).empty(); };
    return file_.shared_part().first.empty() && !file_.missing_shared_part() &&
           std::ranges::none_of(units_, is_split);
}

std::vector<missing_debug_file> dwarf_lines::missing_files()
{
    std::vector<missing_debug_file> missing;
    const auto add = [&](missing_debug_file file, bool was_needed) {
        file.was_needed = was_needed;
        missing.push_back(std::move(file));
    };
    const auto& shared_part = file_.missing_shared_part();
    if (shared_part && std::ranges::any_of(units_, &dwarf_unit::has_read_lines))
        add(*shared_part, true);
    for (dwarf_unit& unit : units_) {
        if (!unit.has_read_lines() || contents_of_unit(unit.die()))
            continue;
        // The skeleton has the lines, so only a look-up of inlined calls needs the split file.
        for (const missing_debug_file& split_file : missing_split_files(unit.die(), file_.path()))
            add(split_file, unit.has_read_inlined_calls());
    }
    return missing;
}

std::map<std::string, std::string> dwarf_lines::split_parts()
{
    std::map<std::string, std::string> parts;
    for (dwarf_unit& unit : units_) {
        const std::string name = split_file_name(unit.die());
        if (!name.starts_with('/') && name.ends_with(".dwo"))
            parts[name] = split_file_path(unit.die());
    }
    return parts;
}

} // namespace op
