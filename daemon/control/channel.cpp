#include "daemon/control/channel.h"

#include "libutil++/base/error.h"

#include <cstring>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace op {
namespace {

void set_patience(int fd, int seconds)
{
    const timeval limit{seconds, 0};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

std::string receive_packet(int fd)
{
    std::string packet(8192, '\0');
    packet.resize(static_cast<size_t>(
        std::max<ssize_t>(0, TEMP_FAILURE_RETRY(recv(fd, packet.data(), packet.size(), 0)))));
    return packet;
}

ucred peer_of(int fd)
{
    ucred peer{0, static_cast<uid_t>(-1), 0};
    socklen_t size = sizeof peer;
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer;
}

} // namespace

void control_request::reply(bool success, std::string_view message) const
{
    const std::string packet = strf("{}{}", success ? '+' : '-', message);
    send(client->get(), packet.data(), packet.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

control_server::control_server(const folder& session_top)
    : top_(session_top), socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0))
{
    sockaddr_un address{AF_UNIX};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    // Binding to no name makes the kernel choose a free one.
    if (!socket_ || bind(fd(), generic, sizeof address.sun_family) != 0 || listen(fd(), 64) != 0 ||
        getsockname(fd(), generic, &size) != 0)
        fail_errno("cannot open the control socket");
    write_all(top_.create_file("control").get(), address.sun_path + 1, top_.path_of("control"));
}

control_server::~control_server()
{
    unlinkat(top_.fd(), "control", 0);
}

std::optional<control_request> control_server::next() const
{
    for (int turned_away = 0; turned_away < 64; ++turned_away) {
        auto client = std::make_shared<unique_fd>(accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC));
        if (!*client)
            break;
        if (const uid_t user = peer_of(client->get()).uid; user != 0 && user != geteuid())
            continue;
        set_patience(client->get(), 1);
        control_request request{receive_packet(client->get()), client};
        // A client that has given up must not have its request carried out later.
        if (!request.text.empty() && send(client->get(), ".", 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1)
            return request;
    }
    return std::nullopt;
}

std::string ask_daemon(const std::string& session_dir, pid_t pid, std::string_view request)
{
    const std::string name = read_at(open_regular_at(AT_FDCWD, session_dir + "/control").get(), 0, 64);
    sockaddr_un address{AF_UNIX};
    std::memcpy(address.sun_path + 1, name.data(), name.size());
    const unique_fd link(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    set_patience(link.get(), 8);
    const auto size = static_cast<socklen_t>(sizeof address.sun_family + 1 + name.size());
    if (name.empty() || connect(link.get(), reinterpret_cast<sockaddr*>(&address), size) != 0 ||
        peer_of(link.get()).pid != pid)
        fail("{} is in use by process {}, which takes no commands: it is operf, or a daemon that is starting "
             "or stuck; wait for it or end it",
             session_dir, pid);
    send(link.get(), request.data(), request.size(), MSG_NOSIGNAL);
    if (receive_packet(link.get()) != ".")
        fail("the daemon (pid {}) does not answer; if it is stopped or stuck, end it with kill -9 and start "
             "again",
             pid);
    set_patience(link.get(), 120);
    const std::string answer = receive_packet(link.get());
    if (answer.empty())
        fail("the daemon (pid {}) ended or stalled before it finished; see {}/samples/oprofiled.log", pid,
             session_dir);
    if (answer[0] != '+')
        fail("{}", answer.substr(1));
    return answer.substr(1);
}

} // namespace op
