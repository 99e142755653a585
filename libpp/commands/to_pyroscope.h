#pragma once

#include "libpp/push/destination.h"
#include "libpp/resolve/search_places.h"

#include <functional>

namespace op {

/// Sends each interval to Pyroscope's /ingest, as pprof with names and lines. `find_places` is asked
/// once, when the sessions exist.
std::unique_ptr<push_destination> pyroscope_destination(const std::string& url, const server_login& login,
                                                        std::function<search_places()> find_places);

} // namespace op
