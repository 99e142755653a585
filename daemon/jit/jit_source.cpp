#include "daemon/jit/jit_source.h"

#include "libutil++/base/error.h"
#include "libutil++/base/hash.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/maps.h"
#include "libutil++/proc/task_stat.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

constexpr u64 largest_jit_file = 256 << 20;
constexpr size_t most_jit_functions = 500'000;
constexpr size_t jit_file_piece = 256 << 10;

/// The wall-clock time at which a process started; 0 if it is not known.
i64 start_time_of(const system_view& system, i32 pid)
{
    const std::optional<task_stat> now = parse_task_stat(system.task_text(pid, "stat"));
    return now ? boot_time() + now->start_time : 0;
}

/// A CLOCK_MONOTONIC time by which the file's last write was done.
u64 last_write_time(int file)
{
    constexpr i64 clock_tick = 10 * millisecond; // by which a file's time may lag
    const i64 age = wall_now() - nanoseconds(status_of(file).st_mtim) - clock_tick;
    return static_cast<u64>(monotonic_now() - std::clamp<i64>(age, 0, second));
}

} // namespace

jit_source::jit_source(const system_view& system, const jit_process& owner, bool has_monotonic_clock)
    : system_(system), description_{image_kind::anonymous, "anon"},
      started_(start_time_of(system, owner.pid)), times_are_comparable_(has_monotonic_clock),
      map_name_(strf("perf-{}.map", owner.pid))
{
    description_.tgid = owner.pid;
    description_.instance =
        hash_bytes(strf("{} {}", wall_now(), monotonic_now()), static_cast<u64>(owner.pid));
    open_tmp(owner);
    read_owner();
}

