#include "daemon/system/sleeper_copier.h"

#include "daemon/system/file_call.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/maps.h"

#include <fcntl.h>
#include <sys/syscall.h>

namespace op {
namespace {

/// For a file of one line, which takes just one system call. Empty if it cannot be read.
std::string short_text_of(const unique_fd& file)
{
    char line[256];
    const ssize_t size = pread(file.get(), line, sizeof line, 0);
    return size > 0 ? std::string(line, static_cast<size_t>(size)) : std::string();
}

/// The folder of one thread in /proc. It never comes to stand for another thread that gets the same id.
class thread_folder {
public:
    explicit thread_folder(const std::string& path)
        : folder_(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)), schedstat_(open_entry("schedstat"))
    {
    }

    /// Empty if it cannot be read.
    std::string text(const char* entry) const
    {
        constexpr size_t longest_text = 64 << 20;
        const unique_fd file = open_entry(entry);
        try {
            return file ? read_all(file.get(), entry, longest_text) : std::string();
        } catch (const error&) {
            return {};
        }
    }

    /// Fewer bytes if a page cannot be read.
    std::string memory(u64 start, size_t size) const { return read_at(open_entry("mem").get(), start, size); }

    /// Nothing unless it sleeps, and may be looked at.
    std::optional<task_syscall> system_call() const
    {
        return parse_task_syscall(short_text_of(open_entry("syscall")));
    }

    /// How often the thread has got a CPU; 0 if the kernel does not count that.
    u64 arrivals() const
    {
        const std::string schedstat = short_text_of(schedstat_);
        std::string_view fields = schedstat;
        take_word(fields); // its time on a CPU
        take_word(fields); // its time waiting for one
        return parse_number(take_word(fields)).value_or(0);
    }

    /// How often it has left a CPU. This is slower to read.
    u64 departures() const
    {
        const std::string status = text("status");
        return parse_number(find_field(status, "voluntary_ctxt_switches")).value_or(0) +
               parse_number(find_field(status, "nonvoluntary_ctxt_switches")).value_or(0);
    }

private:
    unique_fd open_entry(const char* entry) const
    {
        return unique_fd(openat(folder_.get(), entry, O_RDONLY | O_CLOEXEC));
    }

    unique_fd folder_, schedstat_;
};

/// Tells whether a thread has run, provided that it was seen asleep after this was made.
class run_detector {
public:
    explicit run_detector(const thread_folder& thread)
        : thread_(thread), arrivals_(thread.arrivals()), departures_(arrivals_ == 0 ? thread.departures() : 0)
    {
    }

    bool has_run() const
    {
        if (arrivals_ != 0)
            return thread_.arrivals() != arrivals_;
        // A run that has not ended is not among the departures, so this must be asked first.
        const bool is_asleep = thread_.system_call().has_value();
        return !is_asleep || thread_.departures() != departures_;
    }

private:
    const thread_folder& thread_;
    u64 arrivals_, departures_;
};

} // namespace

/// Where the mappings of a process lay at one time.
struct sleeper_copier::mapping_bounds {
    struct bounds {
        u64 start, end;
    };
    i32 pid;
    i64 read_at;                ///< monotonic
    std::vector<bounds> sorted; ///< by address

    mapping_bounds(i32 owner, std::string_view maps_text) : pid(owner), read_at(monotonic_now())
    {
        for (const maps_entry& entry : parse_maps(maps_text))
            sorted.push_back({entry.start.value, entry.end.value});
    }

    /// 0 if nothing is mapped there.
    u64 bytes_from(u64 address) const
    {
        const auto found = std::ranges::upper_bound(sorted, address, {}, &bounds::end);
        return found != sorted.end() && found->start <= address ? found->end - address : 0;
    }
};

/// The work of the file call.
struct sleeper_copier::job {
    struct result {
        std::optional<sleeper_copy> copy;
        std::shared_ptr<const mapping_bounds> mappings;
    };
    std::string path;
    i32 pid, tid;
    size_t most_stack_bytes;
    std::shared_ptr<const mapping_bounds> mappings; ///< null if they have to be read

    void copy_user_stack(const thread_folder& thread, sleeper_copy& copy)
    {
        if (!mappings || mappings->bytes_from(copy.call.sp) == 0)
            mappings = std::make_shared<mapping_bounds>(pid, thread.text("maps"));
        const u64 mapped = mappings->bytes_from(copy.call.sp);
        const auto size = static_cast<size_t>(std::min<u64>(mapped, most_stack_bytes));
        copy.user_stack = thread.memory(copy.call.sp, size);
        copy.is_full = copy.user_stack.size() == size && size < mapped;
    }

    result operator()()
    {
        if (tid == syscall(SYS_gettid)) // /proc shows a thread to itself as if it were asleep
            return {std::nullopt, mappings};
        const thread_folder thread(path);
        const run_detector detector(thread);
        std::optional<task_syscall> call = thread.system_call();
        if (!call)
            return {std::nullopt, mappings};
        sleeper_copy copy{.call = std::move(*call), .kernel_stack = thread.text("stack")};
        if (copy.call.pc != 0)
            copy_user_stack(thread, copy);
        if (detector.has_run())
            return {std::nullopt, mappings};
        return {std::move(copy), mappings};
    }
};

std::optional<sleeper_copy> sleeper_copier::copy(i32 pid, i32 tid, size_t most_stack_bytes)
{
    constexpr i64 longest_use_of_mappings = 500 * millisecond;
    const bool knows_mappings = last_mappings_ && last_mappings_->pid == pid &&
                                monotonic_now() - last_mappings_->read_at < longest_use_of_mappings;
    job work{.path = system_.task_path(pid, "task/" + std::to_string(tid)),
             .pid = pid,
             .tid = tid,
             .most_stack_bytes = most_stack_bytes,
             .mappings = knows_mappings ? last_mappings_ : nullptr};
    // The locks that these files take are the process's, so all its threads hang alike.
    std::optional<job::result> done = try_file_call(task_as_device(pid), std::move(work));
    if (!done)
        return std::nullopt;
    last_mappings_ = std::move(done->mappings);
    return std::move(done->copy);
}

} // namespace op
