#include "daemon/unwind/file_blocks.h"

namespace op {

void file_blocks::keep(block* arrived)
{
    constexpr u64 size_of_node = 96;
    if (!arrived)
        return;
    memory_ += size_of_node + arrived->bytes.capacity();
    blocks_.emplace(arrived->number, std::move(arrived->bytes));
    next_.unload();
}

const std::string* file_blocks::find(const shared_file& file, u64 number)
{
    const auto load = [number](const program_file& from) -> std::optional<block> {
        const u64 file_size = from.size();
        const u64 start = std::min(number * block_size, file_size);
        const auto size = static_cast<size_t>(std::min<u64>(block_size, file_size - start));
        std::string bytes = read_at(from.fd(), from.part(), start, size);
        if (bytes.size() != size)
            return std::nullopt;
        return block{number, std::move(bytes)};
    };
    keep(next_.poll()); // from a call that was given up
    auto found = blocks_.find(number);
    if (found == blocks_.end()) {
        keep(next_.get(file, load));
        found = blocks_.find(number);
    }
    return found != blocks_.end() ? &found->second : nullptr;
}

std::optional<std::string> file_blocks::read(const shared_file& file, file_offset offset, size_t size)
{
    std::string bytes;
    auto start = static_cast<size_t>(offset.value % block_size);
    for (u64 number = offset.value / block_size; bytes.size() < size; ++number) {
        const std::string* next = find(file, number);
        if (!next)
            return std::nullopt;
        bytes.append(*next, std::min(start, next->size()), size - bytes.size());
        const bool is_last = next->size() < block_size;
        if (is_last)
            break;
        start = 0;
    }
    return bytes;
}

void file_blocks::clear()
{
    next_.unload();
    blocks_.clear();
    memory_ = 0;
}

} // namespace op
