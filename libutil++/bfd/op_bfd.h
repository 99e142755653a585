#pragma once

#include "libutil++/bfd/mangling.h"
#include "libutil++/debug/debug_data.h"
#include "libutil++/elf/debug_file.h"
#include "libutil++/symbols/symbol.h"

#include <map>

namespace op {

/// One line of a disassembly.
struct instruction {
    link_address address;
    std::string bytes;
    std::string text;
};

/// The symbols, lines and code of one image, wherever they come from. Not thread-safe.
class op_bfd {
public:
    virtual ~op_bfd() = default;

    /// ELF's e_machine.
    virtual u16 machine() const = 0;
    /// Nothing if the offset lies in no loaded segment.
    virtual std::optional<link_address> address_of(file_offset offset) = 0;
    /// Null where no function lies; the result lives as long as this object.
    virtual const symbol* symbol_at(link_address address) = 0;
    /// The source line and, if `with_inlines`, the sites of the inlined calls that lead to it, innermost
    /// first. Empty without line data.
    virtual std::vector<source_frame> source_at(link_address address, bool with_inlines) = 0;
    /// Of the function's first instruction that has a line of its own.
    virtual std::optional<source_frame> first_line_of(const symbol& function) = 0;
    /// The names of the identical functions that were folded into this code; empty if it is one function.
    virtual strings folded_into(const symbol&) { return {}; }
    /// For the name of one of its functions, which may be an inlined one.
    virtual mangling mangling_of(std::string_view) { return mangling::evident; }
    /// Whether it has Go's function table, which gives names and lines where nothing else does.
    virtual bool has_go_table() { return false; }
    /// The dwz and split DWARF files that the DWARF read so far refers to, but that cannot be used.
    virtual std::vector<missing_debug_file> missing_debug_files() { return {}; }
    /// The machine code; empty if no source of this image has it.
    virtual std::string code_of(const symbol& function) = 0;
    /// `options` are those of objdump -M. Throws if there are no bytes, or this libbfd lacks the
    /// architecture.
    virtual std::vector<instruction> disassemble(const symbol& function, const std::string& options) = 0;
};

/// The files that describe one ELF image.
struct elf_sources {
    named_file binary;
    named_file extra_symbols; ///< a debug file or MiniDebugInfo, where the binary is stripped
    /// Called when lines are first wanted. It gives the file with the DWARF, and the folders that may hold
    /// its dwz file.
    std::function<std::pair<named_file, strings>()> find_dwarf;
    load_segments segments; ///< if empty, the binary's
    std::string section;    ///< of a module: offsets and addresses count from its start
    std::string anchor;     ///< of a kernel: offsets count from this symbol or section
};

/// Throws if libbfd cannot read the binary, or the section or anchor is not in it.
std::unique_ptr<op_bfd> open_elf(elf_sources sources);

/// For names that a session saved, or a kallsyms text. Offsets are addresses.
std::unique_ptr<op_bfd> open_symbol_table(std::map<u64, saved_symbol> symbols, u16 machine);

/// The user helpers that the kernel documents in ARM's vector page, by offset.
std::map<u64, saved_symbol> vector_page_symbols();

} // namespace op
