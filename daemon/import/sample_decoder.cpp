#include "daemon/import/sample_decoder.h"

#include "daemon/import/perf_format.h"

namespace op {
namespace {

/// A chain whose user frames are deferred ends in two words: PERF_CONTEXT_USER_DEFERRED, and the cookie.
constexpr size_t deferral_size = 2 * sizeof(u64);

std::optional<u64> deferral_cookie(std::string_view chain)
{
    if (chain.size() < deferral_size)
        return std::nullopt;
    byte_reader in(chain.substr(chain.size() - deferral_size));
    const u64 context = in.get<u64>();
    const u64 cookie = in.get<u64>();
    return context == perf_format::context_user_deferred ? std::optional(cookie) : std::nullopt;
}

/// Takes a call chain as records hold it: the number of entries, and the entries.
std::string_view take_call_chain(byte_reader& in)
{
    const u64 entries = in.get<u64>();
    return in.take_array(entries, sizeof(u64));
}

/// With --call-graph lbr, the kernel walks only its own frames. The user's frames are in the branch stack,
/// where each entry is a call that has not returned: its address, its target, and flags.
std::string chain_with_branches(const sample_record& sample, bool in_kernel)
{
    byte_writer chain;
    for (byte_reader in(sample.call_chain); !in.done();) {
        const u64 entry = in.get<u64>();
        if (entry == PERF_CONTEXT_USER)
            break;
        chain.put(entry);
    }
    const u64 newest_target = byte_reader(sample.branches).skip(sizeof(u64)).get<u64>();
    chain.put<u64>(PERF_CONTEXT_USER).put(in_kernel ? newest_target : sample.ip.value);
    for (byte_reader in(sample.branches); !in.done();) {
        const u64 call_address = in.part(sizeof(perf_branch_entry)).get<u64>();
        chain.put(call_address + 1); // a chain holds return addresses, which lie past the start of the call
    }
    return std::move(chain.data);
}

/// Since perf 6.16, an off-CPU sample has the waiting task, its time and its stack in the raw field.
void unpack_off_cpu(sample_record& sample)
{
    byte_reader in(sample.raw);
    sample.pid = in.get<i32>();
    sample.tid = in.get<i32>();
    sample.period = in.get<u64>();
    sample.call_chain = take_call_chain(in);
    sample.cgroup = in.left() >= sizeof(u64) ? in.get<u64>() : 0;
    // The chain starts with PERF_CONTEXT_USER, and then the innermost frame.
    const bool has_frames = sample.call_chain.size() >= 2 * sizeof(u64);
    sample.ip = runtime_address(has_frames ? byte_reader(sample.call_chain).skip(sizeof(u64)).get<u64>() : 0);
}

} // namespace

sample_decoder::sample_decoder(const perf_header& header, receiver receive)
    : header_(header), receive_(std::move(receive)),
      starts_mid_run_(header.is_one_part() || header.has_backward_rings())
{
}

std::vector<sample_decoder::counter_rise> sample_decoder::rises_of_members(const sample_record& sample,
                                                                           const recorded_event& leader)
{
    constexpr i32 all_threads = -1;
    // An inherited counter is read for the sampled thread alone.
    const i32 counted_thread = leader.attr.inherit ? sample.tid : all_threads;
    std::vector<counter_rise> rises;
    for (const counter_reading& reading : parse_readings(sample, leader.layout)) {
        const auto member = header_.event_of_id.find(reading.id);
        if (member == header_.event_of_id.end() || !header_.events[member->second].is_read_by_leader())
            continue;
        const u64 start_value = starts_mid_run_ ? reading.value : 0;
        u64& last_value = last_readings_.try_emplace({reading.id, counted_thread}, start_value).first->second;
        if (reading.value > last_value)
            rises.push_back({member->second, reading.value - last_value});
        last_value = reading.value;
    }
    return rises;
}

void sample_decoder::pass_on(const sample_record& sample, u16 cpu_mode, u32 writer,
                             const std::vector<counter_rise>& members)
{
    const record_layout& layout = header_.events[writer].layout;
    receive_({sample, cpu_mode, writer, layout});
    for (const counter_rise& member : members) {
        sample_record of_member = sample;
        of_member.period = member.amount;
        receive_({of_member, cpu_mode, member.event, layout});
    }
}

void sample_decoder::add_sample(const record& next, u32 writer)
{
    constexpr size_t most_waiting_samples = 100'000;
    const recorded_event& sampled = header_.events[writer];
    sample_record sample = parse_sample(next, sampled.layout);
    if (sampled.is_off_cpu()) {
        if (sampled.has(PERF_SAMPLE_RAW))
            unpack_off_cpu(sample);
        pass_on(sample, PERF_RECORD_MISC_USER, writer, {});
        return;
    }
    std::vector<counter_rise> members = rises_of_members(sample, sampled);
    if (const std::optional<u64> cookie = deferral_cookie(sample.call_chain)) {
        if (waiting_.size() >= most_waiting_samples)
            give_up_waiting();
        waiting_.emplace(*cookie,
                         waiting_sample{std::string(next.body), next.cpu_mode(), writer, std::move(members)});
        return;
    }
    std::string whole_chain;
    if (sampled.has_callers_in_branches() && !sample.branches.empty()) {
        whole_chain = chain_with_branches(sample, next.cpu_mode() == PERF_RECORD_MISC_KERNEL);
        sample.call_chain = whole_chain;
    }
    pass_on(sample, next.cpu_mode(), writer, members);
}

/// Passes on the samples that wait for this cookie, with these user frames. Returns how many they were.
u64 sample_decoder::release_waiting(u64 cookie, std::string_view user_chain)
{
    const auto [first, last] = waiting_.equal_range(cookie);
    for (auto entry = first; entry != last; ++entry) {
        const waiting_sample& waited = entry->second;
        sample_record sample = parse_sample({PERF_RECORD_SAMPLE, waited.cpu_mode, waited.body},
                                            header_.events[waited.writer].layout);
        sample.call_chain.remove_suffix(deferral_size);
        const std::string whole_chain =
            byte_writer().raw(sample.call_chain).put<u64>(PERF_CONTEXT_USER).raw(user_chain).data;
        sample.call_chain = whole_chain;
        pass_on(sample, waited.cpu_mode, waited.writer, waited.members);
    }
    return waiting_.erase(cookie);
}

void sample_decoder::add_deferred_call_chain(const record& next)
{
    byte_reader in(next.body);
    const u64 cookie = in.get<u64>();
    release_waiting(cookie, take_call_chain(in));
}

void sample_decoder::give_up_waiting()
{
    while (!waiting_.empty())
        without_user_frames_ += release_waiting(waiting_.begin()->first, {});
}

u64 sample_decoder::finish()
{
    give_up_waiting();
    return without_user_frames_;
}

} // namespace op
