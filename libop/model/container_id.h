#pragma once

#include "libutil++/base/text.h"

namespace op {

/// The container that a cgroup belongs to: the whole id for Docker, Podman, containerd and CRI-O, and the
/// name for systemd-nspawn and LXC. Of nested containers it is the innermost. Empty outside any container.
std::string container_id_of(std::string_view cgroup_path);

} // namespace op
