#include "libutil++/net/server.h"

#include "libutil++/base/error.h"
#include "libutil++/os/file.h"

#include <cstdlib>

namespace op {
namespace {

std::string flag_or_variable(const std::string& given, const char* variable)
{
    const char* const value = std::getenv(variable);
    return given.empty() && value ? value : given;
}

bool has_only(std::string_view text, std::string_view punctuation)
{
    return std::ranges::all_of(text, [&](char letter) {
        return std::isalnum(static_cast<u8>(letter)) != 0 ||
               punctuation.find(letter) != std::string_view::npos;
    });
}

} // namespace

server_url parse_server_url(std::string_view what, std::string_view text)
{
    text = trim(text);
    const std::string scheme = lower(take_until(text, ':'));
    if ((scheme != "http" && scheme != "https") || !text.starts_with("//"))
        fail_usage("{}: the URL must start with http:// or https://", what);
    text.remove_prefix(2);

    server_url url;
    if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
        url.user = text.substr(0, at);
        text.remove_prefix(at + 1);
    }
    if (url.user.find(':') != std::string::npos || text.find('?') != std::string_view::npos)
        fail_usage("{}: the URL may hold no password and no parameters, since other users can see it; name a "
                   "file with the password in OPSUITE_FLEET_PASSWORD_FILE",
                   what);
    const std::string_view host = take_until(text, '/');
    if (host.empty() || !has_only(host, ".-_:[]") || !has_only(text, ".-_~%/"))
        fail_usage("{}: the URL is malformed; write http://[USER@]HOST:PORT/PATH", what);
    url.origin = strf("{}://{}", scheme, lower(host));
    for (const std::string& component : split_list(text, '/'))
        url.path += "/" + component;
    return url;
}

std::string server_login::password() const
{
    const std::string path = flag_or_variable(password_file, "OPSUITE_FLEET_PASSWORD_FILE");
    if (path.empty())
        return flag_or_variable({}, "OPSUITE_FLEET_PASSWORD");
    const std::optional<std::string> contents = read_file(path);
    if (!contents)
        fail("cannot read the password file {}: {}", path, errno_text());
    const std::string_view line = trim(without_byte_order_mark(*contents));
    if (line.find('\0') != std::string_view::npos)
        fail("the password file {} is not UTF-8; save it in that encoding", path);
    if (line.empty() || line.find_first_of("\r\n") != std::string_view::npos)
        fail("the password file {} must hold one line, with the password alone", path);
    return std::string(line);
}

std::string server_login::trusted_certificates() const
{
    std::string path = flag_or_variable(ca_file, "OPSUITE_FLEET_CA_FILE");
    if (!path.empty() && !open_regular(path))
        fail("cannot read the certificates in {}: {}", path, errno_text());
    return path;
}

} // namespace op
