#pragma once

#include "libutil++/base/address.h"
#include "libutil++/base/error.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace op {

/// LEB128 holds seven bits of a number in each byte, lowest first.
namespace leb128 {
constexpr unsigned bits_per_byte = 7;
constexpr u8 value_mask = 0x7f;
constexpr u8 continuation_bit = 0x80; ///< set in every byte but the last
} // namespace leb128

/// The bounds-checked reader for all binary input. Reading past the end throws.
class byte_reader {
public:
    explicit byte_reader(std::string_view data, std::endian order = std::endian::little)
        : rest_(data), order_(order)
    {
    }

    /// The number of unread bytes.
    size_t left() const { return rest_.size(); }
    bool done() const { return rest_.empty(); }
    std::string_view rest() const { return rest_; }

    /// Consumes and returns the next `size` bytes.
    [[gnu::always_inline]] std::string_view take(u64 size)
    {
        if (size > rest_.size()) [[unlikely]]
            cut_short();
        const std::string_view taken(rest_.data(), static_cast<size_t>(size));
        rest_.remove_prefix(taken.size());
        return taken;
    }
    byte_reader& skip(u64 size)
    {
        take(size);
        return *this;
    }
    /// Takes `count` items of `size` bytes. Throws also if their product would overflow.
    std::string_view take_array(u64 count, u64 size)
    {
        if (size != 0 && count > rest_.size() / size)
            cut_short();
        return take(count * size);
    }
    /// Consumes `size` bytes, and returns a reader of just those.
    byte_reader part(u64 size) { return byte_reader(take(size), order_); }

    /// An integer in the reader's byte order.
    template <typename T>
    [[gnu::always_inline]] T get()
    {
        T value;
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
        if (order_ != std::endian::native)
            value = byte_swapped(value);
        return value;
    }

    /// Unsigned LEB128.
    u64 varint()
    {
        u64 value = 0;
        for (unsigned shift = 0; shift < 64; shift += leb128::bits_per_byte) {
            const u8 byte = get<u8>();
            value |= static_cast<u64>(byte & leb128::value_mask) << shift;
            if ((byte & leb128::continuation_bit) == 0)
                return value;
        }
        fail("a number is too long");
    }
    /// A varint that gives the number of items that follow, each of at least one byte. It is checked against
    /// left(), so damaged input cannot cause a huge loop or allocation.
    size_t count()
    {
        const u64 number = varint();
        if (number > left())
            cut_short();
        return static_cast<size_t>(number);
    }
    /// A varint length, and that many bytes.
    std::string string() { return std::string(take(varint())); }
    /// Text up to a NUL or the end; the NUL is consumed.
    std::string_view c_string()
    {
        const size_t length = std::min(rest_.find('\0'), rest_.size());
        const std::string_view text = take(length);
        if (!done())
            skip(1);
        return text;
    }

private:
    template <typename T>
    [[gnu::always_inline]] static T byte_swapped(T value)
    {
        constexpr unsigned unused_bits = 8 * (sizeof(u64) - sizeof(T));
        return static_cast<T>(__builtin_bswap64(static_cast<u64>(value)) >> unused_bits);
    }
    [[noreturn, gnu::cold, gnu::noinline]] static void cut_short() { fail("the data is cut short"); }

    std::string_view rest_;
    std::endian order_;
};

/// Builds what byte_reader reads; little-endian.
struct byte_writer {
    std::string data;

    template <typename T>
    byte_writer& put(T value)
    {
        for (size_t i = 0; i < sizeof value; ++i)
            data += static_cast<char>(static_cast<u64>(value) >> (8 * i));
        return *this;
    }
    byte_writer& varint(u64 value)
    {
        for (; value > leb128::value_mask; value >>= leb128::bits_per_byte)
            data += static_cast<char>(value | leb128::continuation_bit);
        data += static_cast<char>(value);
        return *this;
    }
    byte_writer& raw(std::string_view bytes)
    {
        data += bytes;
        return *this;
    }
    byte_writer& string(std::string_view text) { return varint(text.size()).raw(text); }
};

} // namespace op
