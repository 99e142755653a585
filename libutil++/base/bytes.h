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

/// The bounds-checked reader for all binary input. Reading past the end throws.
class byte_reader {
public:
    explicit byte_reader(std::string_view data, std::endian order = std::endian::little)
        : rest_(data), order_(order)
    {
    }

    size_t left() const { return rest_.size(); }
    bool done() const { return rest_.empty(); }
    std::string_view rest() const { return rest_; }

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
    /// Takes `count` items of `size` bytes, without overflow.
    std::string_view take_array(u64 count, u64 size)
    {
        if (size != 0 && count > rest_.size() / size)
            cut_short();
        return take(count * size);
    }
    byte_reader part(u64 size) { return byte_reader(take(size), order_); }

    template <typename T>
    [[gnu::always_inline]] T get()
    {
        T value;
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
        if (order_ != std::endian::native)
            value = static_cast<T>(__builtin_bswap64(static_cast<u64>(value)) >> (64 - 8 * sizeof value));
        return value;
    }

    /// Unsigned LEB128.
    u64 varint()
    {
        u64 value = 0;
        for (unsigned shift = 0; shift < 64; shift += 7) {
            const u8 byte = get<u8>();
            value |= u64{byte & 0x7fU} << shift;
            if (byte < 0x80)
                return value;
        }
        fail("a number is too long");
    }
    /// A varint that counts items of at least one byte, so that it is safe to loop or reserve by.
    size_t count()
    {
        const u64 number = varint();
        if (number > left())
            cut_short();
        return static_cast<size_t>(number);
    }
    std::string string() { return std::string(take(varint())); }
    /// Text up to a NUL or the end; the NUL is consumed.
    std::string_view c_string()
    {
        const std::string_view text = take(rest_.substr(0, rest_.find('\0')).size());
        skip(done() ? 0 : 1);
        return text;
    }

private:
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
        for (; value >= 0x80; value >>= 7)
            data += static_cast<char>(value | 0x80);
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
