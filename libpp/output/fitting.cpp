#include "libpp/output/fitting.h"

#include "libutil++/base/text_width.h"

namespace op {
namespace {

std::string shortened_function_name(const function& subject)
{
    if (!subject.found || !subject.twins.empty())
        return subject.name;
    const mangling scheme = subject.source->mangling_of(subject.system_name);
    const std::string name =
        printable(demangle(subject.system_name, demangling::short_names, /*with_parameters=*/false, scheme));
    return name.size() < subject.name.size() ? name : subject.name;
}

} // namespace

void write_wrapped(std::string_view line, const layout& how, output& out)
{
    for (const std::string& part :
         how.width == 0 ? strings{std::string(line)} : wrapped_lines(line, how.width))
        out.print("{}\n", part);
}

size_t room_after(std::string_view line, const layout& how, size_t reserved)
{
    constexpr size_t least_room = 11;
    if (how.width == 0)
        return SIZE_MAX;
    const size_t taken = columns_of(line) + reserved;
    return taken + least_room < how.width ? how.width - taken : least_room;
}

std::string fitted_function_name(const profile& owner, u32 function_number, size_t room,
                                 std::string_view other_name)
{
    const function& subject = owner.functions[function_number];
    const bool is_inlined = subject.inlined_into != no_index;
    std::string whole(other_name.empty() ? subject.name : other_name);
    if (is_inlined)
        whole += strf(" (inlined in {})", inlined_in(owner, function_number));
    if (whole.size() <= room || columns_of(whole) <= room)
        return whole;

    const std::string name = shortened_function_name(subject);
    if (!is_inlined)
        return with_start_cut(name, room);
    strings hosts;
    for (u32 host = subject.inlined_into; host != no_index; host = owner.functions[host].inlined_into)
        hosts.push_back(shortened_function_name(owner.functions[host]));
    for (const std::string& place :
         {strf(" (inlined in {})", join(hosts, " in ")), strf(" (in {})", hosts.back())})
        if (columns_of(name + place) <= room)
            return name + place;
    return with_start_cut(name, room);
}

} // namespace op
