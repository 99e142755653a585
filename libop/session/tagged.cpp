#include "libop/session/tagged.h"

namespace op::tagged {

wire_field take_wire_field(byte_reader& in)
{
    const u64 key = in.varint();
    wire_field field{.tag = key >> wire_type_bits,
                     .type = static_cast<wire_type>(key % (1U << wire_type_bits))};
    if (field.tag == 0)
        fail("a record is malformed: a field has the tag 0");
    switch (field.type) {
    case wire_type::varint:
        field.number = in.varint();
        return field;
    case wire_type::counted_bytes:
        field.bytes = in.take(in.varint());
        return field;
    case wire_type::eight_bytes:
        field.bytes = in.take(sizeof(u64));
        return field;
    case wire_type::four_bytes:
        field.bytes = in.take(sizeof(u32));
        return field;
    }
    fail("a record is malformed: field {} has an unknown type", field.tag);
}

} // namespace op::tagged
