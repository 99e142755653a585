#include "daemon/system/accounts.h"

#include "libop/config/collection_options.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

struct account {
    std::string name;
    u64 id;
};

/// Both files have lines that start NAME:PASSWORD:ID.
std::vector<account> read_accounts(const std::string& path)
{
    const std::string text = read_file(path).value_or("");
    std::vector<account> accounts;
    for (std::string_view rest = text; !rest.empty();) {
        std::string_view line = take_line(rest);
        const std::string_view name = take_until(line, ':');
        take_until(line, ':');
        if (const std::optional<u64> id = parse_number(take_until(line, ':')))
            accounts.push_back({std::string(name), *id});
    }
    return accounts;
}

} // namespace

gid_t group_id_of(const std::string& name)
{
    if (const std::optional<u32> number = parse_group_number("--group", name))
        return *number;
    for (const account& group : read_accounts("/etc/group"))
        if (group.name == name)
            return static_cast<gid_t>(group.id);
    fail("there is no group {} in /etc/group; create it, or give its number", name);
}

const std::string& user_names::name_of(uid_t user)
{
    constexpr size_t most_remembered = 4096;
    if (const auto known = names_.find(user); known != names_.end())
        return known->second;
    if (names_.size() == most_remembered)
        names_.clear();
    for (account& one : read_accounts(system_.path("/etc/passwd")))
        if (one.id == user)
            return names_[user] = std::move(one.name);
    return names_[user] = std::to_string(user);
}

} // namespace op
