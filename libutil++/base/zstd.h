#pragma once

#include <string>
#include <string_view>

namespace op {

/// One zstd frame, at the fastest regular level.
std::string zstd_compress(std::string_view bytes);
/// Throws unless the frame expands to exactly `size` bytes.
std::string zstd_expand(std::string_view frame, size_t size);

/// Decompresses a zstd stream that arrives in pieces.
class zstd_stream {
public:
    zstd_stream();
    zstd_stream(const zstd_stream&) = delete;
    zstd_stream& operator=(const zstd_stream&) = delete;
    ~zstd_stream();
    /// Appends what `piece` expands to; throws if `output` would pass `limit`.
    void feed(std::string_view piece, std::string& output, size_t limit);

private:
    void* context_; ///< a ZSTD_DStream
};

} // namespace op
