#include "libutil++/base/gzip.h"

#include "libutil++/base/error.h"

#include <zlib.h>

namespace op {

std::string gzipped(std::string_view bytes, gzip_effort effort)
{
    constexpr int with_gzip_header = 16; // zlib takes this as an addition to the window's size
    constexpr int default_memory_level = 8;
    if (bytes.size() != static_cast<uInt>(bytes.size()))
        fail("the output is over 4 GB, which is too large to compress; narrow it with --since");
    z_stream stream{};
    deflateInit2(&stream, static_cast<int>(effort), Z_DEFLATED, MAX_WBITS + with_gzip_header,
                 default_memory_level, Z_DEFAULT_STRATEGY);
    std::string packed(deflateBound(&stream, bytes.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream.avail_in = static_cast<uInt>(bytes.size());
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    const int state = deflate(&stream, Z_FINISH);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    if (state != Z_STREAM_END)
        fail("the output is too large to compress; narrow it with --since");
    return packed;
}

} // namespace op
