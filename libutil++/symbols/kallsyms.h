#pragma once

#include "libutil++/symbols/symbol.h"

#include <functional>
#include <map>

namespace op {

struct kallsyms_line {
    u64 address = 0;
    char type = 0;
    std::string_view name;
    std::string_view owner; ///< the tag without its brackets; empty for the kernel proper
};

/// Nothing if the line is malformed.
std::optional<kallsyms_line> parse_kallsyms_line(std::string_view line);

/// The symbols of the kernel proper or of one module, at their run-time addresses.
/// Names are kept compressed, since few of them are ever needed.
class kallsyms_table {
public:
    void add(const kallsyms_line& line);
    /// Call once, after the last add().
    void finish();

    /// The function that holds `address`. kallsyms has no sizes: a function ends where the next symbol
    /// starts, and at `limit`. A symbol below `floor` is not used.
    std::optional<symbol> find(u64 address, u64 floor = 0, u64 limit = UINT64_MAX) const;
    /// The lowest address, or 0 if the table is empty.
    u64 lowest() const { return entries_.empty() ? 0 : entries_.front().address; }

    u64 highest() const { return entries_.empty() ? 0 : entries_.back().address; }

private:
    struct [[gnu::packed]] entry {
        u64 address;
        u32 number; ///< of its name, in order of arrival
    };
    struct name_block {
        std::string frame;
        size_t size;
    };
    void close_block();
    std::string_view typed_name(u32 number) const;

    std::vector<entry> entries_;
    std::vector<name_block> blocks_;
    std::string open_block_;
    bool after_code_ = false;
    mutable std::string expanded_;
    mutable std::vector<u32> starts_;
    mutable size_t expanded_block_ = SIZE_MAX;
};

/// A whole kallsyms text: 32- or 64-bit, in any order.
struct kallsyms {
    kallsyms_table kernel;
    std::map<std::string, kallsyms_table, std::less<>> tagged; ///< by module name, "bpf", ...
    /// _text, _stext, _etext, _sinittext, _einittext and the bounds of the idle text, where present.
    std::map<std::string, u64, std::less<>> landmarks;
    bool hidden = true;   ///< every address is zero
    u64 kernel_bytes = 0; ///< length of the text before the first tagged line

    u64 landmark(std::string_view name) const;
};

/// Throws on a malformed line, giving its number.
kallsyms read_kallsyms(int fd, std::string_view name);

} // namespace op
