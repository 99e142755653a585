#pragma once

#include "libutil++/base/text.h"
#include "libutil++/os/byte_range.h"

#include <memory>

#include <elf.h>

// libelf's handles
struct Elf;
struct Elf_Scn;

namespace op {

/// A PT_LOAD program header.
struct load_segment {
    file_offset offset;
    link_address address;
    u64 size = 0; ///< in the file
    bool executable = false;

    bool operator==(const load_segment&) const = default;
};
using load_segments = std::vector<load_segment>;

/// The only conversions between file offsets and link-time addresses.
std::optional<link_address> to_link_address(const load_segments& segments, file_offset offset);
std::optional<file_offset> to_file_offset(const load_segments& segments, link_address address);

/// The GNU build-id among raw ELF notes, such as /sys/kernel/notes; empty if there is none.
std::string build_id_in_notes(std::string_view notes, bool big_endian);

struct elf_section {
    size_t index = 0;
    Elf64_Shdr header{};
    std::string_view name;

    bool is_code() const { return (header.sh_flags & SHF_EXECINSTR) != 0; }
    bool is_compressed() const { return (header.sh_flags & SHF_COMPRESSED) != 0; }
    bool is_plt() const { return name.starts_with(".plt") || name == ".iplt"; }
    bool contains(link_address address) const { return address.value - header.sh_addr < header.sh_size; }
};

/// Headers and sections of an ELF file. The descriptor or bytes must outlive it. Copies share what has been
/// read, so all of them belong to one thread at a time.
///
/// The headers are decoded here, within limits, and not by libelf. That allocates for as many sections as a
/// file claims to have, and expands a compressed table of names to any size.
class elf_file {
public:
    /// Reads with pread(), so a file that shrinks meanwhile cannot raise SIGBUS. It takes at most 16 MB,
    /// besides the contents that are asked for. Nothing if it is not ELF. If the ELF file is only a `part` of
    /// that at `fd`, its offsets count from the part's start, and it has no handle().
    static std::optional<elf_file> read(int fd, byte_range part = {});
    /// Reads with mmap(), which is quicker. Only report tools have it, and handle(); see libelf_access.cpp.
    static std::optional<elf_file> map(int fd);
    static std::optional<elf_file> from_memory(std::string_view bytes);

    /// For libelf's and libdw's functions, which have no limits. Null if libelf refuses the file.
    Elf* handle() const;
    Elf_Scn* handle(const elf_section& section) const;

    /// As it was given to read().
    byte_range part() const;
    const Elf64_Ehdr& header() const { return header_; }
    bool is_64_bit() const { return header_.e_ident[EI_CLASS] == ELFCLASS64; }
    bool big_endian() const { return header_.e_ident[EI_DATA] == ELFDATA2MSB; }
    std::vector<Elf64_Phdr> program_headers() const;
    load_segments segments() const;
    /// The raw bytes; empty if the file has none.
    std::string build_id() const;

    const std::vector<elf_section>& sections() const { return sections_; }
    /// False after sstrip, which leaves only what the loader needs.
    bool has_section_headers() const { return sections_.size() > 1; }
    // These three give the first section that fits, or null.
    const elf_section* section(std::string_view name) const;
    const elf_section* section_of_type(u32 type) const;
    const elf_section* code_section_at(link_address address) const;
    /// A copy that is not kept. Empty unless all of it lies in the file.
    std::string bytes_at(u64 offset, u64 size) const;
    /// They stay in memory as long as this object. Empty for a section that takes no room in the file.
    std::string_view contents(const elf_section& section) const;
    bool has_contents(std::string_view section_name) const;

private:
    struct source;

    static std::optional<elf_file> decode(std::shared_ptr<source> from);
    std::vector<Elf64_Shdr> read_section_headers(u64 most_sections) const;
    void read_sections();

    std::shared_ptr<source> source_;
    Elf64_Ehdr header_{};
    std::vector<elf_section> sections_;
};

} // namespace op
