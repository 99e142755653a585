#include "daemon/source/negotiate.h"

#include "daemon/source/attr_flags.h"
#include "daemon/source/refusal.h"

#include <cstring>
#include <span>

namespace op {
namespace {

/// Takes one feature out of a request.
using concession = void (*)(perf_event_attr&);

/// Newest first. Distributions backport features, so the kernel's version cannot tell which it has.
constexpr concession concessions[] = {
    // Linux 6.0: reading the number of lost records
    [](perf_event_attr& attr) { attr.read_format &= ~read_format_lost; },
    // 5.7: CGROUP records
    [](perf_event_attr& attr) { set_attr_flag(attr, attr_flag::cgroup, false); },
    // 5.1: KSYMBOL records
    [](perf_event_attr& attr) { set_attr_flag(attr, attr_flag::ksymbol, false); },
    // 4.1: a choice of clock
    [](perf_event_attr& attr) {
        attr.use_clockid = 0;
        attr.clockid = 0;
    },
    // 3.19: the registers at the interrupt
    [](perf_event_attr& attr) {
        attr.sample_type &= ~u64{PERF_SAMPLE_REGS_INTR};
        attr.sample_regs_intr = 0;
    },
    // 3.16: MMAP2 records, and the mark of an exec in COMM records
    [](perf_event_attr& attr) {
        attr.mmap2 = 0;
        attr.comm_exec = 0;
    },
    // 3.12: the dummy event. Any other event that is only counted can carry the side band.
    [](perf_event_attr& attr) {
        if (attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_DUMMY)
            attr.config = PERF_COUNT_SW_ALIGNMENT_FAULTS;
    },
    // 3.7, and 3.13 on ARM: stack copies. The kernel's walk by frame pointers stands in for them.
    [](perf_event_attr& attr) {
        attr.sample_type &= ~u64{PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
        attr.sample_regs_user = 0;
        attr.sample_stack_user = 0;
        attr.exclude_callchain_user = 0;
        attr.exclude_callchain_kernel = 0;
    },
};

bool may_mean_unknown_feature(int refusal)
{
    return refusal == EINVAL || refusal == E2BIG || refusal == EOPNOTSUPP || refusal == ENOENT ||
           refusal == ENOSYS;
}

/// Uses up concessions until one changes the request. False if none does.
bool make_next_concession(perf_event_attr& request, std::span<const concession>& remaining)
{
    const perf_event_attr before = request;
    while (!remaining.empty()) {
        remaining.front()(request);
        remaining = remaining.subspan(1);
        if (std::memcmp(&before, &request, sizeof request) != 0)
            return true;
    }
    return false;
}

/// Updates `request` only on success.
open_result open_for_any_core(perf_kernel& kernel, perf_event_attr& request, const event_target& target)
{
    if (unique_fd event = kernel.open(request, target))
        return {std::move(event)};
    const int refusal = errno;
    // Some ARM cores accept no exclude_* bit, so none is set without need. Apple's cores demand this one.
    if (refusal == EOPNOTSUPP) {
        perf_event_attr host_only = request;
        host_only.exclude_guest = 1;
        if (unique_fd event = kernel.open(host_only, target)) {
            request = host_only;
            return {std::move(event)};
        }
    }
    return {.refusal = refusal};
}

/// Updates `attr` only on success.
open_result open_with_concessions(perf_kernel& kernel, perf_event_attr& attr, const event_target& target)
{
    perf_event_attr request = attr;
    std::span<const concession> remaining = concessions;
    while (true) {
        open_result result = open_for_any_core(kernel, request, target);
        if (result) {
            attr = request;
            return result;
        }
        if (!may_mean_unknown_feature(result.refusal))
            return result;
        if (!make_next_concession(request, remaining))
            return result;
    }
}

} // namespace

open_result negotiate(perf_kernel& kernel, perf_event_attr& attr, const event_target& target,
                      optional_parts may_drop)
{
    open_result result = open_with_concessions(kernel, attr, target);

    // This has no place among the concessions, since a kernel with every newer feature may still lack it.
    const bool can_drop_cgroup = may_drop.cgroup && (attr.sample_type & sample_cgroup) != 0;
    if (result.refusal == EINVAL && can_drop_cgroup) {
        attr.sample_type &= ~sample_cgroup;
        result = open_with_concessions(kernel, attr, target);
    }

    const bool can_drop_kernel_code = may_drop.kernel_code && !attr.exclude_kernel && target.is_task();
    if (is_denial(result.refusal) && can_drop_kernel_code) {
        attr.exclude_kernel = 1;
        // Recent kernels also deny a plain user the kernel's part of a call chain.
        attr.exclude_callchain_kernel = (attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
        result = open_with_concessions(kernel, attr, target);
        result.was_denied_kernel = true;
    }
    return result;
}

unique_fd open_more_precise(perf_kernel& kernel, perf_event_attr& attr, const event_target& target)
{
    constexpr unsigned no_skid = 3;
    for (unsigned precision = no_skid; precision > attr.precise_ip; --precision) {
        perf_event_attr request = attr;
        request.precise_ip = precision;
        if (unique_fd event = kernel.open(request, target)) {
            attr = request;
            return event;
        }
    }
    return {};
}

} // namespace op
