#include "libpp/profile/profile.h"

#include "libpp/select/wall.h"

namespace op {
namespace {

/// Whether a recording shows samples in `holder` under their application. JIT code belongs to one anyway.
bool stands_under_app(const recording_info& recording, const image& holder)
{
    if (holder.is_kernel_code())
        return recording.separate_kernel;
    return recording.separate_lib || holder.kind == image_kind::anonymous;
}

} // namespace

bool profile::is_waiting(u32 context_number) const
{
    return is_wait(data.samples.events[data.samples.contexts[context_number].event]);
}

std::string_view profile::separating_app(const loaded_context& origin, const image& holder) const
{
    return stands_under_app(data.recordings[origin.recording], holder) ? origin.app() : std::string_view();
}

u32 profile::app_for(u32 context_number, u32 binary_number) const
{
    const u32 executable = context_apps[context_number];
    if (merges_apps || apps[executable].empty())
        return binary_apps[binary_number];
    const recording_info& recording = data.recordings[data.samples.contexts[context_number].recording];
    return stands_under_app(recording, image_of(binary_number)) ? executable : binary_apps[binary_number];
}

u64 profile::shown_address(const site& place) const
{
    if (data.samples.images[place.image].image.kind == image_kind::anonymous)
        return place.where.as_jit_address().address.value;
    return place.address.value;
}

std::string profile::frame_name(u32 function_number) const
{
    if (functions[function_number].found)
        return functions[function_number].name;
    const binary& holder = binary_of(function_number);
    const bool has_brackets = holder.name.starts_with('[') || holder.stands_for_no_stack;
    return has_brackets ? holder.name : strf("[{}]", holder.name);
}

std::string profile::whole_name(u32 function_number) const
{
    const function& subject = functions[function_number];
    if (!subject.found || !subject.twins.empty())
        return subject.name;
    const mangling scheme = subject.source->mangling_of(subject.system_name);
    return printable(demangle(subject.system_name, demangling::normal, /*with_parameters=*/true, scheme));
}

std::string profile::process_name(const stack_row& row) const
{
    const std::string_view process = data.samples.contexts[row.context].labels[label_key::process];
    return printable(process.empty() ? base_name(apps[row.app]) : process);
}

strings profile::group_names(u32 group) const
{
    strings names = groups[group].values;
    for (size_t key = 0; key < names.size(); ++key)
        if (names[key].empty())
            names[key] = strf("[no {}]", group_keys[key]);
    return names;
}

std::string profile::group_title(u32 group) const
{
    strings parts = group_names(group);
    for (size_t key = 0; key < parts.size(); ++key)
        if (!groups[group].values[key].empty())
            parts[key].insert(0, group_keys[key] + "=");
    return join(parts, ", ");
}

} // namespace op
