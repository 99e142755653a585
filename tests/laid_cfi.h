#pragma once

#include "tests/laid_elf.h"

#include <dwarf.h>

namespace op {

/// An x86-64 image with hand-laid CFI. Its functions start with CFA = rsp + 8 and the return address below
/// it.
class laid_cfi {
public:
    static constexpr u64 first_function = 0x100;
    enum class table : u8 { indexed_eh_frame, eh_frame, debug_frame };

    /// Adds a function after the last, and gives its address.
    u64 add(std::string_view instructions, u64 size = 16)
    {
        const u64 address = end_;
        fdes_.push_back({address, size, std::string(instructions)});
        end_ += size;
        return address;
    }

    laid_elf elf(table kind) const
    {
        laid_elf file;
        file.add(".text", std::string(static_cast<size_t>(end_ - file.next_address()), '\0'),
                 SHF_ALLOC | SHF_EXECINSTR);
        const u64 section_start = file.next_address();
        std::vector<u64> offsets;
        file.add(kind == table::debug_frame ? ".debug_frame" : ".eh_frame", entries(kind, offsets));
        if (kind != table::indexed_eh_frame)
            return file;

        const u64 base = file.next_address();
        byte_writer index;
        index.raw("\x01\x1b\x03\x3b").put(static_cast<u32>(section_start - base - 4));
        index.put(static_cast<u32>(fdes_.size()));
        for (size_t i = 0; i < fdes_.size(); ++i)
            index.put(static_cast<u32>(fdes_[i].start - base))
                .put(static_cast<u32>(section_start + offsets[i] - base));
        file.add(".eh_frame_hdr", index.data);
        file.add_segment(PT_GNU_EH_FRAME);
        return file;
    }

private:
    struct fde {
        u64 start, size;
        std::string instructions;
    };

    std::string entries(table kind, std::vector<u64>& offsets) const
    {
        using namespace std::string_view_literals;
        // Version 1, no augmentation, alignments of 1 and -8, return column 16; def_cfa rsp, 8; offset
        // r16, 1.
        constexpr std::string_view cie = "\x01\0\x01\x78\x10\x0c\x07\x08\x90\x01"sv;
        const bool is_debug = kind == table::debug_frame;
        byte_writer out;
        out.put(static_cast<u32>(sizeof(u32) + cie.size())).put<u32>(is_debug ? UINT32_MAX : 0).raw(cie);
        for (const fde& one : fdes_) {
            offsets.push_back(out.data.size());
            out.put(static_cast<u32>(sizeof(u32) + 2 * sizeof(u64) + one.instructions.size()));
            out.put(static_cast<u32>(is_debug ? 0 : out.data.size()));
            out.put(one.start).put(one.size).raw(one.instructions);
        }
        return out.data;
    }

    std::vector<fde> fdes_;
    u64 end_ = first_function;
};

/// The instruction for CFA = the same register + offset.
inline std::string cfa_offset_is(u64 offset)
{
    return byte_writer().put<u8>(DW_CFA_def_cfa_offset).varint(offset).data;
}

} // namespace op
