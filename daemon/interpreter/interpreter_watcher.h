#pragma once

#include "daemon/interpreter/interpreter_file.h"
#include "daemon/interpreter/script_program.h"
#include "daemon/track/process_table.h"

#include <span>

namespace op {

/// The interpreter of a process.
struct running_interpreter {
    image_pointer image;
    std::shared_ptr<const interpreter_file> file;
    /// Why a sample has no script's frames, if it has none.
    counter why_no_frames = counter::scripts_missed;

    bool has_frame(const code_place& frame) const { return frame.image == image.get(); }
    bool is_in_loop(const code_place& frame) const
    {
        return has_frame(frame) && file->is_in_loop(frame.where.as_offset());
    }
};

/// Finds the processes that run an interpreter, and tells the eBPF program of them. The program is loaded for
/// the first, so a machine without any pays nothing. Only the thread that drains the rings uses it.
class interpreter_watcher {
public:
    interpreter_watcher(system_view system, script_program_loader load)
        : system_(std::move(system)), load_(std::move(load))
    {
    }

    /// Starts to load the program, or takes the result.
    void load_program();
    /// Null unless it is loaded.
    script_program* program() const;
    bool has_found_any() const { return !processes_.empty(); }

    /// A process is found by its first sample with a frame in an interpreter. Null until then.
    const running_interpreter* interpreter_of(const process& owner, std::span<const code_place> frames);
    /// Forgets the processes that have ended.
    void sweep(process_table& processes);

private:
    using key_pair = std::pair<u64, u64>; ///< an interpreter_key that can be compared
    struct watched_process : running_interpreter {
        i32 pid = 0;
        std::optional<key_pair> key;
        bool awaits_program = false;
    };
    const running_interpreter& add(const process& owner, watched_process found);
    void watch_once_loaded(const process& owner, watched_process& found);
    std::optional<key_pair> watch(const process& owner, const running_interpreter& found);

    system_view system_;
    script_program_loader load_;
    std::optional<loaded_script_program> loaded_;
    interpreter_files files_;
    std::unordered_map<u64, watched_process> processes_; ///< by process::id
    /// The keys in the program's map. One for all processes of an executable stays while its image does.
    std::map<key_pair, std::weak_ptr<const live_image>> keys_;
};

} // namespace op