/// The thread that mapped the code may have gone. If the whole process has, its parent's /tmp and user stand
/// in.
void jit_source::open_tmp(const jit_process& owner)
{
    for (const i32 task : {owner.pid, owner.live_thread, owner.parent}) {
        const std::string path = system_.task_path(task, "root/tmp");
        tmp_ = unique_fd(open(path.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        if (tmp_) {
            task_ = task;
            return;
        }
    }
    if (errno == EMFILE)
        description_.problem = out_of_descriptors_problem;
    task_ = owner.live_thread;
}

void jit_source::inherit(const jit_source& parent, u64 functions, u64 fork_time)
{
    table_.inherit(parent.table_, functions);
    for (jit_function function : parent.announced_) {
        function.code_offset = 0; // it is in the parent's dump
        if (function.time <= fork_time)
            table_.add(std::move(function), 0);
    }
}

void jit_source::read_owner()
{
    const std::string status = system_.task_text(task_, "status");
    std::string_view user_ids = find_field(status, "Uid");
    take_word(user_ids); // the real one
    if (const std::optional<u64> effective = parse_number(take_word(user_ids)))
        owner_ = static_cast<uid_t>(*effective);

    // Inside a container the process knows itself by the last of its pids.
    const std::string_view pids = find_field(status, "NStgid");
    const bool is_own_status =
        parse_number(find_field(status, "Tgid")) == static_cast<u64>(description_.tgid);
    if (is_own_status && !pids.empty())
        map_name_ = strf("perf-{}.map", pids.substr(pids.find_last_of(" \t") + 1));
}

void jit_source::note_sampled_mapping(runtime_address start, runtime_address end)
{
    const bool is_first = description_.high.value == 0;
    description_.low = is_first ? start : std::min(description_.low, start);
    description_.high = std::max(description_.high, end);
}

/// Whether a map or a dump may be read. If not, the image's problem says why.
bool jit_source::accept(int file, std::string_view name)
{
    const struct stat status = status_of(file);
    if (status.st_uid != owner_ && description_.problem.empty())
        read_owner(); // it may have dropped its privileges since
    const bool is_too_large = static_cast<u64>(status.st_size) > largest_jit_file ||
                              table_.size() + announced_.size() > most_jit_functions;
    std::string cause;
    if (status.st_uid != owner_)
        cause = "it does not belong to the process's owner";
    else if (is_too_large)
        cause =
            strf("it is past the limit of {} MB or {} functions", largest_jit_file >> 20, most_jit_functions);
    else if (nanoseconds(status.st_mtim) < started_ - second)
        cause = "it is left from an earlier process with this pid";
    else
        return true;
    description_.problem = strf("{} was not read: {}", name, cause);
    return false;
}

void jit_source::use_dump(unique_fd file)
{
    if (!dump_ && file && accept(file.get(), "its jitdump file"))
        dump_ = std::move(file);
}

/// False if the map, which has `size` bytes, has no further whole line.
bool jit_source::read_piece_of_map(int file, u64 size, u64 written_at)
{
    constexpr size_t remembered_tail = 64;
    const auto wanted = static_cast<size_t>(std::min<u64>(jit_file_piece, size - map_position_));
    const std::string piece = read_at(file, map_position_, wanted);
    const bool is_the_end = writer_ended_ && map_position_ + piece.size() == size;
    std::string_view lines =
        std::string_view(piece).substr(0, is_the_end ? piece.size() : piece.rfind('\n') + 1);
    const bool is_part_of_overlong_line = lines.empty() && piece.size() == jit_file_piece;
    const size_t used = is_part_of_overlong_line ? piece.size() : lines.size();
    if (used == 0)
        return false;

    map_position_ += used;
    const size_t tail = std::min(used, remembered_tail);
    map_tail_ = piece.substr(used - tail, tail);
    while (!lines.empty())
        if (std::optional<jit_function> function = parse_perf_map_line(take_until(lines, '\n')))
            table_.add(std::move(*function), written_at);
    return true;
}

void jit_source::read_map()
{
    if (!tmp_)
        return;
    const unique_fd file = open_regular_at(tmp_.get(), map_name_);
    if (!file) {
        if (errno != ENOENT)
            description_.problem = strf("/tmp/{} was not read: {}", map_name_,
                                        errno == EMFILE ? errno_text() : "it is not a readable regular file");
        return;
    }
    if (!accept(file.get(), "/tmp/" + map_name_)) {
        has_given_up_ = map_position_ != 0;
        return;
    }
    const bool was_written_anew =
        read_at(file.get(), map_position_ - map_tail_.size(), map_tail_.size()) != map_tail_;
    if (was_written_anew)
        map_position_ = 0;
    const u64 size = size_of(file.get());
    const u64 written_at = times_are_comparable_ ? last_write_time(file.get()) : 0;
    while (map_position_ < size && table_.size() <= most_jit_functions)
        if (!read_piece_of_map(file.get(), size, written_at))
            break;
}

void jit_source::read_dump()
{
    std::vector<jit_function> functions;
    const auto has_whole_record = [&] {
        return parser_.position() + parser_.wanted() <= size_of(dump_.get());
    };
    try {
        has_given_up_ = !accept(dump_.get(), "the end of its jitdump file");
        while (!has_given_up_ && functions.size() <= most_jit_functions && has_whole_record()) {
            const std::string piece =
                read_at(dump_.get(), parser_.position(), std::max(parser_.wanted(), jit_file_piece));
            if (piece.size() < parser_.wanted())
                break;
            parser_.feed(piece, functions);
        }
    } catch (const error& cause) {
        description_.problem = strf("the end of its jitdump file was not read: {}", cause.what());
        has_given_up_ = true;
    }
    if (!parser_.has_clock_times())
        times_are_comparable_ = false;
    for (jit_function& function : functions) {
        if (times_are_comparable_)
            announced_.push_back(std::move(function));
        else
            table_.add(std::move(function), 0);
    }
}

void jit_source::note_writer_ended()
{
    writer_ended_ = true;
    last_pass_ = 0; // so that it is read once more
}

void jit_source::close_files()
{
    tmp_ = {};
    dump_ = {};
}

void jit_source::catch_up(u64 pass)
{
    if (pass == last_pass_ || has_given_up_)
        return;
    last_pass_ = pass;
    if (dump_)
        read_dump();
    else
        read_map();
}

jit_address jit_source::sample(runtime_address address, u64 time)
{
    while (!announced_.empty() && announced_.front().time <= time) {
        table_.add(std::move(announced_.front()), 0);
        announced_.pop_front();
    }
    // With nothing announced for later, the file may not have been written up to this sample yet.
    const bool is_past_all_that_was_read = announced_.empty();
    if (has_given_up_ && is_past_all_that_was_read) // any function in the table may have been replaced
        return {address, jit_address::nameless_generation};
    return table_.sample(address, time, is_past_all_that_was_read);
}

std::vector<saved_symbol> jit_source::take_symbols()
{
    return table_.take_symbols([&](u64 offset, size_t size) { return read_at(dump_.get(), offset, size); });
}

} // namespace op
