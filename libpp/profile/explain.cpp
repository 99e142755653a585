#include "libpp/profile/explain.h"

#include "libpp/profile/gaps.h"
#include "libpp/resolve/why_missing.h"

namespace op {
namespace {

void write_explanation_line(output& out, const char* label, const std::string& text)
{
    out.print("  {:<10}{}\n", label, printable(text));
}

void explain_origins(const profile& sampled, const binary& explained, output& out)
{
    const opened_image& opened = *explained.opened;
    const std::string& build_id = sampled.data.samples.images[explained.image].image.content.build_id;
    if (!build_id.empty())
        write_explanation_line(out, "build-id:", to_hex(build_id));
    write_explanation_line(out, "symbols:", opened.symbols_from.empty() ? "none" : opened.symbols_from);
    write_explanation_line(out, "lines:", opened.lines_from.empty() ? "none" : opened.lines_from);
}

void explain_samples_without_name_or_line(const profile& sampled, const binary& explained, output& out)
{
    const auto write_if_any = [&](const char* label, const tallies& samples, const std::string& why) {
        if (!samples.empty())
            write_explanation_line(out, label, strf("{}: {}", describe_amount(sampled, samples).text, why));
    };
    write_if_any("unnamed:", explained.unnamed, explained.opened->why_unnamed);
    write_if_any("no lines:", explained.undescribed, explained.opened->why_no_lines);
    write_if_any("no lines:", explained.in_stubs, why_no_lines_in_plt);
    write_if_any(
        "line 0:", explained.on_line_zero,
        "the compiler merged or moved their code, so they count only for their function and its file");
}

void explain_missing_files(const opened_image& opened, const std::vector<missing_debug_file>& dwarf_parts,
                           output& out)
{
    if (!opened.missing_debug_file.empty())
        write_explanation_line(out, "missing:", opened.missing_debug_file);
    for (const missing_debug_file& part : dwarf_parts)
        write_explanation_line(out, "missing:", describe(part));
}

void explain_search(const binary& explained, output& out)
{
    const bool found_everything = explained.unnamed.empty() && !explained.opened->lines_from.empty();
    if (found_everything)
        return;
    for (const std::string& place : explained.opened->searched)
        write_explanation_line(out, "searched:", place);
}

} // namespace

void write_explanation(const profile& sampled, output& out)
{
    auto missing_dwarf_parts = missing_debug_files_of(sampled);
    const std::vector<folded_code> folded = folded_code_of(sampled);
    for (const binary* explained : binaries_by(sampled, &binary::samples)) {
        if (explained->stands_for_no_stack)
            continue;
        out.print("{}: {}\n", explained->path, describe_amount(sampled, explained->samples).text);
        explain_origins(sampled, *explained, out);
        explain_samples_without_name_or_line(sampled, *explained, out);
        explain_missing_files(*explained->opened, missing_dwarf_parts[explained], out);
        for (const folded_code& code : folded)
            if (&sampled.binaries[code.shared->binary] == explained)
                write_explanation_line(out, "folded:",
                                       strf("{} are in any of {}",
                                            describe_amount(sampled, code.samples).text,
                                            join(code.shared->twins, "|")));
        explain_search(*explained, out);
    }
    for (const truncated_stacks& stacks : truncations_of(sampled))
        out.print("[truncated]: {}: {}\n", stacks.amount.text, stacks.why);
    for (const stackless_waits& waits : stackless_waits_of(sampled))
        out.print("{}: {}: {}\n", no_stack_image_name, time_text(waits.time), printable(waits.why));
    const u64 filtered = sampled.data.samples.trouble[counter::filtered_samples];
    if (filtered != 0)
        out.print("Not recorded: {} samples outside the --image filter\n", filtered);
}

} // namespace op
