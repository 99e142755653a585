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

constexpr size_t most_jit_functions = 500'000;

/// The wall-clock time at which a process started; 0 if it is not known.
i64 start_time_of(const system_view& system, i32 pid)
{
    const std::optional<task_stat> now = parse_task_stat(system.task_text(pid, "stat"));
    return now ? boot_time() + now->start_time : 0;
}

} // namespace

jit_source::jit_source(const system_view& system, const process& owner, bool monotonic_clock)
    : system_(system), task_(owner.pid),
      image_(std::make_shared<live_image>(op::image{image_kind::anonymous, "anon"})),
      map_name_(strf("perf-{}.map", owner.pid)), started_(start_time_of(system, owner.pid)),
      timed_(monotonic_clock)
{
    const i32 pid = owner.pid;
    image_->described.tgid = pid;
    image_->described.instance =
        hash_bytes(strf("{} {}", wall_now(), monotonic_now()), static_cast<u64>(pid));
    // The thread that mapped the code may have gone. If the whole process has, its parent's /tmp and user
    // stand in.
    for (const i32 task : {pid, owner.live_task(), owner.parent})
        if (!tmp_)
            tmp_ = unique_fd(open(system.task_path(task_ = task, "root/tmp").c_str(),
                                  O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!tmp_ && errno == EMFILE)
        image_->described.problem = "the collector ran out of descriptors; raise the limit with ulimit -n";
    task_ = tmp_ ? task_ : owner.live_task();
    read_owner();
    if (!owner.parents_jit)
        return;
    table_.inherit(owner.parents_jit->table_, owner.parents_functions);
    for (jit_function function : owner.parents_jit->announced_) {
        function.code_offset = 0;
        if (function.time <= owner.fork_time)
            table_.add(std::move(function), 0);
    }
}

void jit_source::read_owner()
{
    const std::string status = system_.task_text(task_, "status");
    std::string_view ids = find_field(status, "Uid");
    take_word(ids); // the real one
    if (const auto effective = parse_number(take_word(ids)))
        owner_ = static_cast<uid_t>(*effective);
    // Inside a container the process knows itself by the last of its pids.
    const std::string_view pids = find_field(status, "NStgid");
    if (!pids.empty() && parse_number(find_field(status, "Tgid")) == static_cast<u64>(image_->described.tgid))
        map_name_ = strf("perf-{}.map", pids.substr(pids.find_last_of(" \t") + 1));
}

live_image& jit_source::image_covering(runtime_address start, runtime_address end)
{
    op::image& described = image_->described;
    described.low = described.high.value == 0 ? start : std::min(described.low, start);
    described.high = std::max(described.high, end);
    return *image_;
}

bool jit_source::accept(int fd, std::string_view name)
{
    const struct stat status = status_of(fd);
    if (status.st_uid != owner_ && image_->described.problem.empty())
        read_owner(); // it may have dropped its privileges since
    std::string cause;
    if (status.st_uid != owner_)
        cause = "it does not belong to the process's owner";
    else if (static_cast<u64>(status.st_size) > largest_jit_file ||
             table_.size() + announced_.size() > most_jit_functions)
        cause =
            strf("it is past the limit of {} MB or {} functions", largest_jit_file >> 20, most_jit_functions);
    else if (nanoseconds(status.st_mtim) < started_ - second)
        cause = "it is left from an earlier process with this pid";
    if (!cause.empty())
        image_->described.problem = strf("{} was not read: {}", name, cause);
    return cause.empty();
}

void jit_source::use_dump(unique_fd file)
{
    if (!dump_ && file && accept(file.get(), "its jitdump file"))
        dump_ = std::move(file);
}

void jit_source::read_map()
{
    const unique_fd file = tmp_ ? open_regular_at(tmp_.get(), map_name_) : unique_fd();
    if (!file && tmp_ && errno != ENOENT)
        image_->described.problem =
            strf("/tmp/{} was not read: {}", map_name_,
                 errno == EMFILE ? errno_text() : "it is not a readable regular file");
    if (!file)
        return;
    if (!accept(file.get(), "/tmp/" + map_name_)) {
        refused_ = map_position_ != 0;
        return;
    }
    if (read_at(file.get(), map_position_ - map_tail_.size(), map_tail_.size()) != map_tail_)
        map_position_ = 0;
    const u64 size = size_of(file.get());
    // What is new was written by the file's time, which may lag by a tick.
    const i64 age = wall_now() - nanoseconds(status_of(file.get()).st_mtim) - 10 * millisecond;
    const auto written = static_cast<u64>(monotonic_now() - std::clamp<i64>(age, 0, second));
    while (map_position_ < size && table_.size() <= most_jit_functions) {
        constexpr size_t piece_size = 256 << 10;
        const std::string piece = read_at(
            file.get(), map_position_, static_cast<size_t>(std::min<u64>(piece_size, size - map_position_)));
        const bool is_the_end = writer_ended_ && map_position_ + piece.size() == size;
        std::string_view lines =
            std::string_view(piece).substr(0, is_the_end ? piece.size() : piece.rfind('\n') + 1);
        const size_t used = lines.empty() && piece.size() == piece_size ? piece_size : lines.size();
        if (used == 0)
            break;
        map_position_ += used;
        map_tail_ = piece.substr(used - std::min<size_t>(used, 64), std::min<size_t>(used, 64));
        while (!lines.empty())
            if (auto function = parse_perf_map_line(take_until(lines, '\n')))
                table_.add(std::move(*function), timed_ ? written : 0);
    }
}

void jit_source::read_dump()
{
    std::vector<jit_function> functions;
    try {
        refused_ = !accept(dump_.get(), "the end of its jitdump file");
        while (!refused_ && functions.size() <= most_jit_functions &&
               parser_.position() + parser_.wanted() <= size_of(dump_.get())) {
            const std::string piece =
                read_at(dump_.get(), parser_.position(), std::max<size_t>(parser_.wanted(), 256 << 10));
            if (piece.size() < parser_.wanted())
                break;
            parser_.feed(piece, functions);
        }
    } catch (const error& e) {
        image_->described.problem = strf("the end of its jitdump file was not read: {}", e.what());
        refused_ = true;
    }
    timed_ = timed_ && parser_.has_clock_times();
    for (jit_function& function : functions) {
        if (timed_)
            announced_.push_back(std::move(function));
        else
            table_.add(std::move(function), 0);
    }
}

void jit_source::note_writer_ended()
{
    writer_ended_ = true;
    last_pass_ = 0;
}

void jit_source::close_files()
{
    tmp_ = {};
    dump_ = {};
}

void jit_source::catch_up(u64 pass)
{
    if (std::exchange(last_pass_, pass) == pass || refused_)
        return;
    if (dump_)
        read_dump();
    else
        read_map();
}

jit_address jit_source::sample(runtime_address address, u64 time)
{
    for (; !announced_.empty() && announced_.front().time <= time; announced_.pop_front())
        table_.add(std::move(announced_.front()), 0);
    // Once the file can no longer be followed, any function in the table may have been replaced.
    if (refused_ && announced_.empty())
        return {address, jit_address::nameless_generation};
    return table_.sample(address, time, announced_.empty());
}

std::vector<saved_symbol> jit_source::take_symbols()
{
    return table_.take_symbols([&](u64 offset, size_t size) { return read_at(dump_.get(), offset, size); });
}

} // namespace op
