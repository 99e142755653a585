#include "daemon/jit/jit_stub_rules.h"

#include "daemon/unwind/record_follower.h"
#include "daemon/unwind/return_search.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

/// Other code may take the place of what was read.
constexpr u64 life_of_a_stub_rule = second;
constexpr u64 most_advance_for_stubs = 4 * second;

struct stub_reading {
    bool is_readable = false;
    std::optional<unwind_rule> rule;
    u64 instructions = 0; ///< that were decoded
};

/// Belongs inside a file call.
stub_reading read_jit_stub(const system_view& system, const architecture_rules& rules, const jit_visit& frame)
{
    constexpr size_t page_size = 4096, longest_run = 256;
    const u64 start = frame.address - frame.address % page_size;
    std::string bytes = system.memory(frame.task, runtime_address(start), 2 * page_size);
    if (bytes.empty())
        bytes = system.memory(frame.task, runtime_address(start), page_size);

    stub_reading done{.is_readable = !bytes.empty()};
    const auto read = [&](link_address at, size_t size) {
        ++done.instructions;
        return at.value - start < bytes.size() ? bytes.substr(static_cast<size_t>(at.value - start), size)
                                               : "";
    };
    const image_code image{.read = read, .is_plt = [](link_address) { return false; }};
    code_text text(rules, image);
    const u64 next = frame.interrupted ? frame.address : frame.address + 1;
    // The search alone would take an interpreter's jump to the next bytecode for a tail call.
    const std::vector<placed_step> run = text.straight_run(next, longest_run);
    const bool ends_in_return = !run.empty() && run.back().then == code_step::flow::leave;
    if (ends_in_return && (frame.interrupted || text.follows_call(next)))
        done.rule = search_for_return(text, next, frame.interrupted).rule;
    return done;
}

bool is_frameless(const unwind_rule& rule, const architecture& cpu)
{
    return rule.base == cpu.registers.sp && !restores_fp(rule, cpu);
}

} // namespace

void jit_stub_rules::read(const jit_visit& frame, bool may_save_fp)
{
    const architecture_rules* rules = rules_for(frame.cpu);
    paid_at_ = std::max(paid_at_, frame.time);
    if (!rules || !rules->dialect || frame.overloaded || paid_at_ - frame.time > most_advance_for_stubs)
        return;
    const auto job = [system = system_, rules, frame] { return read_jit_stub(system, *rules, frame); };
    stub_reading done = try_file_call(task_as_device(frame.task), job).value_or(stub_reading());

    // This allows about 900 stubs a second, or 20 readings in vain.
    constexpr u64 instructions_in_a_call = 100, price_of_an_instruction = 10'000, penalty = 40;
    const bool is_stub = done.rule && is_frameless(*done.rule, frame.cpu);
    const bool is_of_use = is_stub || (done.rule && may_save_fp);
    paid_at_ +=
        (instructions_in_a_call + done.instructions) * price_of_an_instruction * (is_of_use ? 1 : penalty);
    if (done.is_readable && !frame.interrupted)
        (is_stub ? has_met_stub_ : has_met_other_caller_) = true;

    constexpr size_t bytes_of_an_entry = 384;
    const key place{frame.address, frame.interrupted};
    if (!entries_.contains(place) && !bytes_.try_add(bytes_of_an_entry)) {
        entries_.clear();
        bytes_.set(bytes_of_an_entry);
    }
    entry& known = entries_[place];
    known.read_at = frame.time;
    if (done.is_readable) // the last samples of a process are unwound after its end
        known.rule = std::move(done.rule);
}

const unwind_rule* jit_stub_rules::find(const jit_visit& frame, bool may_save_fp)
{
    const key place{frame.address, frame.interrupted};
    const auto is_fresh = [&](auto found) {
        return found != entries_.end() && frame.time <= found->second.read_at + life_of_a_stub_rule;
    };
    auto found = entries_.find(place);
    if (!is_fresh(found)) {
        read(frame, may_save_fp);
        found = entries_.find(place);
    }
    if (!is_fresh(found))
        return nullptr;
    const std::optional<unwind_rule>& rule = found->second.rule;
    return rule && (may_save_fp || is_frameless(*rule, frame.cpu)) ? &*rule : nullptr;
}

} // namespace op
