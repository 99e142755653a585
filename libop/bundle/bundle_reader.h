#pragma once

#include "libutil++/os/folder.h"

namespace op {

/// Unpacks a bundle, which may be anybody's, into an empty folder. It makes only plain files and folders, and
/// only there. Throws if the bundle is damaged, has other members, or expands past most_unpacked_bytes().
void unpack_bundle(const std::string& path, const folder& into);

} // namespace op
