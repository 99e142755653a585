#include "daemon/control/daemon_files.h"

#include "daemon/control/channel.h"
#include "libutil++/base/error.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

constexpr const char* daemon_log_name = "oprofiled.log";

/// Somebody's own file of this name must not be replaced. Ours is one short word.
void refuse_foreign_control_file(const folder& top)
{
    const unique_fd file = open_regular_at(top.fd(), control_file_name);
    const std::string text = read_at(file.get(), 0, longest_socket_name + 1);
    if (text.size() > longest_socket_name || text.find_first_of(" \n") != std::string::npos)
        fail("{} is not a daemon's control file; move it away, or choose another --session-dir",
             top.path_of(control_file_name));
}

} // namespace

daemon_files::daemon_files(const session_dir& session, std::string socket_name)
    : session_(session), socket_name_(std::move(socket_name))
{
    write_control_file();
}

daemon_files::~daemon_files()
{
    if (session_.top().holds(control_file_name, control_file_.get()))
        unlinkat(session_.top().fd(), control_file_name, 0);
}

void daemon_files::write_control_file()
{
    const folder& top = session_.top();
    refuse_foreign_control_file(top);
    unique_fd file = top.create_file(control_file_name);
    write_all(file.get(), socket_name_, top.path_of(control_file_name));
    control_file_ = std::move(file);
}

void daemon_files::open_log()
{
    log_ = session_.samples().update_file(daemon_log_name, O_APPEND);
    dup2(log_.get(), STDOUT_FILENO);
    dup2(log_.get(), STDERR_FILENO);
}

void daemon_files::restore()
{
    if (log_ && !session_.samples().holds(daemon_log_name, log_.get()))
        open_log();
    if (!session_.top().holds(control_file_name, control_file_.get()))
        write_control_file();
}

} // namespace op
