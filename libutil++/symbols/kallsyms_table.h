#pragma once

#include "libutil++/base/bytes.h"
#include "libutil++/symbols/symbol.h"

#include <functional>

namespace op {

/// One line of /proc/kallsyms. Its strings point into the text.
struct kallsyms_line {
    u64 address = 0;
    char type = 0; ///< a letter as nm gives it
    std::string_view name;
    std::string_view owner; ///< a module's name or "bpf", without the brackets; empty for the kernel proper
};

/// Names that the linker script gives to the edges of sections.
bool is_section_edge(std::string_view name);
/// _etext or _einittext.
bool ends_kernel_code(std::string_view name);

/// The symbols of the kernel proper or of one module, at their run-time addresses.
/// Few of them are ever needed, so they are delta-coded in blocks, and a look-up decodes one block.
class kallsyms_table {
public:
    void add(const kallsyms_line& line);
    /// Call once, after the last add().
    void finish();

    /// For a cache, after finish().
    void save(byte_writer& out) const;
    static kallsyms_table load(byte_reader& in);

    /// The function that holds `address`. kallsyms has no sizes: a function ends where the next symbol
    /// starts, and at `limit`. A symbol below `floor` is not used.
    std::optional<symbol> find(u64 address, u64 floor = 0, u64 limit = UINT64_MAX) const;
    /// These are 0 if the table is empty.
    u64 lowest() const { return blocks_.empty() ? 0 : blocks_.front().first; }
    u64 highest() const { return last_address_; }

    /// Where the functions of this name start. It decodes the whole table; kallsyms_names is for many names.
    std::vector<u64> starts_of(std::string_view name) const;

    // For kallsyms_names.

    size_t block_count() const { return blocks_.size(); }
    void for_each_function_in(size_t block_number,
                              const std::function<void(u64 start, std::string_view name)>& visit) const;
    /// Appends what starts_of() finds in one block.
    void add_starts_in(size_t block_number, std::string_view name, std::vector<u64>& starts) const;

private:
    /// The symbols that share an address are always in one block.
    struct block {
        u64 first; ///< the address of its first symbol
        std::string bytes;
    };
    /// An empty name marks where code ends.
    void append(u64 address, std::string_view name);
    void close_block();

    std::vector<block> blocks_;
    byte_writer open_block_;
    size_t in_open_block_ = 0;
    u64 last_address_ = 0;
    std::string last_stem_;
    bool after_code_ = false; ///< whether the last line that was added is code
    bool is_sorted_ = true;
};

} // namespace op
