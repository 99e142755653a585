#include "daemon/remote/host_run.h"

#include "daemon/control/find_collector.h"
#include "daemon/remote/board_binaries.h"
#include "daemon/run/recorder.h"
#include "libutil++/arch/architecture.h"
#include "libutil++/elf/elf_file.h"

namespace op {
namespace {

/// A run whose folder is on a board. It is noted in the session folder until all of it has been fetched.
struct open_run {
    static constexpr const char* file_name = "board-run";

    std::string host, name;
    bool append = false;

    static std::optional<open_run> noted_in(const session_dir& place)
    {
        const auto lines = read_assignments(place.samples().path_of(file_name));
        std::map<std::string, std::string> values(lines.begin(), lines.end());
        if (values["run"].empty())
            return std::nullopt;
        return open_run{values["host"], values["run"], values["append"] == "1"};
    }
    void note_in(const session_dir& place) const
    {
        place.samples().replace_file(file_name, strf("HOST={}\nRUN={}\nAPPEND={:d}\n", host, name, append));
    }
};

std::string remembered_folder(const char* flag, const std::string& path)
{
    if (!is_folder(path) || printable(path) != path)
        fail("{}: {} is not a folder on this machine", flag, path);
    return absolute_path(path);
}

remembered_places places_for(const host_request& request, const std::string& session_dir)
{
    remembered_places places = read_remembered_places(session_dir + "/samples/current");
    if (!request.root.empty())
        places.root = lower(request.root) == "none" ? "" : remembered_folder("--root", request.root);
    if (!request.image_path.empty())
        places.image_path.clear();
    for (const std::string& path : request.image_path)
        if (lower(path) != "none")
            places.image_path.push_back(remembered_folder("--image-path", path));
    return places;
}

/// Whether the path leads to the same file from the job's folder on the board, if it is copied there.
bool is_below_working_folder(const std::string& path)
{
    return !path.starts_with('/') && strf("/{}/", path).find("/../") == std::string::npos;
}

/// The board's shell would take such a program for a script.
void check_that_it_runs_on(const std::string& machine, const std::string& program)
{
    const unique_fd file = open_regular(program);
    const std::optional<elf_file> elf = file ? elf_file::read(file.get()) : std::nullopt;
    const architecture& kernel = kernel_architecture(machine);
    if (!elf || &kernel == &unknown_architecture)
        return;
    const u16 own = elf->header().e_machine;
    for (const architecture* possible : {&kernel, kernel.programs_32_bit, kernel.programs_64_bit})
        if (possible && possible->elf_machine == own)
            return;
    fail("{} was built for {}, and the board is {}; build it with the board's cross compiler", program,
         architecture_of_elf_machine(own).title, machine);
}

std::vector<int> signals_to_forward()
{
    std::vector<int> signals(std::begin(forwarded_signals), std::end(forwarded_signals));
    if (is_signal_ignored(SIGHUP)) // under nohup it must stay so
        std::erase(signals, SIGHUP);
    return signals;
}

class host_run {
public:
    host_run(const host_request& request, const operf_request& recording)
        : request_(request), recording_(recording), chosen_(recording.collection.chosen),
          places_(places_for(request, chosen_.session_dir)), copied_files_(request.copied_files),
          place_(chosen_.session_dir,
                 policy_for(chosen_, !recording.collection.starts_at_exec && chosen_.pids.empty()))
    {
    }

    int run()
    {
        const std::optional<open_run> left = open_run::noted_in(place_);
        const bool is_left_on_this_board = left && left->host == request_.board.host;
        if (request_.only_fetches && !is_left_on_this_board)
            fail("{} has no samples that wait on {}{}", chosen_.session_dir, request_.board.host,
                 left ? "; some wait on " + left->host : "");
        if (left && !is_left_on_this_board)
            fail("the last samples of {} still wait on {}; get them with operf --host={} --fetch, or give "
                 "them "
                 "up by removing {}",
                 chosen_.session_dir, left->host, left->host, place_.samples().path_of(open_run::file_name));
        if (recording_.append)
            place_.check_that_it_can_append();
        else
            place_.check_that_it_can_rotate();

        board_.emplace(request_.board, signals_, request_.link_timeout);
        try {
            if (left) {
                warn("fetching what a dropped link has left on the board");
                begin(*left);
                resume();
            }
            return request_.only_fetches ? 0 : record();
        } catch (const lost_link&) {
            recover();
            return lost_link_status;
        }
    }

private:
    void begin(const open_run& run)
    {
        run_ = run;
        receiver_.emplace(place_, session_receiver::plan{run.append, chosen_.max_size, places_});
        board_->open_run(run.name);
    }

