#include "daemon/interpreter/script_functions.h"

#include "libutil++/base/hash.h"

namespace op {

void script_functions::generation::place(known_function& function, const process& owner,
                                         const system_view& system)
{
    const described_function& described = function.described;
    source_image& source = images[described.path];
    if (!source.image) {
        source.symbols = std::make_shared<std::unordered_map<u32, saved_symbol>>();
        image file{image_kind::interpreted, described.path};
        file.mtime = time_of_loading(system, owner); // reports take a source that is newer for a changed one
        const auto symbol_of = [symbols = source.symbols](u32 number) -> const saved_symbol& {
            return symbols->at(number);
        };
        source.image = std::make_shared<live_image>(std::move(file), script_namer(symbol_of));
    }
    // The number is the same in every process, interval and session, so that their counts add up.
    const std::string name = sources.qualified_name_of(described, owner);
    function.image = source.image.get();
    function.number = static_cast<u32>(hash_bytes(name, described.first_line));
    const symbol whole{script_line{function.number}.symbol_address(), script_line::symbol_size, name};
    saved_symbol saved{whole};
    const bool has_source_file = !described.path.starts_with('<'); // unlike <string> and <frozen os>
    if (has_source_file)
        saved.lines = {{0, {described.path, described.first_line}}};
    source.symbols->try_emplace(function.number, std::move(saved));
    memory += sizeof(saved_symbol) + name.size() + described.path.size();
}

bool script_functions::add(described_function described)
{
    constexpr size_t most_memory = 4 << 20;
    if (current_.functions.contains(described.id))
        return false;
    const bool is_full = current_.memory + current_.sources.memory() > most_memory;
    if (is_full)
        set_aside_ = std::exchange(current_, {script_sources(system_)});
    current_.memory += sizeof(known_function) + described.name.size() + described.path.size() +
                       described.lines.capacity() * sizeof(script_line_row);
    const u64 id = described.id;
    current_.functions.emplace(id, known_function{std::move(described)});
    return is_full;
}

std::optional<code_place> script_functions::place_of(const script_frame& frame, const process& owner)
{
    for (generation* holder : {&current_, set_aside_ ? &*set_aside_ : &current_}) {
        const auto found = holder->functions.find(frame.function);
        if (found == holder->functions.end())
            continue;
        known_function& function = found->second;
        const described_function& described = function.described;
        if (!function.image && described.runtime->is_internal(described.path, described.first_line))
            return code_place();
        if (!function.image)
            holder->place(function, owner, system_);
        return code_place{function.image, script_line{function.number, described.line_at(frame.position)}};
    }
    return std::nullopt;
}

} // namespace op
