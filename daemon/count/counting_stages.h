#pragma once

#include "daemon/count/context_cache.h"
#include "daemon/count/image_filter.h"
#include "daemon/count/interval_builder.h"
#include "daemon/track/kernel_space.h"
#include "daemon/track/user_space.h"

namespace op {

/// The converter's stages, for those that make samples of their own from its records.
struct counting_stages {
    const settings& chosen;
    std::string_view machine;
    const system_view& system;
    process_table& processes;
    kernel_space& kernel;
    user_space& user;
    image_filter& filter;
    context_cache& contexts;
    interval_builder& builder;
};

} // namespace op
