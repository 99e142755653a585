#include "daemon/events/pfm.h"

#include "libutil++/format.h"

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

cpu_event_info describe_pfm_event(int index)
{
    pfm_event_info_t info{};
    info.size = sizeof info;
    if (pfm_get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS)
        return {};
    cpu_event_info result{info.name, info.desc ? info.desc : "", info.code};
    for (int i = 0; i < info.nattrs; ++i) {
        pfm_event_attr_info_t mask{};
        mask.size = sizeof mask;
        if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
            mask.type == PFM_ATTR_UMASK)
            result.masks.push_back({mask.code, mask.name, mask.desc ? mask.desc : "", mask.is_dfl != 0});
    }
    return result;
}

} // namespace

bool encode_with_pfm(encoded_event& e)
{
    std::string name = e.described.name;
    std::replace(name.begin(), name.end(), '-', '_');
    if (!e.described.mask_name.empty())
        name += ":" + e.described.mask_name;
    else if (e.described.unit_mask != 0)
        name += strf(":{:#x}", e.described.unit_mask);
    perf_event_attr attr{};
    attr.size = sizeof attr;
    pfm_encode_request request{&attr, nullptr, sizeof request};
    if (pfm_initialize() != PFM_SUCCESS ||
        pfm_get_os_event_encoding(name.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request) !=
            PFM_SUCCESS)
        return false;
    e.type = attr.type;
    e.config = attr.config;
    e.config1 = attr.config1;
    const cpu_event_info info = describe_pfm_event(request.index);
    e.described.description = info.description;
    for (const unit_mask_info& mask : info.masks)
        if (lower(mask.name) == lower(e.described.mask_name))
            e.described.unit_mask = static_cast<u32>(mask.code);
    return true;
}

std::vector<cpu_event_info> list_cpu_events(const std::string& pmu_name)
{
    std::vector<cpu_event_info> events;
    pfm_initialize();
    for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; ++id) {
        pfm_pmu_info_t pmu{};
        pmu.size = sizeof pmu;
        if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &pmu) != PFM_SUCCESS)
            continue;
        if (pmu_name.empty() ? pmu.is_present && pmu.type == PFM_PMU_TYPE_CORE
                             : lower(pmu.name) == lower(pmu_name))
            for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index))
                events.push_back(describe_pfm_event(index));
    }
    return events;
}

} // namespace op
