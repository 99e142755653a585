#include "libutil++/debug/go_source.h"

#include "libutil++/elf/dynamic_section.h"
#include "libutil++/symbols/go_search.h"

namespace op {
namespace {

/// The linker writes a middle dot as a plain one there, and a function should have one name in all builds.
std::string as_in_go_symbol_table(std::string name)
{
    constexpr std::string_view middle_dot = "\u00b7";
    for (size_t at = name.find(middle_dot); at != std::string::npos; at = name.find(middle_dot, at))
        name.replace(at, middle_dot.size(), ".");
    return name;
}

} // namespace

std::unique_ptr<go_source> go_source::open(const elf_file& elf)
{
    const std::optional<go_layout> layout = find_go_table(elf);
    return layout ? std::make_unique<go_source>(elf, *layout) : nullptr;
}

go_source::go_source(elf_file elf, const go_layout& layout)
    : elf_(std::move(elf)), layout_(layout),
      read_([this, segments = elf_.segments()](link_address address, size_t size) {
          return loaded_bytes(elf_, segments, address, size);
      })
{
}

const symbol* go_source::function_at(link_address address)
{
    const std::optional<go_function> function = table_.function_before(address);
    if (!function)
        return nullptr;
    const auto [entry, is_new] = functions_.try_emplace(function->start);
    symbol& found = entry->second;
    if (is_new)
        found = {function->start, table_.size_of(*function),
                 as_in_go_symbol_table(table_.function_name(function->name))};
    return found.contains(address) && !found.name.empty() ? &found : nullptr;
}

source_frame go_source::frame_at(const go_function& function, link_address address)
{
    source_frame frame{.where = table_.line_at(function, address)};
    const std::string& path = frame.where.file;
    if (!path.empty())
        frame.record = &records_.try_emplace(path, source_record{.path = path}).first->second;
    return frame;
}

std::vector<source_frame> go_source::frames_at(link_address address, bool with_inlines)
{
    constexpr size_t deepest_inlining = 1000;
    const std::optional<go_function> function = table_.function_before(address);
    if (!function)
        return {};
    std::vector<source_frame> frames{frame_at(*function, address)};
    if (!frames[0].record)
        return {};
    while (with_inlines && frames.size() < deepest_inlining) {
        std::optional<go_table::inlined_call> call = table_.inlined_call_at(*function, address);
        if (!call)
            break;
        frames.back().function = as_in_go_symbol_table(std::move(call->callee));
        address = call->site;
        frames.push_back(frame_at(*function, address));
    }
    return frames;
}

} // namespace op
