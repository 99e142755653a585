#include "daemon/interpreter/interpreter_watcher.h"

#include "libutil++/proc/task_stat.h"

#include <set>

namespace op {
namespace {

/// The run-time address of the interpreter's global state. Nothing unless its loop is mapped.
std::optional<u64> address_of_state(const process& owner, const running_interpreter& interpreter)
{
    const interpreter_file& file = *interpreter.file;
    std::optional<u64> address;
    owner.code.get().overlapping(0, UINT64_MAX, [&](const auto& range) {
        const u64 loop = range.value.bias + file.loop_offset.value;
        if (range.value.image == interpreter.image && loop >= range.start && loop < range.end)
            address = loop - file.loop_address.value + file.known->state;
    });
    return address;
}

} // namespace

void interpreter_watcher::load_program()
{
    if (!loaded_)
        loaded_ = load_();
}

script_program* interpreter_watcher::program() const
{
    const auto* loaded = loaded_ ? std::get_if<std::shared_ptr<script_program>>(&*loaded_) : nullptr;
    return loaded ? loaded->get() : nullptr;
}

/// Nothing if the process has ended or run exec, or the program's map is full.
std::optional<interpreter_watcher::key_pair> interpreter_watcher::watch(const process& owner,
                                                                        const running_interpreter& found)
{
    for (const auto& [key, executable] : keys_)
        if (key.second == 0 && executable.lock() == found.image)
            return key;
    const std::optional<task_stat> status = parse_task_stat(system_.task_text(owner.live_task(), "stat"));
    const auto* first_code = status ? owner.code.find(runtime_address(status->code_start)) : nullptr;
    const std::optional<u64> state = address_of_state(owner, found);
    if (!first_code || !state)
        return std::nullopt;

    // In an executable, the state lies at the same distance from the code in every process. So one entry also
    // serves those that start later, from their first sample on. Another executable of that size may not
    // take it over.
    const u64 code_size = status->code_end - status->code_start;
    const bool serves_all = first_code->value.image == found.image && !keys_.contains({code_size, 0});
    const key_pair key{code_size, serves_all ? 0 : status->stack_start};
    watched_interpreter interpreter = *found.file->known;
    interpreter.state = *state - status->code_start;
    if (!program()->watch({key.first, key.second}, interpreter))
        return std::nullopt;
    keys_[key] = serves_all ? found.image : nullptr;
    return key;
}

void interpreter_watcher::watch_once_loaded(const process& owner, watched_process& found)
{
    load_program();
    found.awaits_program = !loaded_;
    if (program())
        found.key = watch(owner, found);
    else if (loaded_)
        found.why_no_frames = std::get<counter>(*loaded_);
}

const running_interpreter& interpreter_watcher::add(const process& owner, watched_process found)
{
    if (!found.file->suits_ebpf_program) {
        found.why_no_frames = counter::scripts_without_program;
    } else if (!found.file->known) {
        found.why_no_frames = counter::scripts_of_unknown_version;
    } else {
        watch_once_loaded(owner, found);
    }
    found.pid = owner.pid;
    return processes_.emplace(owner.id, std::move(found)).first->second;
}

const running_interpreter* interpreter_watcher::interpreter_of(const process& owner,
                                                               std::span<const code_place> frames)
{
    if (const auto known = processes_.find(owner.id); known != processes_.end()) {
        if (known->second.awaits_program)
            watch_once_loaded(owner, known->second);
        return &known->second;
    }
    const live_image* last_image = nullptr;
    for (const code_place& frame : frames) {
        const bool is_another_image = std::exchange(last_image, frame.image) != frame.image;
        if (!is_another_image || frame.image->described.kind != image_kind::file)
            continue;
        if (std::shared_ptr<const interpreter_file> file = files_.find(*frame.image, owner))
            return &add(owner, {{frame.image->shared_from_this(), std::move(file)}});
    }
    return nullptr;
}

void interpreter_watcher::sweep(process_table& processes)
{
    std::erase_if(processes_, [&](const auto& entry) {
        const process* living = processes.find(entry.second.pid);
        return !living || living->id != entry.first;
    });
    std::set<key_pair> in_use;
    for (const auto& [id, watched] : processes_)
        if (watched.key)
            in_use.insert(*watched.key);
    std::erase_if(keys_, [&](const auto& entry) {
        const auto& [key, executable] = entry;
        const bool is_unused = executable.expired() && !in_use.contains(key);
        if (is_unused)
            program()->stop_watching({key.first, key.second});
        return is_unused;
    });
    files_.sweep();
}

} // namespace op
