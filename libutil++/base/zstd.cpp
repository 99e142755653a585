#include "libutil++/base/zstd.h"

#include "libutil++/base/error.h"

#include <zstd.h>

namespace op {
namespace {

size_t zstd_checked(size_t result)
{
    if (ZSTD_isError(result))
        fail("bad zstd data: {}", ZSTD_getErrorName(result));
    return result;
}

} // namespace

std::string zstd_compress(std::string_view bytes)
{
    std::string frame(ZSTD_compressBound(bytes.size()), '\0');
    constexpr int level = 1;
    const size_t frame_size =
        zstd_checked(ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), level));
    frame.resize(frame_size);
    frame.shrink_to_fit();
    return frame;
}

std::string zstd_expand(std::string_view frame, size_t size)
{
    std::string bytes(size, '\0');
    const size_t expanded_size =
        zstd_checked(ZSTD_decompress(bytes.data(), size, frame.data(), frame.size()));
    if (expanded_size != size)
        fail("bad zstd data: it is shorter than stated");
    return bytes;
}

zstd_stream::zstd_stream() : context_(ZSTD_createDStream()) {}

zstd_stream::~zstd_stream()
{
    ZSTD_freeDStream(static_cast<ZSTD_DStream*>(context_));
}

void zstd_stream::feed(std::string_view piece, std::string& output, size_t limit)
{
    ZSTD_inBuffer in{piece.data(), piece.size(), 0};
    char buffer[65536];
    while (true) {
        ZSTD_outBuffer out{buffer, sizeof buffer, 0};
        zstd_checked(ZSTD_decompressStream(static_cast<ZSTD_DStream*>(context_), &out, &in));
        if (output.size() + out.pos > limit)
            fail("compressed data expands past the limit of {} MB", limit >> 20);
        output.append(buffer, out.pos);
        const bool may_hold_more_output = out.pos == out.size;
        if (in.pos == in.size && !may_hold_more_output)
            return;
    }
}

} // namespace op
