#include "daemon/remote/board_link.h"

#include "libutil++/base/error.h"

#include <unistd.h>

namespace op {
namespace {

/// Our standard input, output and errors, as the job's on the board.
class job_streams {
public:
    explicit job_streams(bool has_job) : reads_input_(has_job) {}
    job_streams(const job_streams&) = delete;
    job_streams& operator=(const job_streams&) = delete;
    ~job_streams()
    {
        output_.flush();
        errors_.flush();
    }

    using interests = std::array<pollfd, 3>;
    interests what_to_poll() const
    {
        return {pollfd{reads_input_ ? STDIN_FILENO : -1, POLLIN, 0}, output_.interest(), errors_.interest()};
    }
    bool is_empty() const { return output_.backlog() == 0 && errors_.backlog() == 0; }
    bool is_full() const { return output_.is_full() || errors_.is_full(); }

    void serve(const interests& polled, message_link& link)
    {
        const auto& [input, output, errors] = polled;
        if (input.revents != 0) {
            link.send({.kind = message_kind::job_input, .bytes = read_available(STDIN_FILENO)});
            reads_input_ = false;
        }
        const bool was_broken = output_.is_broken();
        output_.write_if_ready(output);
        errors_.write_if_ready(errors);
        if (output_.is_broken() && !was_broken)
            link.send({message_kind::close_output});
    }

    void take(const message& sent)
    {
        if (sent.kind == message_kind::input_taken)
            reads_input_ = true;
        else if (sent.kind == message_kind::job_output)
            output_.add(sent.bytes);
        else if (sent.kind == message_kind::job_errors)
            errors_.add(sent.bytes);
    }

private:
    bool reads_input_;
    outlet output_{STDOUT_FILENO}, errors_{STDERR_FILENO};
};

} // namespace

board_link::board_link(const board_address& board, const signal_pipe& signals, i64 timeout, i64 deadline)
    : board_(board), signals_(signals), connection_(board, signals, deadline),
      link_(connection_.input(), connection_.output(), timeout)
{
    try {
        link_.send({message_kind::set_timeout, static_cast<u64>(timeout)});
        if (answer_of_kind(message_kind::hello).number == link_version)
            return;
    } catch (const lost_link&) { // as with a collector that has no agent
    }
    fail("{} does not answer on {} as this version's collector would; build it again", collector(),
         board.host);
}

/// Never waits.
std::optional<message> board_link::next_message()
{
    std::optional<message> next = link_.receive();
    if (next && next->kind == message_kind::failure)
        fail("on {}: {}", board_.host, next->bytes);
    if (!next && link_.is_dropped())
        throw lost_link();
    return next;
}

/// Other messages are passed over. Nothing if it `ends_at_signal`, and one has come.
std::optional<message> board_link::wait_for(std::initializer_list<message_kind> kinds, bool ends_at_signal)
{
    while (true) {
        while (std::optional<message> next = next_message())
            if (std::ranges::count(kinds, next->kind) != 0)
                return next;
        pollfd signal{ends_at_signal ? signals_.fd() : -1, POLLIN, 0};
        link_.wait({&signal, 1});
        if (signal.revents != 0)
            return std::nullopt;
    }
}

message board_link::answer_of_kind(message_kind kind)
{
    return wait_for({kind}, /*ends_at_signal=*/false).value_or(message());
}

void board_link::open_run(const std::string& name)
{
    link_.send({.kind = message_kind::open_run, .name = name});
}

bool board_link::board_has(const std::string& path)
{
    link_.send({.kind = message_kind::ask_for_command, .name = path});
    return answer_of_kind(message_kind::has_command).number != 0;
}

void board_link::copy_file(const std::string& path, const std::string& place)
{
    const unique_fd file = open_regular(path);
    if (!file)
        fail_errno("cannot copy", path);
    message piece{message_kind::copied_file, status_of(file.get()).st_mode & 0777U, place};
    for (u64 offset = 0; offset == 0 || piece.bytes.size() == largest_file_piece;
         offset += largest_file_piece) {
        piece.bytes = read_at(file.get(), offset, largest_file_piece);
        link_.send(piece);
        while (link_.is_full()) {
            if (const std::optional<int> signal = signals_.next())
                throw error(strf("interrupted while copying {}", path), shell_status_of(*signal));
            link_.wait({});
            next_message();
        }
    }
}

void board_link::forward_signals()
{
    while (const std::optional<int> signal = signals_.next()) {
        const auto index = std::ranges::find(forwarded_signals, *signal) - std::begin(forwarded_signals);
        link_.send({message_kind::signal, static_cast<u64>(index)});
    }
}

int board_link::receive_run(session_receiver& receiver, bool has_job)
{
    job_streams streams(has_job);
    std::optional<int> status;
    while (true) {
        while (const std::optional<message> next = next_message()) {
            if (next->kind == message_kind::run_ended)
                status = static_cast<int>(next->number);
            else if (next->kind == message_kind::session_piece)
                receiver.take_piece(*next);
            else if (next->kind == message_kind::manifest)
                receiver.take_manifest(*next);
            else
                streams.take(*next);
        }
        if (status && streams.is_empty()) // while a slow reader takes the rest, the heartbeats go on
            return *status;
        const job_streams::interests wanted = streams.what_to_poll();
        pollfd polled[] = {wanted[0], wanted[1], wanted[2], {signals_.fd(), POLLIN, 0}};
        link_.wait(polled, /*wants_messages=*/!streams.is_full());
        streams.serve({polled[0], polled[1], polled[2]}, link_);
        if (has_job)
            forward_signals();
        else if (signals_.next())
            throw lost_link();
    }
}

int board_link::record(const strings& arguments, u64 max_size, session_receiver& receiver)
{
    link_.send({.kind = message_kind::start_job, .number = max_size, .words = arguments});
    return receive_run(receiver, /*has_job=*/true);
}

void board_link::resume(session_receiver& receiver)
{
    receiver.start_over();
    link_.send({message_kind::resume});
    receive_run(receiver, /*has_job=*/false);
}

std::optional<board_link::fetched_binary> board_link::fetch_binary(const image& wanted)
{
    link_.send({message_kind::ask_for_binary, wanted.content_key(), wanted.name});
    fetched_binary fetched{temporary_file({})};
    u64 size = 0;
    while (const std::optional<message> next =
               wait_for({message_kind::binary_piece, message_kind::binary_ended}, /*ends_at_signal=*/true)) {
        if (next->kind == message_kind::binary_ended) {
            fetched.is_public = next->number != 0;
            return fetched;
        }
        size += next->bytes.size();
        if (size <= wanted.size) // a larger file is not the one that was sampled
            write_all(fetched.file.get(), next->bytes, "a temporary file");
    }
    signals_.next();
    return std::nullopt;
}

void board_link::close_run()
{
    link_.send({message_kind::close_run});
    answer_of_kind(message_kind::run_closed);
}

} // namespace op
