#include "daemon/unwind/user_chain.h"

namespace op {

user_chain::user_chain(std::span<const u64> entries, bool is_cut, const frame_state& sampled,
                       const stack_memory& memory)
    : is_cut_(is_cut), first_record_(sampled.fp()), address_mask_(sampled.values.return_address_mask()),
      memory_(memory)
{
    if (entries.size() < 2 || entries[0] != sampled.values.pc)
        return;
    // At a uprobe on a function's first instruction, an x86 kernel adds the word that sp points at.
    const bool has_extra_entry = !sampled.values.cpu->registers.has_link_register &&
                                 memory.word_at(sampled.sp()) == entries[1] &&
                                 first_record_ + memory.word_size != sampled.sp() &&
                                 memory.word_at(first_record_ + memory.word_size) != entries[1];
    return_addresses_ = entries.subspan(has_extra_entry ? 2 : 1);
}

std::optional<size_t> user_chain::record_at(u64 address) const
{
    std::optional<u64> reached = first_record_;
    for (size_t record = 0; reached && record < return_addresses_.size(); ++record) {
        if (*reached == address)
            return record;
        reached = memory_.word_at(*reached);
    }
    return std::nullopt;
}

std::optional<u64> user_chain::return_address(size_t record) const
{
    if (record >= return_addresses_.size())
        return std::nullopt;
    return return_addresses_[record] & address_mask_;
}

} // namespace op
