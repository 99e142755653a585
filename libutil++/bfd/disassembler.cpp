#include "libutil++/bfd/disassembler.h"

#include "libutil++/arch/architecture.h"
#include "libutil++/base/bytes.h"
#include "libutil++/bfd/bfd_handle.h"

#include <cstdarg>
#include <cstdio>

#include <dis-asm.h>

namespace op {
namespace {

constexpr char thumb_mapping_letter = 't';
constexpr char data_mapping_letter = 'd';

/// libopcodes prints an instruction in pieces, through the callbacks below. Their "stream" is one of these.
struct instruction_sink {
    const code_to_disassemble& code;
    link_address address;
    std::string text;

    int append(const char* pattern, va_list arguments)
    {
        char piece[512];
        const int length = std::vsnprintf(piece, sizeof piece, pattern, arguments);
        text += piece;
        return length;
    }
};

int print_plain(void* sink, const char* pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    const int length = static_cast<instruction_sink*>(sink)->append(pattern, arguments);
    va_end(arguments);
    return length;
}

#ifdef STYLED_DISASSEMBLY
int print_styled(void* sink, disassembler_style, const char* pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    const int length = static_cast<instruction_sink*>(sink)->append(pattern, arguments);
    va_end(arguments);
    return length;
}
#endif

void print_target(bfd_vma target, disassemble_info* info)
{
    auto& sink = *static_cast<instruction_sink*>(info->stream);
    sink.text += sink.code.describe(link_address(target), sink.address);
}

/// libopcodes, set up for one piece of code.
class instruction_decoder {
public:
    explicit instruction_decoder(const code_to_disassemble& code)
        : code_(code), choices_(architecture_of_elf_machine(code.machine).disassembly),
          buffer_(code.bytes), sink_{code}
    {
        const char* name = code.is_64_bit ? choices_.name_for_64_bit : choices_.name_for_32_bit;
        const bfd_arch_info_type* target = name ? bfd_scan_arch(name) : nullptr;
        decode_ = target ? disassembler(target->arch, code.big_endian, target->mach, nullptr) : nullptr;
        if (!decode_)
            fail(
                "this libbfd cannot disassemble {} code; build opsuite with binutils-multiarch-dev installed",
                name ? choices_.name_for_64_bit : strf("machine {}", code.machine));
        set_up_info(*target);
    }
    instruction_decoder(const instruction_decoder&) = delete;
    instruction_decoder& operator=(const instruction_decoder&) = delete;
    ~instruction_decoder() { disassemble_free_target(&info_); }

    /// Nothing if the bytes at this position are no instruction.
    std::optional<instruction> decode(size_t position, bool is_thumb)
    {
        sink_.address = code_.start + position;
        sink_.text.clear();
        // ARM's decoder drops the options after each instruction but remembers their effect, so the
        // instruction set is named every time.
        options_ = is_thumb ? choices_.thumb_option : choices_.main_set_option;
        if (!options_.empty() && !code_.options.empty())
            options_ += ',';
        options_ += code_.options;
        info_.disassembler_options = options_.empty() ? nullptr : options_.c_str();

        const int size = decode_(sink_.address.value, &info_);
        if (size <= 0)
            return std::nullopt;
        return instruction{sink_.address, buffer_.substr(position, static_cast<size_t>(size)),
                           std::string(trim(sink_.text))};
    }

private:
    void set_up_info(const bfd_arch_info_type& target)
    {
#ifdef STYLED_DISASSEMBLY
        init_disassemble_info(&info_, &sink_, print_plain, print_styled);
#else
        init_disassemble_info(&info_, &sink_, print_plain);
#endif
        info_.arch = target.arch;
        info_.mach = target.mach;
        info_.endian = code_.big_endian ? BFD_ENDIAN_BIG : BFD_ENDIAN_LITTLE;
        info_.endian_code = info_.endian;
        info_.buffer = reinterpret_cast<bfd_byte*>(buffer_.data());
        info_.buffer_vma = code_.start.value;
        info_.buffer_length = buffer_.size();
        info_.print_address_func = print_target;
        info_.memory_error_func = [](int, bfd_vma, disassemble_info*) {};
        disassemble_init_for_target(&info_);
    }

    const code_to_disassemble& code_;
    const disassembly_choices& choices_;
    std::string buffer_; ///< a copy of the code, since libopcodes wants bytes that are not const
    std::string options_;
    instruction_sink sink_;
    disassemble_info info_{};
    disassembler_ftype decode_ = nullptr;
};

/// A line `.word` for an aligned word that is marked as data, and otherwise a line `.byte`.
instruction data_line_at(const code_to_disassemble& code, size_t position, bool is_marked_as_data)
{
    const link_address address = code.start + position;
    const std::string_view rest = code.bytes.substr(position);
    byte_reader data(rest, code.big_endian ? std::endian::big : std::endian::little);
    const bool is_whole_word = address.value % sizeof(u32) == 0 && rest.size() >= sizeof(u32);
    if (is_marked_as_data && is_whole_word)
        return {address, std::string(rest.substr(0, sizeof(u32))), strf(".word\t{:#010x}", data.get<u32>())};
    return {address, std::string(rest.substr(0, 1)), strf(".byte\t{:#04x}", data.get<u8>())};
}

} // namespace

std::vector<instruction> disassemble_code(const code_to_disassemble& code)
{
    instruction_decoder decoder(code);
    std::vector<instruction> listing;
    for (size_t position = 0; position < code.bytes.size(); position += listing.back().bytes.size()) {
        const char letter = code.kind_at ? code.kind_at(code.start + position) : '\0';
        const bool is_data = letter == data_mapping_letter;
        std::optional<instruction> decoded;
        if (!is_data)
            decoded = decoder.decode(position, letter == thumb_mapping_letter);
        listing.push_back(decoded ? std::move(*decoded) : data_line_at(code, position, is_data));
    }
    return listing;
}

} // namespace op
