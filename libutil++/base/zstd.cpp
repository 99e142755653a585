#include "libutil++/base/zstd.h"

#include "libutil++/base/bytes.h"
#include "libutil++/base/error.h"

#include <utility>

#include <zstd.h>

namespace op {
namespace {

size_t zstd_checked(size_t result)
{
    if (ZSTD_isError(result))
        fail("bad zstd data: {}", ZSTD_getErrorName(result));
    return result;
}

/// A library may also read the formats from before zstd 0.8. Nothing writes them, and a trimmed daemon lacks
/// their code.
void refuse_early_zstd_formats(std::string_view frames)
{
    while (!frames.empty()) {
        const u32 magic =
            frames.size() < sizeof(u32) ? 0 : byte_reader(frames, std::endian::little).get<u32>();
        const bool is_skippable = (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
        if (magic != ZSTD_MAGICNUMBER && !is_skippable)
            fail("bad zstd data: Unknown frame descriptor");
        frames.remove_prefix(zstd_checked(ZSTD_findFrameCompressedSize(frames.data(), frames.size())));
    }
}

} // namespace

std::string zstd_compress(std::string_view bytes)
{
    std::string frame(ZSTD_compressBound(bytes.size()), '\0');
    constexpr int level = 1; // a trimmed daemon has no other; see utils/trim.cmake
    const size_t frame_size =
        zstd_checked(ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), level));
    frame.resize(frame_size);
    frame.shrink_to_fit();
    return frame;
}

std::string zstd_expand(std::string_view frame, size_t size)
{
    refuse_early_zstd_formats(frame);
    std::string bytes(size, '\0');
    const size_t expanded_size =
        zstd_checked(ZSTD_decompress(bytes.data(), size, frame.data(), frame.size()));
    if (expanded_size != size)
        fail("bad zstd data: it is shorter than stated");
    return bytes;
}

zstd_packer::zstd_packer() : context_(ZSTD_createCCtx())
{
    // The level's own tables would take 25 MB, which a board may not have.
    constexpr std::pair<ZSTD_cParameter, int> parameters[] = {
        {ZSTD_c_compressionLevel, 9}, {ZSTD_c_windowLog, 20}, {ZSTD_c_hashLog, 17},
        {ZSTD_c_chainLog, 16},        {ZSTD_c_minMatch, 4},   {ZSTD_c_checksumFlag, 1}};
    for (const auto& [parameter, value] : parameters)
        zstd_checked(ZSTD_CCtx_setParameter(static_cast<ZSTD_CCtx*>(context_), parameter, value));
}

zstd_packer::~zstd_packer()
{
    ZSTD_freeCCtx(static_cast<ZSTD_CCtx*>(context_));
}

std::string zstd_packer::feed(std::string_view piece, bool is_last)
{
    ZSTD_inBuffer in{piece.data(), piece.size(), 0};
    std::string output;
    char buffer[65536];
    while (true) {
        ZSTD_outBuffer out{buffer, sizeof buffer, 0};
        const size_t unflushed = zstd_checked(ZSTD_compressStream2(
            static_cast<ZSTD_CCtx*>(context_), &out, &in, is_last ? ZSTD_e_end : ZSTD_e_continue));
        output.append(buffer, out.pos);
        if (is_last ? unflushed == 0 : in.pos == in.size)
            return output;
    }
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
        const size_t taken_before = in.pos;
        const size_t bytes_wanted =
            zstd_checked(ZSTD_decompressStream(static_cast<ZSTD_DStream*>(context_), &out, &in));
        if (in.pos != taken_before || out.pos != 0)
            is_at_end_of_frame_ = bytes_wanted == 0;
        if (output.size() + out.pos > limit)
            fail("compressed data expands past the limit of {} MB", limit >> 20);
        output.append(buffer, out.pos);
        const bool may_hold_more_output = out.pos == out.size;
        if (in.pos == in.size && !may_hold_more_output)
            return;
    }
}

} // namespace op
