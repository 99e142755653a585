#include "libutil++/symbols/kallsyms_names.h"

#include "libutil++/base/hash.h"

namespace op {
namespace {

u16 short_hash_of_name(std::string_view name)
{
    return static_cast<u16>(hash_bytes(name));
}

} // namespace

kallsyms_names::kallsyms_names(std::shared_ptr<const kallsyms_table> table) : table_(std::move(table))
{
    for (size_t block = 0; block < table_->block_count(); ++block) {
        table_->for_each_function_in(
            block, [&](u64, std::string_view name) { hashes_.push_back(short_hash_of_name(name)); });
        block_ends_.push_back(hashes_.size());
    }
    hashes_.shrink_to_fit();
}

std::vector<u64> kallsyms_names::starts_of(std::string_view name) const
{
    const u16 wanted = short_hash_of_name(name);
    std::vector<u64> starts;
    const u16* first = hashes_.data();
    for (size_t block = 0; block < block_ends_.size(); ++block) {
        const u16* end = hashes_.data() + block_ends_[block];
        if (std::find(first, end, wanted) != end)
            table_->add_starts_in(block, name, starts);
        first = end;
    }
    return starts;
}

std::optional<u64> kallsyms_names::choose(std::vector<u64> starts, u64 size) const
{
    // The last function of a table has no known size, so it may have any.
    const auto has_other_size = [&](u64 start) {
        const std::optional<symbol> function = table_->find(start);
        return function && function->size != size;
    };
    if (starts.size() > 1)
        std::erase_if(starts, has_other_size);
    return starts.size() == 1 ? std::optional(starts.front()) : std::nullopt;
}

std::optional<u64> kallsyms_names::start_of(std::string_view name, u64 size)
{
    const auto [answer, is_new] = answers_.try_emplace({std::string(name), size});
    if (is_new)
        answer->second = choose(starts_of(name), size);
    return answer->second;
}

} // namespace op
