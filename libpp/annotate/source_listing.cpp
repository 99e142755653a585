#include "libpp/annotate/files_to_list.h"
#include "libpp/annotate/listing_text.h"
#include "libpp/profile/warnings.h"
#include "libpp/sources/source_doubts.h"
#include "libutil++/base/error.h"
#include "libutil++/os/folder.h"

namespace op {
namespace {

bool is_inclusive(const file_to_list& listed)
{
    return !listed.inclusive_total.empty();
}

const tallies& counts_under(const std::map<u32, tallies>& counts, u32 key)
{
    static const tallies none;
    const auto found = counts.find(key);
    return found == counts.end() ? none : found->second;
}

/// With --inclusive, that of the line's own samples, and then that of all which pass through it.
std::string margin_in(const profile& sampled, const file_to_list& listed, const tallies& own,
                      const tallies& inclusive)
{
    std::string text = margin(sampled, own);
    if (!is_inclusive(listed))
        return text;
    text.back() = ' ';
    return text + margin(sampled, inclusive);
}

std::string margin_of_line(const profile& sampled, const file_to_list& listed, u32 line)
{
    return margin_in(sampled, listed, counts_under(listed.samples.by_line, line),
                     counts_under(listed.inclusive_by_line, line));
}

/// The comment that ends the line on which these functions start. Several start on one line if they are
/// instances of a template.
std::string function_totals_comment(const profile& sampled, const file_to_list& listed,
                                    const tallies_by_function& functions)
{
    std::string text = " /* ";
    tallies total;
    for (const auto& [number, counts] : functions) {
        text += in_comment(sampled.functions[number].name) + " ";
        if (is_inclusive(listed))
            text += strf("inclusive: {}, ",
                         format_counts(sampled, counts_under(listed.inclusive_by_function, number)));
        else if (functions.size() > 1)
            text += format_counts(sampled, counts) + ", ";
        add_to(total, counts);
    }
    return strf("{}{}: {} */", text, is_inclusive(listed) ? "self" : "total", format_counts(sampled, total));
}

/// Samples without a line in the file's text. They come last, so that each line of the source keeps its
/// number.
std::string lines_beyond_text(const profile& sampled, const file_to_list& listed)
{
    std::string text;
    for (const auto& [line, counts] :
         is_inclusive(listed) ? listed.inclusive_by_line : listed.samples.by_line)
        if (line > listed.file->lines.size())
            text += strf("{}/* line {}, past the end of this file */\n",
                         margin_of_line(sampled, listed, line), line);
    for (const auto& [number, counts] : listed.samples.on_line_zero)
        text += strf("{}/* {}, {} */\n", margin_in(sampled, listed, counts, {}),
                     in_comment(sampled.functions[number].name), line_zero_text);
    if (listed.inclusive_by_line.contains(0))
        text += strf("{}/* all of {} */\n", margin_of_line(sampled, listed, 0), line_zero_text);
    return text;
}

std::string annotated_lines(const profile& sampled, const file_to_list& listed)
{
    const source_samples& samples = listed.samples;
    const strings& lines = listed.file->lines;
    const std::string blank_margin = margin_in(sampled, listed, {}, {});

    std::string text;
    for (u32 line = 1; line <= lines.size(); ++line) {
        const bool has_samples = samples.by_line.contains(line) || listed.inclusive_by_line.contains(line);
        text += has_samples ? margin_of_line(sampled, listed, line) : blank_margin;
        text += lines[line - 1];
        const auto functions = samples.functions_starting_at.find(line);
        if (functions != samples.functions_starting_at.end())
            text += function_totals_comment(sampled, listed, functions->second);
        text += '\n';
    }
    return text + lines_beyond_text(sampled, listed);
}

std::string file_total_comment(const profile& sampled, const file_to_list& listed)
{
    tallies own = listed.samples.total;
    own.resize(sampled.classes.size());
    std::string totals = format_counts(sampled, own);
    if (is_inclusive(listed))
        totals += strf(" self, {} inclusive", format_counts(sampled, listed.inclusive_total));
    return strf("/* \n * Total samples for file : \"{}\"\n * \n * {}\n */\n\n\n",
                in_comment(listed.recorded_path), totals);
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
    if (files.lacks_a_file)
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
        if (files.lacks_a_file)
            warn(describe_missing_sources(finder, files.samples_not_found));
    });
}

} // namespace op
