// The file's layout is that of glibc's <sys/gmon_out.h>.
#include "libpp/output/gmon.h"

#include "libpp/output/row_order.h"
#include "libpp/profile/events.h"
#include "libutil++/base/bytes.h"
#include "libutil++/base/error.h"

#include <cmath>

namespace op {
namespace {

using amounts_by_address = std::map<u64, u64>;
/// By the address of the call, and the start of the function that it calls.
using amounts_by_call = std::map<std::pair<u64, u64>, u64>;

constexpr u64 largest_bin = UINT16_MAX;
constexpr u64 bytes_per_bin = 2;

/// gprof reads the file in the binary's word size and byte order.
class gmon_file {
public:
    explicit gmon_file(const elf_file& elf)
        : address_size_(elf.is_64_bit() ? sizeof(u64) : sizeof(u32)), big_endian_(elf.big_endian())
    {
        constexpr u32 version = 1;
        constexpr size_t spare_bytes = 12;
        bytes_ = "gmon";
        put(version, sizeof(u32));
        bytes_.append(spare_bytes, '\0');
    }

    /// gprof divides each bin by `rate`. `unit_letter` abbreviates the unit in its headings.
    void add_histogram(u64 low_address, const std::vector<u64>& bins, u64 rate, char unit_letter)
    {
        constexpr u8 histogram_tag = 0;
        constexpr size_t unit_name_size = 15;
        std::string unit_name = "samples";
        unit_name.resize(unit_name_size, '\0');
        put(histogram_tag, sizeof(u8));
        put(low_address, address_size_);
        put(low_address + bins.size() * bytes_per_bin, address_size_);
        put(bins.size(), sizeof(u32));
        put(rate, sizeof(u32));
        bytes_ += unit_name + unit_letter;
        for (const u64 bin : bins)
            put(bin, sizeof(u16));
    }

    void add_arc(u64 from_address, u64 to_address, u64 calls)
    {
        constexpr u8 arc_tag = 1;
        put(arc_tag, sizeof(u8));
        put(from_address, address_size_);
        put(to_address, address_size_);
        put(std::clamp<u64>(calls, 1, UINT32_MAX), sizeof(u32));
    }

    const std::string& bytes() const { return bytes_; }

private:
    void put(u64 number, size_t size)
    {
        std::string field = byte_writer().put(number).data.substr(0, size);
        if (big_endian_)
            std::reverse(field.begin(), field.end());
        bytes_ += field;
    }

    size_t address_size_;
    bool big_endian_;
    std::string bytes_;
};

/// Turns values into samples of average value, so that gprof's figures keep their unit.
class value_scale {
public:
    explicit value_scale(const tally& total)
        : samples_per_value_(static_cast<double>(total.count) /
                             static_cast<double>(std::max<u64>(total.value, 1)))
    {
    }

