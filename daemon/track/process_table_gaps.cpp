// How a process table recovers from lost records.
#include "daemon/jit/jit_source.h"
#include "daemon/track/process_table.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

/// The program, the C library, the loader and the vDSO stay until the next exec. Any other library may have
/// been unloaded and loaded again, with something else at its addresses in between.
bool cannot_be_unloaded(const image& mapped, const std::string& program)
{
    const std::string_view name = base_name(mapped.name);
    const bool is_c_runtime = name.starts_with("libc.so") || name.starts_with("libc-2.") ||
                              name.starts_with("ld-linux") || name.starts_with("ld-2.") ||
                              name.starts_with("ld-musl");
    return mapped.name == program || is_c_runtime || mapped.name.starts_with('[');
}

range_map<mapping> lasting_code(const range_map<mapping>& before, const range_map<mapping>& after,
                                const std::string& program)
{
    range_map<mapping> lasting;
    before.overlapping(0, UINT64_MAX, [&](auto& old) {
        const auto* now = after.find(old.start);
        const bool is_unchanged =
            now && now->value.image == old.value.image && now->value.bias == old.value.bias;
        if (is_unchanged && old.value.image && cannot_be_unloaded(old.value.image->described, program))
            lasting.assign(old.start, std::min(old.end, now->end), old.value);
    });
    return lasting;
}

} // namespace

void process_table::on_gap(u64 end)
{
    gap_end_ = end;
    clock_offset_ = static_cast<i64>(end) - monotonic_now();
    may_have_stale_ = true;
    for (auto& [pid, p] : processes_)
        p.is_stale = true;
}

void process_table::read_after_gap(process& p)
{
    const auto now = static_cast<u64>(monotonic_now() + clock_offset_);
    process before = std::exchange(p, {});
    scan(before.pid); // into `p`
    const bool has_ended = p.app.empty();
    const bool is_same_program = p.app == before.app;
    p.awaited_code = {now, std::exchange(p.code, {})};
    if (is_same_program)
        p.code = lasting_code(before.code, p.awaited_code->code, p.app);
    if (has_ended)
        p.app = before.app;
    if (before.jit && (is_same_program || has_ended))
        p.jit = std::move(before.jit);
    retire_jit(before);
    p.parent = before.parent;
}

/// A process that is read again only at its next sample would lose the names of its first few.
void process_table::read_some_stale()
{
    constexpr size_t most_in_a_pass = 32;
    if (!std::exchange(may_have_stale_, false))
        return;
    size_t count = 0;
    for (auto& [pid, p] : processes_) {
        if (p.is_stale && ++count <= most_in_a_pass)
            read_after_gap(p);
    }
    may_have_stale_ = count > most_in_a_pass;
}

} // namespace op
