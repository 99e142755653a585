#include "daemon/control/channel.h"

#include "libutil++/base/error.h"

#include <cstring>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace op {
namespace {

// A daemon may be older than the opcontrol that talks to it, so none of these may change.
constexpr const char* control_file_name = "control";
constexpr std::string_view receipt_packet = ".";
constexpr char success_mark = '+'; // the first character of a reply
constexpr char failure_mark = '-';
constexpr std::pair<request_kind, std::string_view> request_words[] = {
    {request_kind::status, "status"},     {request_kind::start, "start"}, {request_kind::stop, "stop"},
    {request_kind::dump, "dump"},         {request_kind::reset, "reset"}, {request_kind::save, "save"},
    {request_kind::shutdown, "shutdown"},
};

/// The request's word, and for `save` a space and the name.
std::string encode_request(const control_request& request)
{
    std::string packet;
    for (const auto& [kind, word] : request_words)
        if (kind == request.kind)
            packet = word;
    if (request.kind == request_kind::save)
        packet += " " + request.session_name;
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
    constexpr size_t longest_packet = 8192;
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

/// Listens under an abstract name that the kernel chooses, and returns that name without its leading NUL.
std::string listen_under_free_name(const unique_fd& listener)
{
    constexpr int backlog = 64;
    sockaddr_un address{AF_UNIX};
    auto* const generic_address = reinterpret_cast<sockaddr*>(&address);
    // Binding to an address that is only a family is what unix(7) calls autobind.
    if (bind(listener.get(), generic_address, sizeof address.sun_family) != 0)
        fail_errno("cannot open the control socket");
    if (listen(listener.get(), backlog) != 0)
        fail_errno("cannot open the control socket");
    socklen_t size = sizeof address;
    if (getsockname(listener.get(), generic_address, &size) != 0)
        fail_errno("cannot open the control socket");
    return address.sun_path + 1;
}

/// Empty unless the process `daemon` listens under the name in the session folder's `control` file.
unique_fd connect_to_daemon(const std::string& session_dir, pid_t daemon)
{
    constexpr size_t longest_name = 64;
    constexpr int seconds_to_get_receipt = 8;
    const unique_fd control_file = open_regular_at(AT_FDCWD, strf("{}/{}", session_dir, control_file_name));
    const std::string name = read_at(control_file.get(), 0, longest_name);
    if (name.empty())
        return {};
    sockaddr_un address{AF_UNIX};
    std::memcpy(address.sun_path + 1, name.data(), name.size()); // an abstract name starts with a NUL
    const auto address_size = static_cast<socklen_t>(sizeof address.sun_family + 1 + name.size());

    unique_fd connection(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    set_socket_timeout(connection, seconds_to_get_receipt);
    if (connect(connection.get(), reinterpret_cast<sockaddr*>(&address), address_size) != 0)
        return {};
    if (peer_of(connection).pid != daemon) // the file is stale, and another process has the name now
        return {};
    return connection;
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

control_server::control_server(const folder& session_top)
    : top_(session_top), socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0))
{
    if (!socket_)
        fail_errno("cannot open the control socket");
    const std::string name = listen_under_free_name(socket_);
    write_all(top_.create_file(control_file_name).get(), name, top_.path_of(control_file_name));
}

control_server::~control_server()
{
    unlinkat(top_.fd(), control_file_name, 0);
}

std::optional<control_call> control_server::next() const
{
    constexpr int most_to_turn_away = 64; // so that a flood of connections cannot hold up the draining
    constexpr int seconds_to_get_request = 1;
    for (int turned_away = 0; turned_away < most_to_turn_away; ++turned_away) {
        unique_fd client(accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC));
        if (!client)
            break;
        const uid_t user = peer_of(client).uid;
        if (user != 0 && user != geteuid())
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

std::string ask_daemon(const std::string& session_dir, pid_t daemon, const control_request& request)
{
    constexpr int seconds_to_get_reply = 120;
    const unique_fd connection = connect_to_daemon(session_dir, daemon);
    if (!connection)
        fail("{} is in use by process {}, which takes no commands: it is operf, or a daemon that is starting "
             "or stuck; wait for it or end it",
             session_dir, daemon);
    send_packet(connection, encode_request(request));
    if (receive_packet(connection) != receipt_packet)
        fail("the daemon (pid {}) does not answer; if it is stopped or stuck, end it with kill -9 and start "
             "again",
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
