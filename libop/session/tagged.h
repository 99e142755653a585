#pragma once

#include "libutil++/base/error.h"

#include <string>
#include <type_traits>
#include <vector>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

/// Records as tagged fields, in protobuf's wire format. A record type lists its fields once, in a function
///
///     void fields(auto& field, maybe_const<segment_entry> auto& entry) { field(1, entry.id); ... }
///
/// which both the encoder and the decoder call. A field is a number, a string, a record, or a vector of
/// those.
namespace op::tagged {

template <typename T, typename Record>
concept maybe_const = std::is_same_v<std::remove_const_t<T>, Record>;

template <typename T>
constexpr bool is_number = std::is_integral_v<T> || std::is_enum_v<T>;
template <typename T>
constexpr bool is_text = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;

template <typename Record>
std::string encode(const Record& record);
template <typename Record>
Record decode(std::string_view bytes);

/// Leaves out zeros and empty strings, except in a vector. A bool is always written.
class field_writer {
public:
    explicit field_writer(std::string& bytes) : out_(bytes) {}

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
            out_.add_uint64(tag, static_cast<u64>(value));
        else if constexpr (is_text<T>)
            out_.add_bytes(tag, value.data(), value.size());
        else if constexpr (std::is_pointer_v<T>)
            write(tag, *value);
        else
            out_.add_message(tag, encode(value));
    }

    protozero::pbf_writer out_;
};

/// Stores the field at which `in` stands in the member that has its tag.
class field_reader {
public:
    explicit field_reader(protozero::pbf_reader& in) : in_(in), tag_(in.tag()) {}

    bool has_read() const { return has_read_; }

    template <typename T>
    void operator()(u32 tag, T& value)
    {
        if (tag == tag_)
            value = read<T>();
    }
    template <typename T>
    void operator()(u32 tag, std::vector<T>& items)
    {
        if (tag == tag_)
            items.push_back(read<T>());
    }

private:
    template <typename T>
    T read()
    {
        using protozero::pbf_wire_type;
        if (in_.wire_type() != (is_number<T> ? pbf_wire_type::varint : pbf_wire_type::length_delimited))
            fail("field {} of a record has the wrong type", tag_);
        has_read_ = true;
        if constexpr (is_number<T>) {
            return static_cast<T>(in_.get_uint64());
        } else {
            const protozero::data_view bytes = in_.get_view();
            if constexpr (is_text<T>)
                return T(bytes.data(), bytes.size());
            else
                return decode<T>({bytes.data(), bytes.size()});
        }
    }

    protozero::pbf_reader& in_;
    u32 tag_;
    bool has_read_ = false;
};

template <typename Record>
std::string encode(const Record& record)
{
    std::string bytes;
    field_writer writer(bytes);
    fields(writer, record);
    return bytes;
}

/// Skips the fields that it does not know. A string_view in the result points into `bytes`. Throws if they
/// are malformed.
template <typename Record>
Record decode(std::string_view bytes)
{
    Record record{};
    try {
        for (protozero::pbf_reader in(bytes.data(), bytes.size()); in.next();) {
            field_reader reader(in);
            fields(reader, record);
            if (!reader.has_read())
                in.skip();
        }
    } catch (const protozero::exception& cause) {
        fail("a record is malformed: {}", cause.what());
    }
    return record;
}

} // namespace op::tagged
