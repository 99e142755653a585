#include "daemon/remote/board_agent.h"

#include "daemon/remote/board_job.h"
#include "daemon/remote/session_sender.h"
#include "libop/session/session_lock.h"
#include "libutil++/base/error.h"

#include <sys/statvfs.h>
#include <unistd.h>

namespace op {
namespace {

class board_agent {
public:
    explicit board_agent(const std::string& runs_folder)
        : runs_(folder::open(runs_folder, {.file_mode = 0777}))
    {
    }

    /// Until the host has gone.
    void serve()
    {
        link_.send({message_kind::hello, link_version});
        try {
            while (!link_.is_dropped())
                serve_once();
        } catch (const error& failure) {
            job_.reset();
            link_.send({.kind = message_kind::failure, .bytes = failure.what()});
            link_.flush();
        }
        const bool holds_only_copies = sender_ && !job_ && !path_exists(session_dir());
        if (holds_only_copies)
            runs_.remove(run_);
    }

private:
    void serve_once()
    {
        const pollfd child_ended{signals_.fd(), POLLIN, 0}, nothing{-1, 0, 0};
        std::array<pollfd, 4> polled{nothing, nothing, nothing, child_ended};
        if (job_)
            std::ranges::copy(job_->what_to_poll(link_), polled.begin());
        link_.wait(polled);
        signals_.next();
        if (job_)
            job_->serve({polled[0], polled[1], polled[2]}, link_);
        while (const std::optional<message> next = link_.receive())
            obey(*next);
        if (sender_)
            follow_run();
    }

    void follow_run()
    {
        constexpr i64 time_between_looks = 400 * millisecond;
        const bool job_has_ended = job_ && job_->outcome();
        const bool has_ended = job_has_ended || (is_resuming_ && !lock_holder(session_dir()));
        if (has_ended || (job_ && sender_->is_idle() && monotonic_now() >= next_look_)) {
            sender_->look_for_commit();
            next_look_ = monotonic_now() + time_between_looks;
        }
        if (has_ended) {
            sender_->queue(
                {message_kind::run_ended, job_ ? static_cast<u64>(job_->outcome().value_or(0)) : 0});
            job_.reset();
            is_resuming_ = false;
        }
        sender_->feed(link_);
    }

    std::string session_dir() const { return runs_.path_of(run_) + "/profile"; }

    void open_run(const std::string& name)
    {
        run_ = strf("run-{}", base_name(name));
        sender_.emplace(session_dir() + "/samples/current");
        job_folder_.clear();
    }

    void store_copied_piece(const message& piece)
    {
        const folder files = runs_.make(run_).make("files");
        job_folder_ = files.path();
        if (!copy_ || piece.name != copy_name_)
            copy_ = files.create_below(piece.name, static_cast<mode_t>(piece.number));
        copy_name_ = piece.name;
        write_all(copy_.get(), piece.bytes, files.path_of(piece.name));
    }

    /// The folder is most likely in memory, which the job needs too.
    u64 size_for_session(u64 wanted) const
    {
        constexpr u64 least = 128 << 10;
        struct statvfs disk {};
        if (fstatvfs(runs_.fd(), &disk) != 0 || disk.f_blocks == 0)
            return wanted;
        return std::max(least, std::min(wanted, u64{disk.f_bavail} * disk.f_frsize / 2));
    }

    void start_job(const message& request)
    {
        copy_ = {}; // a program cannot run while it is open for writing
        strings command{program_, "--for-agent", "--session-dir=" + session_dir(),
                        strf("--max-size={}", size_for_session(request.number))};
        command.insert(command.end(), request.words.begin(), request.words.end());
        job_.emplace(command, job_folder_);
    }

    void resume()
    {
        // The agent that started it may not have noticed yet that its link has dropped.
        if (const std::optional<pid_t> collector = lock_holder(session_dir()); collector > 1)
            kill(-*collector, SIGHUP);
        is_resuming_ = true;
    }

    void close_run()
    {
        sender_.reset();
        copy_ = {};
        runs_.remove(run_);
        link_.send({message_kind::run_closed});
    }

    void obey_about_job(const message& order)
    {
        if (order.kind == message_kind::job_input)
            job_->give_input(order.bytes);
        else if (order.kind == message_kind::close_output)
            job_->close_output();
        else if (order.kind == message_kind::signal && order.number < std::size(forwarded_signals))
            job_->pass_on(forwarded_signals[order.number]);
    }

    void obey(const message& order)
    {
        switch (order.kind) {
        case message_kind::set_timeout:
            return link_.set_timeout(static_cast<i64>(order.number));
        case message_kind::open_run:
            return open_run(order.name);
        case message_kind::ask_for_command:
            return link_.send({message_kind::has_command, path_exists(order.name)});
        case message_kind::copied_file:
            return store_copied_piece(order);
        case message_kind::start_job:
            return start_job(order);
        case message_kind::resume:
            return resume();
        case message_kind::ask_for_binary:
            if (sender_)
                sender_->queue_binary(order.number, order.name);
            return;
        case message_kind::close_run:
            return close_run();
        default:
            if (job_)
                obey_about_job(order);
        }
    }

    const std::string program_ = link_target("/proc/self/exe");
    const folder runs_;
    const signal_pipe signals_{{SIGCHLD}};
    message_link link_{STDIN_FILENO, STDOUT_FILENO, 60 * second};
    std::string run_;
    std::optional<session_sender> sender_; ///< while a run is open
    std::optional<board_job> job_;         ///< while it runs
    bool is_resuming_ = false;
    i64 next_look_ = 0;
    std::string job_folder_; ///< if files were copied
    std::string copy_name_;
    unique_fd copy_;
};

} // namespace

int run_board_agent(const std::string& runs_folder)
{
    std::signal(SIGPIPE, SIG_IGN);
    board_agent(runs_folder).serve();
    return 0;
}

} // namespace op
