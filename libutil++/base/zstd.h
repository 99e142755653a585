#pragma once

#include <string>
#include <string_view>

namespace op {

/// One zstd frame, at the fastest regular level.
std::string zstd_compress(std::string_view bytes);
/// Throws unless the frame expands to exactly `size` bytes.
std::string zstd_expand(std::string_view frame, size_t size);

/// Compresses a stream into one zstd frame with a checksum. It takes about 3 MB.
class zstd_packer {
public:
    zstd_packer();
    zstd_packer(const zstd_packer&) = delete;
    zstd_packer& operator=(const zstd_packer&) = delete;
    ~zstd_packer();
    /// Returns the compressed bytes that are ready. The last piece ends the frame.
    std::string feed(std::string_view piece, bool is_last = false);

private:
    void* context_; ///< a ZSTD_CCtx
};

/// Decompresses a zstd stream that arrives in pieces.
class zstd_stream {
public:
    zstd_stream();
    zstd_stream(const zstd_stream&) = delete;
    zstd_stream& operator=(const zstd_stream&) = delete;
    ~zstd_stream();
    /// Appends what `piece` expands to; throws if `output` would pass `limit`.
    void feed(std::string_view piece, std::string& output, size_t limit);
    /// Whether what was fed so far ends a frame, whose checksum has thus been checked.
    bool is_at_end_of_frame() const { return is_at_end_of_frame_; }

private:
    bool is_at_end_of_frame_ = false;
    void* context_; ///< a ZSTD_DStream
};

} // namespace op
