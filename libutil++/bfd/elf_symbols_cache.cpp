// How an elf_symbols is kept between runs.
#include "libutil++/base/bytes.h"
#include "libutil++/bfd/elf_symbols.h"

namespace op {

std::string elf_symbols::save() const
{
    byte_writer out;
    out.varint(mapped_names_file_).varint(mapped_names_section_).string(copied_names_);
    out.string({reinterpret_cast<const char*>(entries_.data()), entries_.size() * sizeof(entry)});
    out.varint(version_starts_.size());
    for (const auto& [name, start] : version_starts_)
        out.string(name).varint(start);
    for (const auto& [start, kind] : mapping_symbols_)
        out.varint(start).put(kind);
    return std::move(out.data);
}

void elf_symbols::load(std::string_view saved, std::span<const elf_file> files)
{
    byte_reader in(saved);
    mapped_names_file_ = static_cast<size_t>(in.varint());
    mapped_names_section_ = static_cast<size_t>(in.varint());
    if (mapped_names_section_ != 0) {
        mapped_names_owner_ = files[mapped_names_file_];
        mapped_names_ =
            mapped_names_owner_->contents(mapped_names_owner_->sections().at(mapped_names_section_));
    }
    copied_names_ = in.string();
    const std::string_view entry_bytes = in.take(in.count());
    entries_.resize(entry_bytes.size() / sizeof(entry));
    std::ranges::copy(entry_bytes, reinterpret_cast<char*>(entries_.data()));
    for (size_t left = in.count(); left != 0; --left) {
        std::string name = in.string();
        version_starts_.emplace_hint(version_starts_.end(), std::move(name), in.varint());
    }
    while (!in.done()) {
        const u64 start = in.varint();
        mapping_symbols_.emplace_hint(mapping_symbols_.end(), start, in.get<char>());
    }
    find_highest_ends();
}

} // namespace op
