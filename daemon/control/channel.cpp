#include "daemon/control/channel.h"

#include "libutil++/base/error.h"
#include "libutil++/base/hash.h"
#include "libutil++/proc/task_stat.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace op {
namespace {

// A daemon may be older than the opcontrol that talks to it, so none of these may change.
constexpr std::string_view receipt_packet = ".";
constexpr char success_mark = '+'; // the first character of a reply
constexpr char failure_mark = '-';
constexpr std::pair<request_kind, std::string_view> request_words[] = {
    {request_kind::status, "status"},     {request_kind::start, "start"},
    {request_kind::stop, "stop"},         {request_kind::dump, "dump"},
    {request_kind::reset, "reset"},       {request_kind::save, "save"},
    {request_kind::shutdown, "shutdown"}, {request_kind::restore, "restore"},
    {request_kind::snapshot, "snapshot"}, {request_kind::settings, "settings"},
};

/// The request's word, and a space and the operand if it has one.
std::string encode_request(const control_request& request)
{
    std::string packet;
    for (const auto& [kind, word] : request_words)
        if (kind == request.kind)
            packet = word;
    if (!request.operand.empty())
        packet += " " + request.operand;
    return packet;
}

control_request decode_request(std::string_view packet)
{
    const std::string_view first_word = take_until(packet, ' ');
    for (const auto& [kind, word] : request_words)
        if (word == first_word)
            return {kind, std::string(packet)};
    return {request_kind::unknown};
}

void set_socket_timeout(const unique_fd& connection, int seconds)
{
    const timeval limit{seconds, 0};
    setsockopt(connection.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

/// Empty after a timeout, or if the other side has gone.
std::string receive_packet(const unique_fd& connection)
{
    std::string packet(longest_packet, '\0');
    const ssize_t size = TEMP_FAILURE_RETRY(recv(connection.get(), packet.data(), packet.size(), 0));
    packet.resize(size > 0 ? static_cast<size_t>(size) : 0);
    return packet;
}

/// Never waits. False if the other side has gone.
bool send_packet(const unique_fd& connection, std::string_view packet)
{
    return send(connection.get(), packet.data(), packet.size(), MSG_NOSIGNAL | MSG_DONTWAIT) ==
           std::ssize(packet);
}

/// If the kernel does not tell, the result matches no process and no user.
ucred peer_of(const unique_fd& connection)
{
    ucred peer{.pid = 0, .uid = static_cast<uid_t>(-1)};
    socklen_t size = sizeof peer;
    getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer;
}

bool is_root_or_this_user(uid_t user)
{
    return user == 0 || user == geteuid();
}

/// With links resolved as far as it exists, so that it is the same before and after the folder's removal.
std::string resolved_path(const std::string& path)
{
    const std::string above = folder_of(path);
    if (path_exists(path) || above.empty())
        return absolute_path(path);
    const std::string_view name = base_name(path);
    return name.empty() ? resolved_path(above) : strf("{}/{}", resolved_path(above), name);
}

/// The root folder tells containers apart, which may share their abstract names.
std::string socket_name_for(const std::string& path)
{
    struct stat root {};
    stat("/", &root);
    const std::string place = strf("{} {} {}", root.st_dev, root.st_ino, path);
    return strf("oprofiled-{:016x}", hash_bytes(place));
}

/// The daemon's name follows from where the path led when it started. A link may have been put there since.
strings likely_socket_names(const std::string& session_dir)
{
    return {socket_name_for(resolved_path(session_dir)), socket_name_for(session_dir)};
}

/// An abstract one. Binding to the empty name is what unix(7) calls autobind: the kernel chooses a name.
class socket_address {
public:
    explicit socket_address(std::string_view name)
    {
        const size_t length = name.copy(address_.sun_path + 1, longest_socket_name); // after a NUL
        size = static_cast<socklen_t>(sizeof address_.sun_family + (length == 0 ? 0 : 1 + length));
    }
    sockaddr* get() { return reinterpret_cast<sockaddr*>(&address_); }
    std::string name() const { return address_.sun_path + 1; }

    socklen_t size = 0;

private:
    sockaddr_un address_{AF_UNIX};
};

bool bind_to(const unique_fd& listener, std::string_view name)
{
    socket_address address(name);
    return bind(listener.get(), address.get(), address.size) == 0;
}

/// Any user can take an abstract name, so the daemon must do without the one that it wants.
std::string listen_under(const unique_fd& listener, const std::string& wanted_name)
{
    constexpr int backlog = 64;
    const bool is_bound = bind_to(listener, wanted_name) || bind_to(listener, "");
    if (!is_bound || listen(listener.get(), backlog) != 0)
        fail_errno("cannot open the control socket");
    socket_address bound("");
    bound.size = sizeof(sockaddr_un);
    if (getsockname(listener.get(), bound.get(), &bound.size) != 0)
        fail_errno("cannot open the control socket");
    return bound.name();
}

/// Empty if nobody listens under the name.
unique_fd connect_to(std::string_view name, int socket_flags = 0)
{
    constexpr int seconds_to_get_receipt = 8;
    unique_fd connection(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | socket_flags, 0));
    set_socket_timeout(connection, seconds_to_get_receipt);
    socket_address address(name);
    if (connect(connection.get(), address.get(), address.size) != 0)
        return {};
    return connection;
}

/// Empty unless the process `daemon` listens for this session folder.
unique_fd connect_to_daemon(const std::string& session_dir, pid_t daemon)
{
    const unique_fd control_file = open_regular_at(AT_FDCWD, strf("{}/{}", session_dir, control_file_name));
    strings names = likely_socket_names(session_dir);
    names.insert(names.begin(), read_at(control_file.get(), 0, longest_socket_name));
    for (const std::string& name : names) {
        unique_fd connection = connect_to(name);
        if (connection && peer_of(connection).pid == daemon) // another process may have the name now
            return connection;
    }
    return {};
}

/// All zeros if /proc does not show the process.
task_stat stat_of(pid_t process)
{
    return parse_task_stat(read_setting(strf("/proc/{}/stat", process))).value_or(task_stat());
}

i64 cpu_time_of(pid_t process)
{
    const cpu_usage usage = stat_of(process).usage;
    return usage.user + usage.kernel;
}

enum class receipt : u8 { received, socket_closed, overdue };

/// The daemon takes requests between its passes over the rings. A slow board with full rings may need longer
/// for one than the socket waits, so the wait is repeated while the daemon is at work.
receipt await_receipt(const unique_fd& connection, pid_t daemon)
{
    constexpr i64 longest_wait = 120 * second, least_work = 200 * millisecond;
    const i64 deadline = monotonic_now() + longest_wait;
    while (true) {
        const i64 cpu_time_before = cpu_time_of(daemon);
        errno = 0;
        if (receive_packet(connection) == receipt_packet)
            return receipt::received;
        if (errno != EAGAIN)
            return receipt::socket_closed;
        const bool is_at_work = cpu_time_of(daemon) - cpu_time_before >= least_work;
        if (!is_at_work || monotonic_now() >= deadline)
            return receipt::overdue;
    }
}

} // namespace

void control_call::reply_success(std::string_view message) const
{
    send_packet(*client, strf("{}{}", success_mark, message));
}

void control_call::reply_failure(std::string_view problem) const
{
    send_packet(*client, strf("{}{}", failure_mark, problem));
}

control_server::control_server(const std::string& session_dir)
    : socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0))
{
    if (!socket_)
        fail_errno("cannot open the control socket");
    name_ = listen_under(socket_, socket_name_for(resolved_path(session_dir)));
}

