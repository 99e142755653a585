#pragma once

#include "libutil++/base/bytes.h"

#include <string>
#include <type_traits>
#include <vector>

/// Records as tagged fields, in protobuf's wire format. A record type lists its fields once, in a function
///
///     void fields(auto& field, maybe_const<segment_entry> auto& entry) { field(1, entry.id); ... }
///
/// which both the encoder and the decoder call. A field is a number, a string, a record, or a vector of
/// those. protozero is not used, since its decoder has code under Apache-2.0, which would bind the collector
/// to GPL-3.
namespace op::tagged {

template <typename T, typename Record>
concept maybe_const = std::is_same_v<std::remove_const_t<T>, Record>;

template <typename T>
constexpr bool is_number = std::is_integral_v<T> || std::is_enum_v<T>;
template <typename T>
constexpr bool is_text = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;

/// A field starts with a varint, which holds its tag above its wire type.
enum class wire_type : u8 { varint = 0, eight_bytes = 1, counted_bytes = 2, four_bytes = 5 };
constexpr unsigned wire_type_bits = 3;

struct wire_field {
    u64 tag = 0;
    wire_type type = wire_type::varint;
    u64 number = 0;         ///< of a varint
    std::string_view bytes; ///< of the other types
};

/// Throws if the field is malformed.
wire_field take_wire_field(byte_reader& in);

template <typename Record>
std::string encode(const Record& record);
template <typename Record>
Record decode(std::string_view bytes);

/// Leaves out zeros and empty strings, except in a vector. A bool is always written.
class field_writer {
public:
    explicit field_writer(byte_writer& out) : out_(out) {}

    template <typename T>
    void operator()(u32 tag, const T& value)
    {
        if constexpr ((is_number<T> && !std::is_same_v<T, bool>) || is_text<T>)
            if (value == T())
                return;
        write(tag, value);
    }
    template <typename T>
    void operator()(u32 tag, const std::vector<T>& items)
    {
        for (const T& item : items)
            write(tag, item);
    }

private:
    template <typename T>
    void write(u32 tag, const T& value)
    {
        if constexpr (is_number<T>)
            start(tag, wire_type::varint).varint(static_cast<u64>(value));
        else if constexpr (is_text<T>)
            start(tag, wire_type::counted_bytes).string(value);
        else if constexpr (std::is_pointer_v<T>)
            write(tag, *value);
        else
            start(tag, wire_type::counted_bytes).string(encode(value));
    }
    byte_writer& start(u32 tag, wire_type type)
    {
        return out_.varint(u64{tag} << wire_type_bits | static_cast<u8>(type));
    }

    byte_writer& out_;
};

/// Stores a field in the member that has its tag.
class field_reader {
public:
    explicit field_reader(const wire_field& field) : field_(field) {}

    template <typename T>
    void operator()(u32 tag, T& value)
    {
        if (tag == field_.tag)
            value = read<T>();
    }
    template <typename T>
    void operator()(u32 tag, std::vector<T>& items)
    {
        if (tag == field_.tag)
            items.push_back(read<T>());
    }

private:
    template <typename T>
    T read()
    {
        if (field_.type != (is_number<T> ? wire_type::varint : wire_type::counted_bytes))
            fail("field {} of a record has the wrong type", field_.tag);
        if constexpr (is_number<T>)
            return static_cast<T>(field_.number);
        else if constexpr (is_text<T>)
            return T(field_.bytes);
        else
            return decode<T>(field_.bytes);
    }

    wire_field field_;
};

template <typename Record>
std::string encode(const Record& record)
{
    byte_writer out;
    field_writer writer(out);
    fields(writer, record);
    return std::move(out.data);
}

/// Skips the fields that it does not know. A string_view in the result points into `bytes`. Throws if they
/// are malformed.
template <typename Record>
Record decode(std::string_view bytes)
{
    Record record{};
    for (byte_reader in(bytes); !in.done();) {
        field_reader reader(take_wire_field(in));
        fields(reader, record);
    }
    return record;
}

} // namespace op::tagged