    void copy_files()
    {
        const std::string program = recording_.command.empty() ? "" : recording_.command[0];
        const bool may_be_copied = program.find('/') != std::string::npos &&
                                   is_below_working_folder(program) && open_regular(program);
        const auto is_program = [&](const std::string& path) {
            return absolute_path(path) == absolute_path(program);
        };
        // With any copied file, the job runs in a new folder.
        if (may_be_copied && std::ranges::none_of(copied_files_, is_program) &&
            (!copied_files_.empty() || !board_->board_has(program))) {
            warn(strf("copying {} to the board", program));
            copied_files_.push_back(program);
        }
        if (may_be_copied && !copied_files_.empty())
            check_that_it_runs_on(board_->machine(), program);
        for (const std::string& path : copied_files_)
            board_->copy_file(path, is_below_working_folder(path) ? path : std::string(base_name(path)));
    }

    int record()
    {
        // Reports are to find a copied driver where it was built.
        for (const std::string& path : copied_files_) {
            const std::string holder = folder_of(absolute_path(path));
            if (path.ends_with(".ko") && std::ranges::count(places_.image_path, holder) == 0)
                places_.image_path.push_back(holder);
        }
        begin({request_.board.host, strf("{:016x}", new_run()), recording_.append});
        copy_files();
        strings arguments = request_.flags;
        arguments.emplace_back("--");
        arguments.insert(arguments.end(), recording_.command.begin(), recording_.command.end());
        run_.note_in(place_);
        const int status = board_->record(arguments, chosen_.max_size, *receiver_);
        complete();
        return status;
    }

    /// Once the board has sent all intervals.
    void complete()
    {
        receiver_->finish();
        local_binaries local{places_.root, copied_files_, place_.samples().path_of("previous")};
        local.files.push_back(board_->collector());
        gather_binaries(*receiver_, local, *board_);
        board_->close_run();
        place_.samples().remove(open_run::file_name);
        if (receiver_->saved())
            report_operf_totals(receiver_->samples(), receiver_->trouble(), place_);
    }

    void resume()
    {
        board_->resume(*receiver_);
        if (!receiver_->saved())
            warn("the board has no samples of that run; it may have rebooted");
        complete();
    }

    /// One try to get what the board has committed since the link dropped.
    void recover()
    {
        const std::string& host = request_.board.host;
        warn(strf("the link to {} has dropped, which ends the recording there; connecting again", host));
        try {
            board_.reset();
            board_.emplace(request_.board, signals_, request_.link_timeout,
                           monotonic_now() + request_.link_timeout);
            board_->open_run(run_.name);
            return resume();
        } catch (const error& failure) {
            warn(failure.what());
        } catch (const lost_link&) {
            warn("the link has dropped again");
        }
        if (open_run::noted_in(place_))
            warn(strf(
                "{} has {} samples; the rest wait on the board until it reboots, for operf --host={} --fetch",
                chosen_.session_dir, receiver_->samples(), host));
    }

    const host_request& request_;
    const operf_request& recording_;
    const settings& chosen_;
    remembered_places places_;
    strings copied_files_;
    const signal_pipe signals_{signals_to_forward()};
    session_dir place_;
    open_run run_;
    std::optional<session_receiver> receiver_;
    std::optional<board_link> board_;
};

} // namespace

int run_on_board(const host_request& request, const operf_request& recording)
{
    for (const std::string& path : request.copied_files)
        if (!open_regular(path))
            fail("--copy: cannot read {}: {}; give a file on this machine", path, errno_text());
    refuse_second_collector(recording.collection.chosen.session_dir);
    std::signal(SIGPIPE, SIG_IGN);
    // In the background, reading the terminal then gives the job the end of its input, and does not stop us.
    std::signal(SIGTTIN, SIG_IGN);
    return host_run(request, recording).run();
}

} // namespace op
