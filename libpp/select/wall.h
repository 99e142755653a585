#pragma once

#include "libop/session/session_reader.h"

/// A recording with --wall covers all of a thread's time with two events: cpu-clock while it runs, and
/// off-cpu while it waits. Reports can add them up as the event `wall`, which no session stores.
namespace op {

inline constexpr std::string_view wall_event_name = "wall";
inline constexpr std::string_view wall_clock_name = "cpu-clock";

inline bool is_wait(const event& counted)
{
    return counted.name == off_cpu_event_name;
}

/// Whether this is no code, but the place of waits whose stack was not recorded. Its `problem` says why.
inline bool stands_for_no_stack(const image& holder)
{
    return holder.kind == image_kind::unknown && holder.name == no_stack_image_name;
}

bool records_waits(const recording_info& recording);

/// For each context, whether its samples are a part of wall: those of off-cpu, and of the first cpu-clock of
/// a recording that has off-cpu too.
std::vector<bool> wall_contexts_of(const session_contents& data);

} // namespace op
