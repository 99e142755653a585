#include "daemon/source/mapped_ring.h"

#include <sys/mman.h>
#include <unistd.h>

namespace op {
namespace {

size_t control_page_bytes()
{
    return static_cast<size_t>(getpagesize());
}

} // namespace

size_t smallest_ring_bytes()
{
    return static_cast<size_t>(getpagesize());
}

std::unique_ptr<mapped_ring> mapped_ring::map(int event, size_t data_bytes, const record_layout& layout)
{
    const size_t size = control_page_bytes() + data_bytes;
    // Without PROT_WRITE the kernel would ignore data_tail, and overwrite unread records.
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    if (memory == MAP_FAILED)
        return nullptr;
    return std::unique_ptr<mapped_ring>(new mapped_ring({static_cast<char*>(memory), size}, layout));
}

mapped_ring::mapped_ring(std::span<char> memory, const record_layout& layout)
    : memory_(memory), records_(memory, control_page_bytes(), layout)
{
}

mapped_ring::~mapped_ring()
{
    munmap(memory_.data(), memory_.size());
}

} // namespace op
