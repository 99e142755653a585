#include "libpp/annotate/files_to_list.h"
#include "libpp/annotate/listing_text.h"
#include "libpp/profile/warnings.h"
#include "libpp/sources/source_doubts.h"
#include "libutil++/base/error.h"
#include "libutil++/os/folder.h"

namespace op {
namespace {

/// The comment that ends the line on which these functions start. Several start on one line if they are
/// instances of a template.
std::string function_totals_comment(const profile& sampled, const tallies_by_function& functions)
{
    std::string text = " /* ";
    tallies total;
    for (const auto& [number, counts] : functions) {
        text += in_comment(sampled.functions[number].name) + " ";
        if (functions.size() > 1)
            text += format_counts(sampled, counts) + ", ";
        add_to(total, counts);
    }
    return strf("{}total: {} */", text, format_counts(sampled, total));
}

std::string annotated_lines(const profile& sampled, const file_to_list& listed)
{
    const source_samples& samples = listed.samples;
    const strings& lines = listed.file->lines;
    const auto last_line = static_cast<u32>(lines.size());
    const std::string blank_margin = margin(sampled);

    std::string text;
    for (u32 line = 1; line <= last_line; ++line) {
        const auto counts = samples.by_line.find(line);
        text += counts == samples.by_line.end() ? blank_margin : margin(sampled, counts->second);
        text += lines[line - 1];
        const auto functions = samples.functions_starting_at.find(line);
        if (functions != samples.functions_starting_at.end())
            text += function_totals_comment(sampled, functions->second);
        text += '\n';
    }

    // Samples without a line in this text come last, so that each line of the source keeps its number.
    for (const auto& [line, counts] : samples.by_line)
        if (line > last_line)
            text += strf("{}/* line {}, past the end of this file */\n", margin(sampled, counts), line);
    for (const auto& [number, counts] : samples.on_line_zero)
        text += strf("{}/* {}, {} */\n", margin(sampled, counts), in_comment(sampled.functions[number].name),
                     line_zero_text);
    return text;
}

std::string file_total_comment(const profile& sampled, const file_to_list& listed)
{
    return strf("/* \n * Total samples for file : \"{}\"\n * \n * {}\n */\n\n\n",
                in_comment(listed.recorded_path), format_counts(sampled, listed.samples.total));
}

void write_one_listing(const profile& sampled, const listing_options& options,
                       const std::vector<file_to_list>& files, output& out)
{
    out.write(opening_comment(sampled, options));
    for (const file_to_list& listed : files)
        out.write(file_total_comment(sampled, listed) + annotated_lines(sampled, listed));
}

/// Here the comments go at the end, so that an editor shows the source's own line numbers.
void write_listing_for_each(const profile& sampled, const listing_options& options,
                            const std::vector<file_to_list>& files)
{
    const folder top = folder::create(options.output_dir);
    for (const file_to_list& listed : files) {
        const std::string& source_path = listed.file->path;
        const std::string listing_path = top.path() + source_path;
        if (absolute_path(listing_path) == source_path)
            fail("{} would be overwritten by its own listing; choose another --output-dir", source_path);
        const std::string text = annotated_lines(sampled, listed) + file_total_comment(sampled, listed) +
                                 opening_comment(sampled, options);
        // The listing of a private source must be private too.
        const unique_fd listing =
            top.create_below(source_path, is_readable_by_all(source_path) ? 0644 : 0600);
        write_all(listing.get(), text, listing_path);
    }
}

bool can_disassemble_any(const profile& sampled)
{
    return std::any_of(sampled.functions.begin(), sampled.functions.end(), [](const function& candidate) {
        return candidate.found && !candidate.source->code_of(*candidate.found).empty();
    });
}

[[noreturn]] void fail_for_empty_listing(const profile& sampled, const files_to_list& files,
                                         const source_finder& finder)
{
    if (!files.samples_not_found.empty())
        fail("{}", describe_missing_sources(finder, files.samples_not_found));
    if (!files.profile_has_lines)
        fail("no sampled code has source lines, for the reasons above{}",
             can_disassemble_any(sampled) ? "; --assembly needs none" : "");
    fail("no source file is left by the filters and the threshold; loosen them");
}

} // namespace

void write_annotated_source(const profile& sampled, const listing_options& options, output& out)
{
    source_finder finder(sampled, options.search);
    const files_to_list files = find_files_to_list(sampled, options, finder);
    const auto warn_about_gaps = [&] {
        warn_about_lines(sampled);
        warn_about_doubts(finder, /*has_base_dirs=*/true);
    };
    if (files.found.empty()) {
        warn_about_gaps();
        fail_for_empty_listing(sampled, files, finder);
    }

    const auto write_files = [&] {
        if (options.output_dir.empty())
            write_one_listing(sampled, options, files.found, out);
        else
            write_listing_for_each(sampled, options, files.found);
    };
    out.write_then_warn(write_files, [&] {
        warn_about_gaps();
        if (!files.samples_not_found.empty())
            warn(describe_missing_sources(finder, files.samples_not_found));
    });
}

} // namespace op
