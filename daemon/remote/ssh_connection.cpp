#include "daemon/remote/ssh_connection.h"

#include "daemon/remote/board_collector.h"
#include "daemon/remote/message.h"
#include "libutil++/base/error.h"
#include "libutil++/base/hash.h"

#include <unistd.h>

namespace op {
namespace {

/// Starts each line that the script below says, to tell it from what login scripts print.
constexpr std::string_view board_mark = "opsuite-board: ";

/// All that the board's shell ever gets. It holds nothing of the user's, and no single quote. The host sends
/// nothing while the script might read ahead. dd is repeated, since a pipe may give it short blocks.
constexpr std::string_view starting_script = R"script(
say() { echo; echo "opsuite-board: $1"; }
say "$(uname -m)"
read -r hash size || exit 1
for base in "${TMPDIR:-/tmp}" /tmp /var/tmp /run /dev/shm /dev ""; do
    [ -n "$base" ] || { say no-folder; exit 1; }
    top=$base/opsuite-$(id -u)
    (mkdir -m 700 "$top"; [ -O "$top" ] && [ ! -L "$top" ] && true > "$top/try$$" &&
        chmod 700 "$top" "$top/try$$" && "$top/try$$"; works=$?; rm -f "$top/try$$"; exit $works) 2> /dev/null && break
done
operf=$top/collector-$hash/operf
if [ ! -x "$operf" ]; then
    part=$top/part$$
    for old in "$top"/collector-*; do [ "$old" = "${operf%/*}" ] || rm -rf "$old"; done
    true > "$part"
    say send
    left=$size
    while [ "$left" -gt 0 ]; do
        dd bs=4096 count=$(((left + 4095) / 4096)) >> "$part" 2> /dev/null
        before=$left
        left=$((size - $(wc -c < "$part")))
        [ "$left" -lt "$before" ] || { rm -f "$part"; say no-room; exit 1; }
    done
    mkdir -p "${operf%/*}" && chmod 700 "$part" && mv "$part" "$operf"
fi
"$operf" --version > /dev/null || { say cannot-run; exit 1; }
say ready
exec "$operf" --agent="$top"
)script";

/// ssh shares our terminal, for the password, but Ctrl-C and the like are ours to pass on.
void shield_from_signals()
{
    for (const int signal : forwarded_signals)
        std::signal(signal, SIG_IGN);
}

/// What ends ssh all the same. At a password prompt it first restores the terminal.
constexpr int signal_to_end_ssh = SIGALRM;

strings ssh_command_for(const board_address& board)
{
    strings command = board.ssh;
    command.insert(command.end(), {"-T", board.host, strf("sh -c '{}'", starting_script)});
    return command;
}

} // namespace

ssh_connection::ssh_process::ssh_process(const board_address& board)
    : process({.command = ssh_command_for(board),
               .standard_files = {to.read.get(), from.write.get(), STDERR_FILENO},
               .signal_at_our_end = signal_to_end_ssh,
               .prepare = shield_from_signals})
{
    to.read = {};
    from.write = {};
}

ssh_connection::ssh_process::~ssh_process()
{
    const auto ends_within = [&](i64 patience) {
        const i64 deadline = monotonic_now() + patience;
        while (!process.status() && monotonic_now() < deadline)
            sleep_for(2 * millisecond);
        return process.status().has_value();
    };
    to.write = {}; // the agent ends at the end of its input
    if (ends_within(500 * millisecond))
        return;
    kill(process.pid(), signal_to_end_ssh);
    if (!ends_within(second))
        kill(process.pid(), SIGKILL);
}

void ssh_connection::fail_to_connect()
{
    throw error(strf("cannot start the collector on {}; check that '{} {} true' works", board_.host,
                     join(board_.ssh, " "), board_.host),
                lost_link_status);
}

/// Sends what is waiting meanwhile. It reads byte by byte, since the agent's messages follow the last word.
std::string ssh_connection::next_word_from_board()
{
    constexpr int time_between_looks_in_ms = 200;
    constexpr size_t longest_line = 4096;
    std::string line;
    while (monotonic_now() < deadline_) {
        pollfd polled[] = {{input(), POLLIN, 0}, to_board_.interest(), {signals_.fd(), POLLIN, 0}};
        poll(polled, std::size(polled), time_between_looks_in_ms);
        if (const std::optional<int> signal = signals_.next())
            throw error(strf("interrupted while connecting to {}", board_.host), shell_status_of(*signal));
        to_board_.write_if_ready(polled[1]);
        if (polled[0].revents == 0)
            continue;
        char next = 0;
        if (read(input(), &next, 1) != 1)
            break;
        if (next == '\n' && line.starts_with(board_mark))
            return line.substr(board_mark.size());
        if (next == '\n' || line.size() > longest_line)
            line.clear();
        else
            line += next;
    }
    fail_to_connect();
}

ssh_connection::ssh_connection(const board_address& board, const signal_pipe& signals, i64 deadline)
    : board_(board), signals_(signals), deadline_(deadline), ssh_(board), to_board_(output())
{
    machine_ = next_word_from_board();
    collector_ = board.collector.empty() ? find_collector_for(machine_) : board.collector;
    const std::optional<std::string> program = read_file(collector_);
    if (!program)
        fail_errno("cannot read the collector", collector_);
    to_board_.add(strf("{:016x} {}\n", hash_bytes(*program), program->size()));

    std::string answer = next_word_from_board();
    if (answer == "send") {
        warn(strf("putting the collector for {} on {} ({} KB)", machine_, board.host, program->size() >> 10));
        to_board_.add(*program);
        answer = next_word_from_board();
    }
    if (answer == "no-folder")
        fail("{} has no writable folder that programs may run from; mount a tmpfs on /tmp there", board.host);
    if (answer == "no-room")
        fail("the temporary folder on {} has no room for the collector's {} KB; free some", board.host,
             program->size() >> 10);
    if (answer != "ready")
        fail("{} does not run on {}, which is {}; give a static operf for that with --collector", collector_,
             board.host, machine_);
}

} // namespace op
