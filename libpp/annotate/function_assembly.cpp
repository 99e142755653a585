#include "libpp/annotate/function_assembly.h"

#include "libpp/annotate/listing_text.h"
#include "libpp/resolve/why_missing.h"
#include "libutil++/arch/architecture.h"

namespace op {
namespace {

/// objdump's lines on the file and the section, and the function's label with its total.
std::string function_heading(const profile& sampled, const sampled_function& samples)
{
    const function& listed = sampled.functions[samples.number];
    const binary& holder = sampled.binary_of(samples.number);
    const architecture& cpu = architecture_of_elf_machine(listed.source->machine());
    const std::string& path = holder.opened->binary_path.empty() ? holder.path : holder.opened->binary_path;
    const std::string section =
        holder.kind == image_kind::module ? sampled.data.samples.images[listed.image].image.section : ".text";

    std::string text;
    for (const std::string& line :
         strings{"", strf("{}:     file format {}", printable(path), cpu.disassembly.file_format), "", "",
                 strf("Disassembly of section {}:", printable(section)), ""})
        text += margin(sampled) + line + "\n";
    const int address_digits = 2 * cpu.word_size;
    return text + strf("{:0{}x} <{}>: /* {} total: {} */\n", listed.start.value, address_digits,
                       listed.system_name, in_comment(listed.name), format_counts(sampled, samples.total));
}

/// Includes samples at addresses inside the instruction, which occur where the kernel has patched its code.
tallies samples_of_instruction(const sampled_function& samples, const instruction& code)
{
    const auto first = samples.by_address.lower_bound(code.address);
    const auto end = samples.by_address.lower_bound(code.address + code.bytes.size());
    tallies counts;
    for (auto entry = first; entry != end; ++entry)
        add_to(counts, entry->second);
    return counts;
}

/// Gives the source lines to put between one function's instructions, which it is shown in order.
class source_interleaver {
public:
    source_interleaver(const profile& sampled, const function& listed, bool line_numbers,
                       source_finder* sources)
        : function_(listed), blank_margin_(margin(sampled)), line_numbers_(line_numbers), sources_(sources)
    {
    }

    /// Empty if the instruction has no line, or the same one as the instruction before it.
    std::string text_before(link_address address)
    {
        const std::vector<source_frame> frames = function_.source->source_at(address, /*with_inlines=*/false);
        if (frames.empty())
            return {};
        const source_line& where = frames[0].where;
        const bool has_line = where.line != 0;
        const bool is_new_file = has_line && where.file != last_file_;
        if (!is_new_file && where.line == last_line_)
            return {};
        last_line_ = where.line;
        if (!has_line) // this names no file, so `last_file_` stays
            return strf("{}/* {} */\n", blank_margin_, line_zero_text);
        last_file_ = where.file;

        const std::string* source_text = text_of_line(frames[0]);
        std::string text;
        if (is_new_file || !source_text || line_numbers_)
            text += strf("{}{}:{}\n", blank_margin_, printable(where.file), where.line);
        if (source_text)
            text += blank_margin_ + *source_text + "\n";
        return text;
    }

private:
    /// Null if source text is not wanted, or is not to be had.
    const std::string* text_of_line(const source_frame& level)
    {
        if (!sources_)
            return nullptr;
        const source_file* file = sources_->find(sampled_source_of(function_.binary, level)).file;
        if (!file || level.where.line > file->lines.size())
            return nullptr;
        return &file->lines[level.where.line - 1];
    }

    const function& function_;
    const std::string blank_margin_;
    const bool line_numbers_;
    source_finder* sources_;
    std::string last_file_;
    std::optional<u32> last_line_;
};

} // namespace

std::optional<std::string> why_no_code(const function& failed, const binary& holder)
{
    if (holder.kind == image_kind::module && failed.is_stub)
        return why_module_stubs;
    const bool is_in_kernel = holder.kind == image_kind::module || holder.kind == image_kind::kernel;
    if (is_in_kernel && holder.opened->binary_path.empty())
        return holder.opened->why_no_lines; // lines and code need the same file
    const bool is_named_jit_code = holder.kind == image_kind::anonymous && failed.found;
    if (is_named_jit_code && failed.source->code_of(*failed.found).empty())
        return "a perf map has no code; have the JIT write a jitdump";
    return std::nullopt;
}

std::string annotated_function(const profile& sampled, const sampled_function& samples,
                               const assembly_style& style, source_finder* sources)
{
    const function& listed = sampled.functions[samples.number];
    const std::vector<instruction> instructions =
        listed.source->disassemble(*listed.found, style.disassembler_options);
    source_interleaver interleaver(sampled, listed, style.line_numbers, sources);

    std::string text = function_heading(sampled, samples);
    for (const instruction& code : instructions) {
        if (sources || style.line_numbers)
            text += interleaver.text_before(code.address);
        // For JIT code, `listed.start` leaves out the generation that the symbol's addresses include.
        const u64 shown_address = listed.start.value + (code.address - listed.found->start);
        const std::string bytes = style.raw_bytes ? strf("{:<20}\t", to_hex(code.bytes)) : "";
        text += strf("{}{:>8x}:\t{}{}\n", margin(sampled, samples_of_instruction(samples, code)),
                     shown_address, bytes, code.text);
    }
    return text;
}

} // namespace op
