#include "libpp/annotate/listing_text.h"
#include "libpp/output/layout.h"
#include "libpp/profile/explain.h"
#include "libpp/sources/source_doubts.h"
#include "libutil++/arch/architecture.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

struct assembly_style {
    std::string options; ///< for libopcodes
    bool raw_bytes = false;
    bool line_numbers = false;
};

assembly_style parse_objdump_parameters(const strings& parameters)
{
    assembly_style style;
    strings options;
    const std::string all = join(parameters, " ");
    std::string_view rest = all;
    for (std::string_view word; !(word = take_word(rest)).empty();) {
        if (word == "-M" || word == "--disassembler-options")
            options.emplace_back(take_word(rest));
        else if (word.starts_with("-M") || word.starts_with("--disassembler-options="))
            options.emplace_back(word.substr(word.starts_with("-M") ? 2 : word.find('=') + 1));
        else if (word == "--show-raw-insn" || word == "--no-show-raw-insn")
            style.raw_bytes = word == "--show-raw-insn";
        else if (word == "-l" || word == "--line-numbers")
            style.line_numbers = true;
        else if (word != "-d" && word != "-w" && word != "--wide" && word != "-C" && word != "--demangle")
            fail_usage("--objdump-params: {} cannot be honoured, since no objdump is run; -M, -l and "
                       "--show-raw-insn can",
                       word);
    }
    style.options = join(options, ",");
    return style;
}

struct sampled_function {
    u32 number = 0;
    tallies total;
    std::map<link_address, tallies> addresses;
};

class assembly_writer {
public:
    assembly_writer(const profile& p, const listing_options& request)
        : p_(p), request_(request), style_(parse_objdump_parameters(request.objdump_parameters)),
          finder_(p, request.search)
    {
    }

    const source_finder& finder() const { return finder_; }

    /// Throws if the function's code cannot be had.
    std::string listing_of(const sampled_function& sampled)
    {
        const function& f = p_.functions[sampled.number];
        const binary& b = p_.binary_of(sampled.number);
        const std::vector<instruction> code = f.source->disassemble(*f.found, style_.options);
        const std::string blank = margin(p_);
        const architecture& cpu = architecture_of_elf_machine(f.source->machine());
        std::string text =
            strf("{0}\n{0}{1}:     file format {2}\n{0}\n{0}\n{0}Disassembly of section {3}:\n{0}\n", blank,
                 printable(b.opened->binary_path.empty() ? b.path : b.opened->binary_path),
                 cpu.disassembly.file_format,
                 b.kind == image_kind::module ? printable(p_.data.samples.images[f.image].image.section)
                                              : ".text");
        text += strf("{:0{}x} <{}>: /* {} total: {} */\n", f.start.value, 2 * cpu.word_size, f.system_name,
                     in_comment(f.name), format_counts(p_, sampled.total));
        std::optional<source_line> shown;
        for (const instruction& one : code) {
            if (request_.source || style_.line_numbers)
                text += source_before(f, one.address, shown);
            // A sample inside an instruction, as on a kernel that patched it, counts for that instruction.
            tallies counts;
            for (auto at = sampled.addresses.lower_bound(one.address);
                 at != sampled.addresses.end() && at->first < one.address + one.bytes.size(); ++at)
                add_to(counts, at->second);
            text +=
                strf("{}{:>8x}:\t{}{}\n", margin(p_, counts), f.start.value + (one.address - f.found->start),
                     style_.raw_bytes ? strf("{:<20}\t", to_hex(one.bytes)) : "", one.text);
        }
        return text;
    }

private:
    /// Null unless --source asks for the text, and the file is found.
    const source_file* file_of(const function& f, const source_frame& level)
    {
        return request_.source ? finder_.find(sampled_source_of(f.binary, level)).file : nullptr;
    }

    std::string source_before(const function& f, link_address address, std::optional<source_line>& shown)
    {
        const auto frames = f.source->source_at(address, false);
        if (frames.empty())
            return {};
        const source_line& where = frames[0].where;
        const std::string blank = margin(p_);
        const bool is_new_file = !shown || shown->file != where.file;
        if (!is_new_file && shown->line == where.line)
            return {};
        if (where.line == 0) { // no file is named here, so the next line must name its own if it differs
            const bool repeats = shown && shown->line == 0;
            shown = {shown ? shown->file : "", 0};
            return repeats ? "" : strf("{}/* {} */\n", blank, line_zero_text);
        }
        shown = where;
        const source_file* source = file_of(f, frames[0]);
        const bool has_text = source && where.line <= source->lines.size();
        std::string text;
        if (is_new_file || !has_text || style_.line_numbers)
            text = strf("{}{}:{}\n", blank, printable(where.file), where.line);
        return has_text ? text + blank + source->lines[where.line - 1] + "\n" : text;
    }

    const profile& p_;
    const listing_options& request_;
    assembly_style style_;
    source_finder finder_;
};

std::string why_no_assembly(const function& f, const binary& b, const error& failure)
{
    if (f.is_stub && b.kind == image_kind::module)
        return "they are in stubs that the kernel wrote when it loaded the module";
    if ((b.kind == image_kind::module || b.kind == image_kind::kernel) && b.opened->binary_path.empty())
        return b.opened->why_no_lines;
    if (b.kind == image_kind::anonymous && f.found && f.source->code_of(*f.found).empty())
        return "a perf map has no code; have the JIT write a jitdump";
    return failure.what();
}

} // namespace

void write_annotated_assembly(const profile& p, const listing_options& request, output& out)
{
    assembly_writer writer(p, request);
    std::vector<sampled_function> functions(p.functions.size());
    for (const symbol_row& row : p.rows) {
        sampled_function& f = functions[row.function];
        f.number = row.function;
        add_to(f.total, row.counts);
        for (const address_row& address : row.addresses)
            add_to(f.addresses[p.sites[address.site].address], address.counts);
    }
    std::erase_if(functions, [&](auto& f) {
        return f.total.empty() || !passes_threshold(f.total, p.totals, request.threshold);
    });
    std::stable_sort(functions.begin(), functions.end(),
                     [](auto& a, auto& b) { return has_more_samples(a.total, b.total); });
    std::map<std::pair<u32, std::string>, u64> left_out;
    bool has_written = false;
    const auto write_functions = [&] {
        for (const sampled_function& f : functions) {
            try {
                if (!p.functions[f.number].found)
                    fail("{}", p.binary_of(f.number).opened->why_unnamed);
                const std::string listing = writer.listing_of(f);
                out.write((std::exchange(has_written, true) ? "" : opening_comment(p, request)) + listing);
            } catch (const error& e) {
                const function& failed = p.functions[f.number];
                left_out[{failed.binary, why_no_assembly(failed, p.binary_of(f.number), e)}] +=
                    sum_of(f.total).count;
            }
        }
    };
    out.write_then_warn(write_functions, [&] {
        for (const auto& [key, samples] : left_out)
            warn(
                strf("{}: {} samples have no assembly: {}", p.binaries[key.first].name, samples, key.second));
        if (request.source && has_written)
            warn_about_lines(p);
        warn_about_doubts(writer.finder(), true);
        warn_about_missing_sources(writer.finder());
    });
    if (functions.empty())
        fail("no function reaches the threshold; lower it");
    if (!has_written)
        fail("no sampled code can be disassembled, for the reasons above");
}

} // namespace op