    /// In units of which `per_sample` make a sample.
    u64 operator()(u64 value, u64 per_sample = 1) const
    {
        const double samples = static_cast<double>(value) * samples_per_value_;
        return static_cast<u64>(std::round(samples * static_cast<double>(per_sample)));
    }

private:
    double samples_per_value_;
};

/// A higher rate lets bins hold fractions of a sample. This is the highest at which the fullest bin fits.
u64 finest_rate(const amounts_by_address& values, const value_scale& scale)
{
    constexpr u64 lowest_rate = 10;
    constexpr u64 highest_rate = 1000;
    u64 fullest = 1;
    for (const auto& [address, value] : values)
        fullest = std::max(fullest, scale(value));
    return std::clamp(largest_bin / fullest, lowest_rate, highest_rate);
}

/// A bin has 16 bits. What does not fit goes into further histograms of the same range, which gprof adds up.
void add_histograms(gmon_file& gmon, amounts_by_address remaining, u64 rate, char unit_letter)
{
    constexpr u64 widest_range_in_mb = 256;
    const u64 first_bin = remaining.begin()->first / bytes_per_bin;
    const u64 bin_count = remaining.rbegin()->first / bytes_per_bin - first_bin + 1;
    if (bin_count > (widest_range_in_mb << 20) / bytes_per_bin)
        fail("the sampled code spans more than the limit of {} MB; use opreport", widest_range_in_mb);
    while (!remaining.empty()) {
        std::vector<u64> bins(static_cast<size_t>(bin_count));
        for (auto& [address, amount] : remaining) {
            u64& bin = bins[static_cast<size_t>(address / bytes_per_bin - first_bin)];
            const u64 taken = std::min(amount, largest_bin - bin);
            bin += taken;
            amount -= taken;
        }
        std::erase_if(remaining, [](const auto& entry) { return entry.second == 0; });
        gmon.add_histogram(first_bin * bytes_per_bin, bins, rate, unit_letter);
    }
}

const function& function_at_site(const profile& sampled, u32 site_number)
{
    return sampled.functions[sampled.sites[site_number].frames[0].function];
}

bool is_in_histogram(const profile& sampled, const symbol_row& row, const gmon_subject& subject)
{
    return row.group == subject.group && sampled.functions[row.function].binary == subject.binary &&
           passes_threshold(row.counts, sampled.totals, subject.threshold);
}

amounts_by_address address_values(const profile& sampled, const gmon_subject& subject)
{
    amounts_by_address values;
    for (const symbol_row& row : sampled.rows) {
        if (!is_in_histogram(sampled, row, subject))
            continue;
        for (const address_row& address : row.addresses)
            values[sampled.sites[address.site].address.value] += sum_of(address.counts).value;
    }
    return values;
}

/// Only calls with both ends in the binary, since gprof knows no other.
amounts_by_call call_values(const profile& sampled, const gmon_subject& subject)
{
    amounts_by_call values;
    const auto add_call = [&](u32 caller_site, u32 callee_site, u64 value) {
        const function& caller = function_at_site(sampled, caller_site);
        const function& callee = function_at_site(sampled, callee_site);
        if (caller.binary == subject.binary && callee.binary == subject.binary)
            values[{sampled.sites[caller_site].address.value, callee.start.value}] += value;
    };
    for (const arc_row& call : sampled.arc_rows)
        if (call.group == subject.group)
            add_call(call.caller, call.callee, call.amount.value);
    const prefix_tree& stacks = sampled.stacks;
    for (const stack_row& row : sampled.stack_rows) {
        if (sampled.context_groups[row.context] != subject.group)
            continue;
        for (u32 node = row.node; stacks[node].parent != 0; node = stacks[node].parent)
            add_call(stacks[stacks[node].parent].label, stacks[node].label, row.amount.value);
    }
    return values;
}

gmon_file empty_gmon_for(const binary& described)
{
    const opened_image& opened = *described.opened;
    const unique_fd file = open_regular(opened.binary_path);
    const auto elf = file ? elf_file::read(file.get()) : std::nullopt;
    if (!elf)
        fail("gprof needs the ELF file of {}: {}", described.name, opened.why_no_lines);
    return gmon_file(*elf);
}

} // namespace

bool has_gmon_samples(const profile& sampled, const gmon_subject& subject)
{
    return std::ranges::any_of(sampled.rows,
                               [&](const symbol_row& row) { return is_in_histogram(sampled, row, subject); });
}

void write_gmon(const profile& sampled, const gmon_subject& subject, output& out)
{
    gmon_file gmon = empty_gmon_for(sampled.binaries[subject.binary]);
    amounts_by_address amounts = address_values(sampled, subject);
    if (amounts.empty())
        fail("{} has no samples above the threshold; lower it", sampled.binaries[subject.binary].name);

    const event& counted = sampled.event_of(sampled.classes[0]);
    const value_scale scale(sum_of(sampled.totals));
    const u64 rate = weighs_unequally(counted) ? finest_rate(amounts, scale) : 1;
    for (auto& [address, amount] : amounts)
        amount = scale(amount, rate);
    const bool samples_every_event = counted.count == 1;
    add_histograms(gmon, std::move(amounts), rate, samples_every_event ? 'c' : '1');

    for (const auto& [call, value] : call_values(sampled, subject))
        gmon.add_arc(call.first, call.second, scale(value));
    out.write(gmon.bytes());
}

} // namespace op