std::optional<control_call> control_server::next() const
{
    constexpr int most_to_turn_away = 64; // so that a flood of connections cannot hold up the draining
    constexpr int seconds_to_get_request = 1;
    for (int turned_away = 0; turned_away < most_to_turn_away; ++turned_away) {
        unique_fd client(accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC));
        if (!client)
            break;
        if (!is_root_or_this_user(peer_of(client).uid))
            continue;
        set_socket_timeout(client, seconds_to_get_request);
        const std::string packet = receive_packet(client);
        if (packet.empty())
            continue;
        // A client that has given up waiting must not have its request carried out later.
        const bool client_still_waits = send_packet(client, receipt_packet);
        if (client_still_waits)
            return control_call{decode_request(packet), std::make_shared<unique_fd>(std::move(client))};
    }
    return std::nullopt;
}

std::optional<pid_t> daemon_listening_for(const std::string& session_dir)
{
    for (const std::string& name : likely_socket_names(session_dir)) {
        // A stranger who has taken the name must not be able to make us wait.
        const ucred peer = peer_of(connect_to(name, SOCK_NONBLOCK));
        if (is_root_or_this_user(peer.uid))
            return peer.pid;
    }
    return std::nullopt;
}

std::string ask_daemon(const std::string& session_dir, pid_t daemon, const control_request& request)
{
    const int seconds_to_get_reply = request.kind == request_kind::restore ? 5 : 120;
    const unique_fd connection = connect_to_daemon(session_dir, daemon);
    if (!connection)
        fail("{} is in use by process {}, which takes no commands: it is operf, or a daemon that is starting "
             "or stuck; wait for it or end it",
             session_dir, daemon);
    send_packet(connection, encode_request(request));
    const receipt answer = await_receipt(connection, daemon);
    if (answer == receipt::socket_closed && request.kind == request_kind::shutdown)
        return {};
    if (answer == receipt::socket_closed)
        fail("the daemon (pid {}) has ended; start one with opcontrol --start", daemon);
    if (answer == receipt::overdue && stat_of(daemon).state == 'T')
        fail("the daemon (pid {0}) does not answer, since it is stopped; resume it with kill -CONT {0}",
             daemon);
    if (answer == receipt::overdue)
        fail("the daemon (pid {}) does not answer; if it stays stuck, end it with kill -9 and start again",
             daemon);

    set_socket_timeout(connection, seconds_to_get_reply);
    const std::string reply = receive_packet(connection);
    if (reply.empty())
        fail("the daemon (pid {}) ended or stalled before it finished; see {}/samples/oprofiled.log", daemon,
             session_dir);
    std::string message = reply.substr(1);
    if (reply.front() != success_mark)
        fail("{}", message);
    return message;
}

} // namespace op
