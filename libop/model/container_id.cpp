#include "libop/model/container_id.h"

namespace op {
namespace {

constexpr size_t oci_id_length = 64;

/// What stands between a prefix and a suffix; empty unless the name has both.
std::string_view part_between(std::string_view name, std::string_view prefix, std::string_view suffix)
{
    if (name.size() < prefix.size() + suffix.size() || !name.starts_with(prefix) || !name.ends_with(suffix))
        return {};
    return name.substr(prefix.size(), name.size() - prefix.size() - suffix.size());
}

/// systemd writes a byte that has a meaning in unit names, such as '-', as \xNN.
std::string unescaped_unit_name(std::string_view name)
{
    std::string text;
    while (!name.empty()) {
        const bool is_escape = name.size() >= 4 && name.starts_with("\\x");
        const std::optional<u64> byte = is_escape ? parse_number(name.substr(2, 2), 16) : std::nullopt;
        text += byte ? static_cast<char>(*byte) : name[0];
        name.remove_prefix(byte ? 4 : 1);
    }
    return text;
}

/// A runtime that manages cgroups itself names the folder ID. One that leaves them to systemd names it
/// RUNTIME-ID.scope, and containerd may name it SLICE:RUNTIME:ID.
std::string_view oci_id_in(std::string_view folder)
{
    if (folder.ends_with(".scope"))
        folder = part_between(folder, "", ".scope");
    const std::string_view id = folder.substr(folder.find_last_of("-:") + 1);
    const bool is_id =
        id.size() == oci_id_length && id.find_first_not_of("0123456789abcdef") == std::string_view::npos;
    // Podman's and CRI-O's monitor process carries the id, and runs outside the container.
    const bool is_monitor = folder.find("-conmon-") != std::string_view::npos;
    return is_id && !is_monitor ? id : std::string_view();
}

std::string nspawn_name_in(std::string_view parent, std::string_view folder, std::string_view child)
{
    if (child == "supervisor") // systemd-nspawn itself; the container is in "payload"
        return {};
    std::string_view name = part_between(folder, "systemd-nspawn@", ".service");
    if (name.empty())
        name = part_between(folder, "machine-", ".scope");
    if (name.empty() && parent == "machine.slice" && child == "payload")
        name = part_between(folder, "", ".scope");
    const std::string plain = unescaped_unit_name(name);
    const bool is_virtual_machine = plain.starts_with("qemu-"); // libvirt registers these as machines, too
    return is_virtual_machine ? std::string() : plain;
}

/// containerd's own client makes /NAMESPACE/ID, where the id is any name that the user chose.
bool is_containerd_namespace(std::string_view top_folder)
{
    return top_folder == "default" || top_folder == "moby" || top_folder == "k8s.io";
}

} // namespace

std::string container_id_of(std::string_view cgroup_path)
{
    std::vector<std::string_view> folders;
    while (!cgroup_path.empty())
        if (const std::string_view folder = take_until(cgroup_path, '/'); !folder.empty())
            folders.push_back(folder);

    for (size_t depth = folders.size(); depth-- > 0;) {
        const std::string_view folder = folders[depth];
        const std::string_view parent = depth == 0 ? "" : folders[depth - 1];
        const std::string_view child = depth + 1 == folders.size() ? "" : folders[depth + 1];
        if (const std::string_view id = oci_id_in(folder); !id.empty())
            return std::string(id);
        if (std::string name = nspawn_name_in(parent, folder, child); !name.empty())
            return name;
        if (const std::string_view name = part_between(folder, "lxc.payload.", ""); !name.empty())
            return std::string(name);
        if (depth == 1 && is_containerd_namespace(parent))
            return std::string(folder);
    }
    return {};
}

} // namespace op
