#include "daemon/unwind/lasting_rules.h"

#include "libutil++/elf/cache_key.h"
#include "libutil++/os/cache.h"

#include <unistd.h>

namespace op {
namespace {

/// A smaller image's rules are worked out about as quickly as they are read.
constexpr u64 smallest_image_with_lasting_rules = 256 << 10;
/// So that many runs cannot add up to more memory than one needs. These take 1.5 MB.
constexpr size_t most_lasting_ranges = 60'000;

} // namespace

std::optional<lasting_rules::cache_entry> lasting_rules::load(const program_file& file)
{
    if (!is_cache_on())
        return cache_entry();
    const std::optional<elf_file> elf = elf_file::read(file.fd(), file.part());
    const std::optional<std::string> of_file = elf ? cache_key_of(file.fd(), *elf) : std::nullopt;
    if (!of_file)
        return cache_entry();
    const std::string key = "unwind rules " + *of_file;
    const std::optional<std::string> saved = load_cached(key);
    return cache_entry{key, saved ? rule_cache::load(*saved) : rule_cache()};
}

std::optional<rule_cache> lasting_rules::take(const shared_file& file)
{
    if (is_settled_ || !file)
        return std::nullopt;
    if (is_cache_turned_off() || file->size() < smallest_image_with_lasting_rules) {
        is_settled_ = true;
        return std::nullopt;
    }
    cache_entry* const found = entry_.get(file, load);
    is_settled_ = !entry_.is_loading();
    if (!found)
        return std::nullopt;
    key_ = std::move(found->key);
    stored_ranges_ = found->rules.lasting_ranges();
    return stored_ranges_ != 0 ? std::optional(std::move(found->rules)) : std::nullopt;
}

void lasting_rules::store(const rule_cache& rules) const
{
    constexpr size_t fewest_new_ranges = 32;
    const size_t ranges = std::min(rules.lasting_ranges(), most_lasting_ranges);
    if (!key_ || ranges < stored_ranges_ + stored_ranges_ / 8 + fewest_new_ranges)
        return;
    finish_in_file_pool(task_as_device(getpid()),
                        [key = *key_, saved = rules.save(most_lasting_ranges)] { store_cached(key, saved); });
}

} // namespace op
