#include "daemon/jit/jit_cfi_cache.h"

#include "libop/model/location.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

size_t bytes_of_cached_row(const unwind_rule& rule)
{
    constexpr size_t node_and_heap_overhead = 128;
    size_t bytes =
        node_and_heap_overhead + sizeof(jit_cfi_row) + rule.saved.capacity() * sizeof(register_rule);
    for (const expression& program : rule.programs)
        bytes += sizeof(expression) + program.capacity() * sizeof(operation);
    return bytes;
}

} // namespace

jit_cfi_cache::jit_cfi_cache(const jit_budget& budget, const jit_files& files,
                             std::vector<jit_file> inherited)
    : reader_(std::make_shared<jit_cfi_reader>(budget, files, std::move(inherited))), dump_(files.dump()),
      device_(files.device()), bytes_(budget.unwind_rules)
{
}

/// Costs one fstat() in a pass, since all the samples of a pass were taken before it.
bool jit_cfi_cache::is_up_to_date(u64 time)
{
    if (valid_until_ && time <= *valid_until_)
        return true;
    if (call_ || !size_read_ || !dump_->is_local())
        return false;
    const auto now = static_cast<u64>(monotonic_now());
    const std::optional<struct stat> status = current_status(dump_);
    if (!status || static_cast<u64>(status->st_size) != *size_read_)
        return false;
    valid_until_ = now;
    return true;
}

void jit_cfi_cache::keep(jit_cfi_row row)
{
    const size_t bytes = bytes_of_cached_row(row.rule);
    if (!bytes_.try_add(bytes)) {
        rows_.clear();
        bytes_.set(bytes);
    }
    const auto kept = std::make_shared<const jit_cfi_row>(std::move(row));
    rows_.assign(kept->start, kept->end, kept);
}

void jit_cfi_cache::take_answer()
{
    if (!call_ || !call_->is_done())
        return;
    file_call<jit_cfi_answer> done = std::move(*call_);
    call_.reset();
    jit_cfi_answer answer;
    try {
        answer = done.take();
    } catch (const std::exception&) { // such as a lack of memory
        reader_.reset();
    }
    for (const auto& [start, end] : answer.changed)
        rows_.erase(start, end);
    is_catching_up_ = !answer.row;
    has_met_cfi_ = answer.has_met_cfi;
    size_read_ = answer.size_read;
    valid_until_ = answer.row ? std::optional(answer.valid_until) : std::nullopt;
    if (answer.row)
        keep(std::move(*answer.row));
}

/// Whether it has the answer.
bool jit_cfi_cache::ask(const jit_visit& frame)
{
    if (call_ || !reader_ || frame.overloaded)
        return false;
    call_ = start_file_call(
        device_, [reader = reader_, frame] { return reader->find(frame.address, frame.time, frame.cpu); });
    if (!is_catching_up_) // a dump that takes many calls is read in the background
        call_->wait();
    take_answer();
    return !call_ && !is_catching_up_;
}

const jit_cfi_row* jit_cfi_cache::find(const jit_visit& frame)
{
    if (frame.address > jit_address::highest_address)
        return nullptr;
    take_answer();
    const bool was_up_to_date = is_up_to_date(frame.time);
    if (was_up_to_date && !has_met_cfi_)
        return nullptr;
    const auto* row = rows_.find(frame.address);
    const bool needs_call = !was_up_to_date || !row || frame.time > row->value->expires_at;
    if (needs_call && !ask(frame))
        return nullptr;
    row = rows_.find(frame.address);
    return row && frame.time >= row->value->unsure_until ? row->value.get() : nullptr;
}

} // namespace op
