#pragma once

#include "daemon/system/system_view.h"

/// The kernel's tracepoints, as tracefs describes them. Their ids and layouts differ between kernels.
namespace op {

/// One field of the raw data that a tracepoint's samples carry. The readers throw if the data are too short.
struct trace_field {
    enum class shape : u8 {
        number,
        array,
        dynamic_array, ///< the field gives the place and the length of the items, which follow all fields
    };
    std::string name;
    std::string type; ///< as in C
    shape kind = shape::number;
    u32 offset = 0, size = 0;
    bool is_signed = false;

    /// A signed number is extended to 64 bits.
    u64 number_in(std::string_view raw) const;
    /// For an array of characters.
    std::string_view text_in(std::string_view raw) const;
};

struct tracepoint {
    std::string name; ///< SUBSYSTEM:NAME
    u64 id = 0;       ///< the config of its perf event, and the first 16 bits of its raw data
    std::vector<trace_field> fields;

    /// Ignores letter case. Null if there is none.
    const trace_field* find(std::string_view field_name) const;
    /// Throws if there is none.
    const trace_field& field(std::string_view field_name) const;
    /// The names of those that can be a weight, without the ones that all tracepoints have.
    strings numeric_fields() const;
};

/// Reads a file events/SUBSYSTEM/NAME/format. Throws if it gives no id.
tracepoint parse_tracepoint_format(std::string name, std::string_view text);

/// Sorted names. Empty if tracefs cannot be read.
strings list_tracepoints(const system_view& system);
/// Ignores letter case. Nothing if there is none, or tracefs cannot be read.
std::optional<tracepoint> find_tracepoint(const system_view& system, const std::string& name);
/// For a name that find_tracepoint() does not find: the cause, with the nearest names.
std::string explain_unknown_tracepoint(const system_view& system, const std::string& name);

} // namespace op
