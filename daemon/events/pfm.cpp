#include "daemon/events/pfm.h"

#include "libutil++/base/error.h"

#include <algorithm>

#include <perfmon/pfmlib.h>

namespace op {
namespace {

/// libpfm4's pfm_perf_encode_arg_t. Its header cannot be included beside the kernel's, which it repeats.
struct pfm_encode_request {
    perf_event_attr* attr;
    char** text;
    size_t size;
    int index, cpu, flags, padding;
};

/// For "EVENT" or "EVENT:MASK".
std::optional<event_code> pfm_code_of(const std::string& text)
{
    perf_event_attr attr{};
    attr.size = sizeof attr;
    pfm_encode_request request{&attr, nullptr, sizeof request};
    if (pfm_get_os_event_encoding(text.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request) !=
        PFM_SUCCESS)
        return std::nullopt;
    return event_code{attr.type, attr.config, attr.config1, attr.config2};
}

/// libpfm4 gives some masks one number although they count different things, and 0 also asks for the default.
/// Such a mask gets its position in the top byte, so that each number has one meaning.
void make_numbers_unique(const std::string& event_name, std::vector<unit_mask_info>& masks)
{
    const auto code_of = [&](const unit_mask_info& mask) {
        return pfm_code_of(event_name + ":" + mask.name);
    };
    for (auto mask = masks.begin(); mask != masks.end(); ++mask) {
        const auto namesake =
            std::find_if(masks.begin(), mask, [&](auto& other) { return other.code == mask->code; });
        auto meaning_of_number = mask->code == 0 ? pfm_code_of(event_name) : std::nullopt;
        if (!meaning_of_number && namesake != mask)
            meaning_of_number = code_of(*namesake);
        if (meaning_of_number && meaning_of_number != code_of(*mask))
            mask->code |= static_cast<u64>(mask - masks.begin() + 1) << 56;
    }
}

cpu_event_info describe_pfm_event(int index)
{
    pfm_event_info_t info{};
    info.size = sizeof info;
    pfm_pmu_info_t owner{};
    owner.size = sizeof owner;
    if (pfm_get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS ||
        pfm_get_pmu_info(info.pmu, &owner) != PFM_SUCCESS)
        return {};
    cpu_event_info result{info.name, info.desc ? info.desc : "", info.code};
    for (int i = 0; i < info.nattrs; ++i) {
        pfm_event_attr_info_t mask{};
        mask.size = sizeof mask;
        if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
            mask.type == PFM_ATTR_UMASK)
            result.masks.push_back({mask.code, mask.name, mask.desc ? mask.desc : "", mask.is_dfl != 0});
    }
    make_numbers_unique(strf("{}::{}", owner.name, info.name), result.masks);
    return result;
}

const unit_mask_info* find_mask(const cpu_event_info& info, const event& wanted)
{
    for (const unit_mask_info& mask : info.masks)
        if (wanted.mask_name.empty() ? mask.code == wanted.unit_mask
                                     : folded_event_name(mask.name) == folded_event_name(wanted.mask_name))
            return &mask;
    return nullptr;
}

[[noreturn]] void refuse_mask(const cpu_event_info& info, const std::string& mask)
{
    if (info.masks.empty())
        fail("the event {} has no unit masks; leave out {}", info.name, mask);
    fail("the event {} {}; give one that ophelp lists, such as {}", info.name,
         mask.empty() ? "needs a unit mask" : "has no unit mask " + mask, info.masks[0].name);
}

} // namespace

bool encode_with_pfm(encoded_event& e)
{
    event& wanted = e.described;
    std::string name = wanted.name;
    std::replace(name.begin(), name.end(), '-', '_');
    const int index = pfm_initialize() == PFM_SUCCESS ? pfm_find_event(name.c_str()) : -1;
    if (index < 0)
        return false;
    const cpu_event_info info = describe_pfm_event(index);
    const std::string typed_mask = wanted.unit_mask != 0 ? strf("{:#x}", wanted.unit_mask) : wanted.mask_name;
    // A listed number stands for its name. Any other number goes to the PMU as it is.
    const unit_mask_info* listed = find_mask(info, wanted);
    std::optional<event_code> code = typed_mask.empty() ? pfm_code_of(name) : std::nullopt;
    if (!code && (listed || !typed_mask.empty()))
        code = pfm_code_of(name + ":" + (listed ? listed->name : typed_mask));
    if (!code && typed_mask.empty() && info.masks.empty())
        return false;
    if (!code)
        refuse_mask(info, typed_mask);
    e.codes = {*code};
    wanted.description = info.description;
    if (listed)
        wanted.unit_mask = listed->code;
    return true;
}

std::vector<cpu_event_info> list_cpu_events(const std::string& pmu_name)
{
    std::vector<cpu_event_info> events;
    if (!pmu_name.empty()) // the masks of another CPU are compared by their encodings
        setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    pfm_initialize();
    for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; ++id) {
        pfm_pmu_info_t info{};
        info.size = sizeof info;
        if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &info) != PFM_SUCCESS)
            continue;
        if (pmu_name.empty() ? info.is_present && info.type == PFM_PMU_TYPE_CORE
                             : lower(info.name) == lower(pmu_name))
            for (int index = info.first_event; index != -1; index = pfm_get_event_next(index))
                events.push_back(describe_pfm_event(index));
    }
    return events;
}

} // namespace op
