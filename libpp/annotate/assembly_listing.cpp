#include "libpp/annotate/annotate.h"
#include "libpp/resolve/explain.h"
#include "libutil++/bfd/disassembler.h"
#include "libutil++/error.h"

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
    assembly_writer(const profile& p, const annotate_request& request)
        : p_(p), request_(request), style_(parse_objdump_parameters(request.objdump_parameters))
    {
    }

    /// Throws if the function's code cannot be had.
    std::string listing_of(const sampled_function& sampled)
    {
        const function& f = p_.functions[sampled.number];
        const binary& b = p_.binary_of(sampled.number);
        const image& described = p_.data.samples.images[b.image].image;
        const std::vector<instruction> code = f.source->disassemble(*f.found, style_.options);
        const std::string blank = margin(p_, nullptr);
        const bool is_narrow = f.source->machine() == EM_ARM || f.source->machine() == EM_386;
        std::string text =
            strf("{0}\n{0}{1}:     file format {2}\n{0}\n{0}\n{0}Disassembly of section {3}:\n{0}\n", blank,
                 printable(b.opened->binary_path.empty() ? b.path : b.opened->binary_path),
                 format_name_of(f.source->machine()),
                 b.kind == image_kind::module ? printable(p_.data.samples.images[f.image].image.section)
                                              : ".text");
        text += strf("{:0{}x} <{}>: /* {} total: {} */\n", f.start.value, is_narrow ? 8 : 16, f.system_name,
                     in_comment(f.name), format_counts(p_, sampled.total));
        source_line shown;
        for (const instruction& one : code) {
            if (request_.source || style_.line_numbers)
                text += source_before(f, one.address, shown, described.content.build_id);
            // A sample inside an instruction, as on a kernel that patched it, counts for that instruction.
            tallies counts;
            for (auto at = sampled.addresses.lower_bound(one.address);
                 at != sampled.addresses.end() && at->first < one.address + one.bytes.size(); ++at)
                add_to(counts, at->second);
            text += strf("{}{:>8x}:\t{}{}\n", margin(p_, counts.empty() ? nullptr : &counts),
                         f.start.value + (one.address - f.found->start),
                         style_.raw_bytes ? strf("{:<20}\t", to_hex(one.bytes)) : "", one.text);
        }
        return text;
    }

private:
    std::string source_before(const function& f, link_address address, source_line& shown,
                              const std::string& build_id)
    {
        const auto frames = f.source->source_at(address, false);
        if (frames.empty() || frames[0].where.line == 0 || frames[0].where == shown)
            return {};
        const bool is_new_file = shown.file != frames[0].where.file;
        shown = frames[0].where;
        const auto [known, fresh] = sources_.try_emplace(shown.file);
        if (fresh && request_.source)
            known->second = find_source(shown.file, request_.search, build_id);
        const std::optional<source_file>& source = known->second;
        const bool has_text = source && shown.line <= source->lines.size();
        const std::string blank = margin(p_, nullptr);
        return (is_new_file || !has_text || style_.line_numbers
                    ? strf("{}{}:{}\n", blank, printable(shown.file), shown.line)
                    : "") +
               (has_text ? blank + source->lines[shown.line - 1] + "\n" : "");
    }

    const profile& p_;
    const annotate_request& request_;
    assembly_style style_;
    std::map<std::string, std::optional<source_file>> sources_;
};

} // namespace

void write_annotated_assembly(const profile& p, const annotate_request& request, output& out)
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
        return f.total.empty() || !passes_threshold(f.total, p.totals, request.report.threshold);
    });
    std::stable_sort(functions.begin(), functions.end(),
                     [](auto& a, auto& b) { return has_more_samples(a.total, b.total); });
    std::map<std::pair<u32, std::string>, u64> left_out;
    bool has_written = false;
    for (const sampled_function& f : functions) {
        try {
            if (!p.functions[f.number].found)
                fail("{}", p.binary_of(f.number).opened->why_unnamed);
            const std::string listing = writer.listing_of(f);
            out.write((std::exchange(has_written, true) ? "" : opening_comment(p, request)) + listing);
        } catch (const error& e) {
            const binary& b = p.binary_of(f.number);
            const bool lacks_file = (b.kind == image_kind::module || b.kind == image_kind::kernel) &&
                                    b.opened->binary_path.empty();
            left_out[{p.functions[f.number].binary, lacks_file ? b.opened->why_no_lines : e.what()}] +=
                sum_of(f.total).count;
        }
    }
    out.flush();
    for (const auto& [key, samples] : left_out)
        warn(strf("{}: {} samples have no assembly: {}", p.binaries[key.first].name, samples, key.second));
    if (request.source && has_written)
        warn_about_lines(p);
    if (!has_written)
        fail("no sampled code can be disassembled; mend the above, or lower the threshold");
}

} // namespace op
