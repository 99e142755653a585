#include "daemon/events/pfm.h"

#include "daemon/events/pfm_library.h"
#include "libutil++/base/error.h"

#include <algorithm>

namespace op {
namespace {

/// libpfm4's pfm_perf_encode_arg_t. Its header repeats <linux/perf_event.h>, so the two cannot both be
/// included.
struct pfm_encode_request {
    perf_event_attr* attr;
    char** text;
    size_t size;
    int index, cpu, flags, padding;
};

/// For "EVENT" or "EVENT:MASK". Nothing if libpfm4 refuses the text.
std::optional<event_code> pfm_code_of(const std::string& text)
{
    constexpr int kernel_and_user = PFM_PLM0 | PFM_PLM3;
    perf_event_attr attr{};
    attr.size = sizeof attr;
    pfm_encode_request request{&attr, nullptr, sizeof request};
    if (OP_PFM(pfm_get_os_event_encoding)(text.c_str(), kernel_and_user, PFM_OS_PERF_EVENT, &request) !=
        PFM_SUCCESS)
        return std::nullopt;
    return event_code{attr.type, attr.config, attr.config1, attr.config2};
}

std::optional<event_code> pfm_code_of(const std::string& event_name, const std::string& mask)
{
    return pfm_code_of(event_name + ":" + mask);
}

/// What the user would get by giving the number of `masks[index]`, if something before that mask has a claim
/// to the number: 0 asks for the event's default, and any other number for the first mask that has it.
std::optional<event_code> earlier_meaning_of_number(const std::string& event_name,
                                                    const std::vector<unit_mask_info>& masks, size_t index)
{
    const u64 number = masks[index].code;
    if (number == 0) {
        if (const std::optional<event_code> by_default = pfm_code_of(event_name))
            return by_default;
    }
    for (size_t earlier = 0; earlier < index; ++earlier)
        if (masks[earlier].code == number)
            return pfm_code_of(event_name, masks[earlier].name);
    return std::nullopt;
}

/// libpfm4 gives some unit masks the same number although they count different things. Such a mask gets its
/// position in the top byte, so that each number which ophelp prints has one meaning.
void make_mask_numbers_unique(const std::string& event_name, std::vector<unit_mask_info>& masks)
{
    constexpr unsigned top_byte_shift = 56;
    for (size_t index = 0; index < masks.size(); ++index) {
        const std::optional<event_code> earlier = earlier_meaning_of_number(event_name, masks, index);
        if (earlier && earlier != pfm_code_of(event_name, masks[index].name))
            masks[index].code |= u64{index + 1} << top_byte_shift;
    }
}

std::optional<pfm_pmu_info_t> describe_pfm_pmu(pfm_pmu_t id)
{
    pfm_pmu_info_t info{};
    info.size = sizeof info;
    if (OP_PFM(pfm_get_pmu_info)(id, &info) != PFM_SUCCESS)
        return std::nullopt;
    return info;
}

/// An event's attributes are its unit masks and its modifiers.
std::vector<unit_mask_info> unit_masks_of(int event_index, int attribute_count)
{
    std::vector<unit_mask_info> masks;
    for (int index = 0; index < attribute_count; ++index) {
        pfm_event_attr_info_t attribute{};
        attribute.size = sizeof attribute;
        if (OP_PFM(pfm_get_event_attr_info)(event_index, index, PFM_OS_NONE, &attribute) != PFM_SUCCESS)
            continue;
        if (attribute.type == PFM_ATTR_UMASK)
            masks.push_back({attribute.code, attribute.name, attribute.desc ? attribute.desc : "",
                             attribute.is_dfl != 0});
    }
    return masks;
}

cpu_event_info describe_pfm_event(int event_index)
{
    pfm_event_info_t info{};
    info.size = sizeof info;
    if (OP_PFM(pfm_get_event_info)(event_index, PFM_OS_NONE, &info) != PFM_SUCCESS)
        return {};
    const std::optional<pfm_pmu_info_t> owner = describe_pfm_pmu(info.pmu);
    if (!owner)
        return {};
    cpu_event_info result{info.name, info.desc ? info.desc : "", info.code,
                          unit_masks_of(event_index, info.nattrs)};
    make_mask_numbers_unique(strf("{}::{}", owner->name, info.name), result.masks);
    return result;
}

/// By its name if the user gave one, otherwise by its number. Null if the event lists no such mask.
const unit_mask_info* find_unit_mask(const cpu_event_info& info, const event& wanted)
{
    for (const unit_mask_info& mask : info.masks) {
        const bool matches = wanted.mask_name.empty()
                                 ? mask.code == wanted.unit_mask
                                 : folded_event_name(mask.name) == folded_event_name(wanted.mask_name);
        if (matches)
            return &mask;
    }
    return nullptr;
}

/// `typed_mask` is empty if the user gave none.
std::optional<event_code> pfm_code_with_mask(const std::string& event_name, const std::string& typed_mask,
                                             const unit_mask_info* listed_mask)
{
    if (typed_mask.empty()) {
        if (const std::optional<event_code> by_default = pfm_code_of(event_name))
            return by_default;
    }
    if (listed_mask)
        return pfm_code_of(event_name, listed_mask->name);
    if (!typed_mask.empty()) // a number that is not listed goes to the PMU as it is
        return pfm_code_of(event_name, typed_mask);
    return std::nullopt;
}

[[noreturn]] void refuse_unit_mask(const cpu_event_info& info, const std::string& typed_mask)
{
    if (info.masks.empty())
        fail("the event {} has no unit masks; leave out {}", info.name, typed_mask);
    fail("the event {} {}; give one that ophelp lists, such as {}", info.name,
         typed_mask.empty() ? "needs a unit mask" : "has no unit mask " + typed_mask, info.masks[0].name);
}

} // namespace

bool encode_with_pfm(encoded_event& result)
{
    if (OP_PFM(pfm_initialize)() != PFM_SUCCESS)
        return false;
    event& wanted = result.described;
    std::string name = wanted.name;
    std::replace(name.begin(), name.end(), '-', '_');
    const int event_index = OP_PFM(pfm_find_event)(name.c_str());
    if (event_index < 0)
        return false;

    const cpu_event_info info = describe_pfm_event(event_index);
    const std::string typed_mask = wanted.unit_mask != 0 ? strf("{:#x}", wanted.unit_mask) : wanted.mask_name;
    const unit_mask_info* listed_mask = find_unit_mask(info, wanted);
    const std::optional<event_code> code = pfm_code_with_mask(name, typed_mask, listed_mask);
    if (!code) {
        const bool mask_may_be_the_cause = !typed_mask.empty() || !info.masks.empty();
        if (mask_may_be_the_cause)
            refuse_unit_mask(info, typed_mask);
        return false;
    }
    result.codes = {*code};
    wanted.description = info.description;
    if (listed_mask)
        wanted.unit_mask = listed_mask->code;
    return true;
}

std::vector<cpu_event_info> list_cpu_events(const std::string& pmu_name)
{
    // make_mask_numbers_unique() encodes events, which libpfm4 otherwise refuses for a PMU that is absent.
    if (!pmu_name.empty())
        setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    OP_PFM(pfm_initialize)();
    const auto is_wanted = [&](const pfm_pmu_info_t& candidate) {
        if (pmu_name.empty())
            return candidate.is_present && candidate.type == PFM_PMU_TYPE_CORE;
        return lower(candidate.name) == lower(pmu_name);
    };

    std::vector<cpu_event_info> events;
    for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; ++id) {
        const std::optional<pfm_pmu_info_t> source = describe_pfm_pmu(static_cast<pfm_pmu_t>(id));
        if (!source || !is_wanted(*source))
            continue;
        for (int index = source->first_event; index != -1; index = OP_PFM(pfm_get_event_next)(index))
            events.push_back(describe_pfm_event(index));
    }
    return events;
}

} // namespace op
