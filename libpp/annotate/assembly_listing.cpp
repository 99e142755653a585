#include "libpp/annotate/function_assembly.h"
#include "libpp/annotate/listing_text.h"
#include "libpp/output/row_order.h"
#include "libpp/profile/amounts.h"
#include "libpp/profile/warnings.h"
#include "libpp/sources/source_doubts.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// Those that reach the threshold, hottest first.
std::vector<sampled_function> functions_to_list(const profile& sampled, double threshold)
{
    std::vector<sampled_function> functions(sampled.functions.size());
    for (const symbol_row& row : sampled.rows) {
        sampled_function& samples = functions[row.function];
        samples.number = row.function;
        add_to(samples.total, row.counts);
        for (const address_row& address : row.addresses)
            add_to(samples.by_address[sampled.sites[address.site].address], address.counts);
    }
    std::erase_if(functions, [&](const sampled_function& samples) {
        return samples.total.empty() || !passes_threshold(samples.total, sampled.totals, threshold);
    });
    std::stable_sort(functions.begin(), functions.end(), [&](auto& left, auto& right) {
        return has_more_samples(sampled, left.total, right.total);
    });
    return functions;
}

/// Writes functions one by one, and keeps account of those that cannot be disassembled.
class assembly_listing {
public:
    assembly_listing(const profile& sampled, const listing_options& options)
        : profile_(sampled), options_(options), style_(parse_objdump_parameters(options.objdump_parameters)),
          sources_(sampled, options.search)
    {
    }

    bool is_empty() const { return is_empty_; }

    void write(const sampled_function& samples, output& out)
    {
        const std::optional<std::string> text = text_of(samples);
        if (!text)
            return;
        if (is_empty_)
            out.write(opening_comment(profile_, options_));
        is_empty_ = false;
        out.write(*text);
    }

    void warn_about_gaps() const
    {
        for (const auto& [binary_and_reason, samples] : left_out_) {
            const auto& [binary_number, reason] = binary_and_reason;
            warn(strf("{}: {} have no assembly: {}", profile_.binaries[binary_number].name,
                      describe_amount(profile_, samples).text, reason));
        }
        if (options_.source && !is_empty_)
            warn_about_lines(profile_);
        warn_about_doubts(sources_, /*has_base_dirs=*/true);
        warn_about_missing_sources(sources_);
    }

private:
    std::optional<std::string> text_of(const sampled_function& samples)
    {
        if (profile_.binary_of(samples.number).stands_for_no_stack) // warn_about() tells of these
            return std::nullopt;
        if (!profile_.functions[samples.number].found) {
            leave_out(samples, profile_.binary_of(samples.number).opened->why_unnamed);
            return std::nullopt;
        }
        try {
            return annotated_function(profile_, samples, style_, options_.source ? &sources_ : nullptr);
        } catch (const error& failure) {
            leave_out(samples, failure.what());
            return std::nullopt;
        }
    }

    void leave_out(const sampled_function& samples, const std::string& general_reason)
    {
        const function& failed = profile_.functions[samples.number];
        const std::string reason =
            why_no_code(failed, profile_.binaries[failed.binary]).value_or(general_reason);
        add_to(left_out_[{failed.binary, reason}], samples.total);
    }

    const profile& profile_;
    const listing_options& options_;
    const assembly_style style_;
    source_finder sources_;
    std::map<std::pair<u32, std::string>, tallies> left_out_; ///< by binary and reason
    bool is_empty_ = true;
};

} // namespace

void write_annotated_assembly(const profile& sampled, const listing_options& options, output& out)
{
    assembly_listing listing(sampled, options);
    const std::vector<sampled_function> functions = functions_to_list(sampled, options.threshold);
    const auto write_functions = [&] {
        for (const sampled_function& samples : functions)
            listing.write(samples, out);
    };
    out.write_then_warn(write_functions, [&] { listing.warn_about_gaps(); });
    if (functions.empty())
        fail("no function reaches the threshold; lower it");
    if (listing.is_empty())
        fail("no sampled code can be disassembled, for the reasons above");
}

} // namespace op
