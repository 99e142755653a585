#pragma once

#include "daemon/events/encoded_event.h"
#include "daemon/source/records.h"

namespace op {

/// The field or the argument that --weight has chosen. A negative one, such as an error code, counts as 0.
inline u64 value_of_hit(const hit_weight& weight, const sample_record& sample, const record_layout& layout)
{
    const u64 bits = weight.field ? weight.field->number_in(sample.raw)
                                  : interrupt_register(sample, layout, u64{1} << *weight.argument_register);
    const i64 number = weight.is_32_bit ? static_cast<i32>(bits) : static_cast<i64>(bits);
    return static_cast<u64>(std::max<i64>(number, 0)) * weight.hits_per_sample;
}

} // namespace op
