#include "libutil++/debug/expand.h"

#include "libutil++/base/error.h"
#include "libutil++/base/zstd.h"

#include <lzma.h>
#include <zlib.h>

namespace op {
namespace {

constexpr size_t largest_expanded_file = 1 << 30;
constexpr size_t expansion_step = 256 << 10;

/// Lengthens `bytes` by `expansion_step`, and returns the start of the new part.
u8* add_room(std::string& bytes)
{
    if (bytes.size() >= largest_expanded_file)
        fail("it expands past the limit of {} MB", largest_expanded_file >> 20);
    bytes.resize(bytes.size() + expansion_step);
    return reinterpret_cast<u8*>(bytes.data() + bytes.size() - expansion_step);
}

std::string expand_xz(std::string_view packed)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    const std::unique_ptr<lzma_stream, decltype(&lzma_end)> owner(&stream, lzma_end);
    lzma_ret state = lzma_stream_decoder(&stream, largest_expanded_file, LZMA_CONCATENATED);
    stream.next_in = reinterpret_cast<const u8*>(packed.data());
    stream.avail_in = packed.size();
    std::string bytes;
    while (state == LZMA_OK) {
        stream.next_out = add_room(bytes);
        stream.avail_out = expansion_step;
        state = lzma_code(&stream, LZMA_FINISH);
        bytes.resize(bytes.size() - stream.avail_out);
    }
    if (state != LZMA_STREAM_END)
        fail("its xz data is damaged");
    return bytes;
}

std::string expand_gzip(unique_fd file)
{
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(gzdopen(file.release(), "rb"), gzclose);
    std::string bytes;
    while (true) {
        const size_t size_before = bytes.size();
        const int got = gzread(stream.get(), add_room(bytes), expansion_step);
        if (got < 0)
            fail("its gzip data is damaged");
        bytes.resize(size_before + static_cast<size_t>(got));
        if (got == 0)
            return bytes;
    }
}

std::string expand_zstd(std::string_view packed)
{
    std::string bytes;
    zstd_stream().feed(packed, bytes, largest_expanded_file);
    return bytes;
}

} // namespace

unique_fd open_expanded(const std::string& path)
{
    unique_fd file = open_regular(path);
    if (!file)
        return file;
    if (path.ends_with(".gz"))
        return temporary_file(expand_gzip(std::move(file)));
    if (path.ends_with(".xz"))
        return temporary_file(expand_xz(read_all(file.get(), path, largest_expanded_file)));
    if (path.ends_with(".zst"))
        return temporary_file(expand_zstd(read_all(file.get(), path, largest_expanded_file)));
    return file;
}

unique_fd open_mini_debug_info(const elf_file& binary)
{
    const elf_section* section = binary.section(".gnu_debugdata");
    return section ? temporary_file(expand_xz(binary.contents(*section))) : unique_fd();
}

} // namespace op
