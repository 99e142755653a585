#include "daemon/import/sample_decoder.h"

#include "daemon/import/perf_format.h"
#include "daemon/import/recorded_events.h"

namespace op {
namespace {

/// A deferred chain ends in two words: the mark, and the cookie.
constexpr size_t deferral_size = 16;

std::optional<u64> deferral_cookie(std::string_view chain)
{
    if (chain.size() < deferral_size)
        return std::nullopt;
    byte_reader in(chain.substr(chain.size() - deferral_size));
    return in.get<u64>() == perf_format::context_user_deferred ? std::optional(in.get<u64>()) : std::nullopt;
}

/// With --call-graph lbr, the kernel walks only its own frames, and each branch is a call that has not
/// returned.
std::string chain_with_branches(const sample_record& s, bool in_kernel)
{
    byte_writer chain;
    for (byte_reader in(s.call_chain); !in.done();) {
        const u64 entry = in.get<u64>();
        if (entry == PERF_CONTEXT_USER)
            break;
        chain.put(entry);
    }
    const u64 innermost_callee = byte_reader(s.branches).skip(8).get<u64>();
    chain.put<u64>(PERF_CONTEXT_USER).put(in_kernel ? innermost_callee : s.ip.value);
    for (byte_reader in(s.branches); !in.done(); in.skip(16))
        chain.put(in.get<u64>() + 1); // a return address lies past the start of its call
    return std::move(chain.data);
}

/// Since perf 6.16, an off-CPU sample has the waiting task, its time and its stack in the raw field.
void unpack_off_cpu(sample_record& s)
{
    byte_reader in(s.raw);
    s.pid = in.get<i32>();
    s.tid = in.get<i32>();
    s.period = in.get<u64>();
    s.call_chain = in.take_array(in.get<u64>(), 8);
    s.ip = runtime_address(s.call_chain.size() >= 16 ? byte_reader(s.call_chain).skip(8).get<u64>() : 0);
    s.cgroup = in.left() >= 8 ? in.get<u64>() : 0;
}

} // namespace

sample_decoder::sample_decoder(const perf_header& header, receiver receive)
    : header_(header), receive_(std::move(receive)),
      starts_mid_run_(header.is_one_part() || header.has_backward_rings())
{
}

std::vector<sample_decoder::share> sample_decoder::shares_of_members(const sample_record& s,
                                                                     const recorded_event& leader)
{
    std::vector<share> members;
    for (const counter_reading& reading : parse_readings(s, leader.layout)) {
        const auto known = header_.event_of_id.find(reading.id);
        if (known == header_.event_of_id.end() || !is_read_by_leader(header_.events[known->second]))
            continue;
        // An inherited counter is read for the sampled thread alone.
        const auto [last, is_first] =
            last_readings_.try_emplace({reading.id, leader.attr.inherit ? s.tid : -1}, 0);
        const u64 before = std::exchange(last->second, reading.value);
        if (reading.value > before && !(is_first && starts_mid_run_))
            members.push_back({known->second, reading.value - before});
    }
    return members;
}

void sample_decoder::pass_on(const sample_record& s, u16 cpu_mode, u32 event,
                             const std::vector<share>& members)
{
    const record_layout& layout = header_.events[event].layout;
    receive_(s, cpu_mode, event, layout);
    for (const share& member : members) {
        sample_record theirs = s;
        theirs.period = member.amount;
        receive_(theirs, cpu_mode, member.event, layout);
    }
}

void sample_decoder::add_sample(const record& r, u32 event)
{
    constexpr size_t most_waiting_samples = 100'000;
    const recorded_event& e = header_.events[event];
    sample_record s = parse_sample(r, e.layout);
    if (e.is_off_cpu()) {
        if (e.has(PERF_SAMPLE_RAW))
            unpack_off_cpu(s);
        return pass_on(s, PERF_RECORD_MISC_USER, event, {});
    }
    std::vector<share> members = shares_of_members(s, e);
    if (const auto cookie = deferral_cookie(s.call_chain)) {
        if (waiting_.size() >= most_waiting_samples)
            finish();
        waiting_.emplace(*cookie,
                         waiting_sample{std::string(r.body), r.cpu_mode(), event, std::move(members)});
        return;
    }
    std::string chain;
    if (e.has_callers_in_branches() && !s.branches.empty()) {
        chain = chain_with_branches(s, r.cpu_mode() == PERF_RECORD_MISC_KERNEL);
        s.call_chain = chain;
    }
    pass_on(s, r.cpu_mode(), event, members);
}

/// Returns how many samples had waited.
u64 sample_decoder::release(u64 cookie, std::string_view user_chain)
{
    const auto [first, last] = waiting_.equal_range(cookie);
    for (auto at = first; at != last; ++at) {
        const waiting_sample& one = at->second;
        sample_record s =
            parse_sample({PERF_RECORD_SAMPLE, one.cpu_mode, one.body}, header_.events[one.event].layout);
        s.call_chain.remove_suffix(deferral_size);
        const std::string chain =
            byte_writer().raw(s.call_chain).put<u64>(PERF_CONTEXT_USER).raw(user_chain).data;
        s.call_chain = chain;
        pass_on(s, one.cpu_mode, one.event, one.members);
    }
    return waiting_.erase(cookie);
}

void sample_decoder::add_deferred_call_chain(const record& r)
{
    byte_reader in(r.body);
    const u64 cookie = in.get<u64>();
    release(cookie, in.take_array(in.get<u64>(), 8));
}

u64 sample_decoder::finish()
{
    while (!waiting_.empty())
        without_callers_ += release(waiting_.begin()->first, {});
    return without_callers_;
}

} // namespace op
