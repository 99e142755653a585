#include "libpp/output/writers.h"
#include "libpp/profile/events.h"
#include "libutil++/base/bytes.h"

#include <cmath>

namespace op {
namespace {

/// gprof reads the file in the binary's word size and byte order.
struct gmon_writer {
    size_t word_size;
    bool big_endian;
    std::string bytes;

    gmon_writer& number(u64 value, size_t size)
    {
        std::string field = byte_writer().put(value).data.substr(0, size);
        bytes.append(big_endian ? std::string(field.rbegin(), field.rend()) : field);
        return *this;
    }
    gmon_writer& address(u64 value) { return number(value, word_size); }
};

constexpr u64 largest_bin = 0xffff;

/// Turns weights into samples of average weight, so that gprof's figures keep their unit.
class weight_scale {
public:
    explicit weight_scale(const tally& total)
        : samples_per_weight_(static_cast<double>(total.count) /
                              static_cast<double>(std::max<u64>(total.weight, 1)))
    {
    }

    /// In units of which `per_sample` make a sample.
    u64 operator()(u64 weight, u64 per_sample = 1) const
    {
        return static_cast<u64>(
            std::round(static_cast<double>(weight) * samples_per_weight_ * static_cast<double>(per_sample)));
    }

private:
    double samples_per_weight_;
};

/// gprof divides each bin by the histogram's rate, so a higher rate lets bins hold fractions of a sample.
u64 finest_rate(const std::map<u64, u64>& weights, const weight_scale& scale)
{
    constexpr u64 highest_rate = 1000, lowest_rate = 10;
    u64 heaviest = 1;
    for (const auto& [address, weight] : weights)
        heaviest = std::max(heaviest, scale(weight));
    return std::clamp(largest_bin / heaviest, lowest_rate, highest_rate);
}

void add_histograms(gmon_writer& gmon, std::map<u64, u64> counts, u64 rate, const event& e)
{
    constexpr u64 bin_size = 2, widest_histogram = 256 << 20;
    const u64 low = counts.begin()->first / bin_size * bin_size,
              high = counts.rbegin()->first / bin_size * bin_size + bin_size;
    if (high - low > widest_histogram)
        fail("the sampled code spans more than the limit of {} MB; use opreport", widest_histogram >> 20);
    // gprof adds up histograms of one range, which is how a bin holds more than 16 bits.
    while (!counts.empty()) {
        gmon.number(0, 1).address(low).address(high).number((high - low) / bin_size, 4).number(rate, 4);
        gmon.bytes.append(std::string("samples").append(8, '\0')).append(1, e.count == 1 ? 'c' : '1');
        std::vector<u64> bins(static_cast<size_t>((high - low) / bin_size));
        for (auto& [address, count] : counts) {
            u64& bin = bins[static_cast<size_t>((address - low) / bin_size)];
            const u64 taken = std::min(count, largest_bin - bin);
            bin += taken;
            count -= taken;
        }
        std::erase_if(counts, [](auto& entry) { return entry.second == 0; });
        for (const u64 bin : bins)
            gmon.number(bin, 2);
    }
}

} // namespace

void write_gmon(const profile& p, u32 binary_number, double threshold, output& out)
{
    const binary& b = p.binaries[binary_number];
    const unique_fd file = open_regular(b.opened->binary_path);
    const auto elf = file ? elf_file::read(file.get()) : std::nullopt;
    if (!elf)
        fail("gprof needs the ELF file of {}: {}", b.name,
             b.opened->why_no_lines.empty() ? b.opened->why_unnamed : b.opened->why_no_lines);
    const auto is_ours = [&](u32 site) {
        return p.functions[p.sites[site].frames[0].function].binary == binary_number;
    };
    std::map<u64, u64> counts;
    for (const symbol_row& row : p.rows)
        for (const address_row& address : row.addresses)
            if (is_ours(address.site) && passes_threshold(row.counts, p.totals, threshold))
                counts[p.sites[address.site].address.value] += sum_of(address.counts).weight;
    if (counts.empty())
        fail("{} has no samples above the threshold; lower it", b.name);
    const event& e = p.event_of(p.classes[0]);
    const weight_scale scale(sum_of(p.totals));
    const u64 rate = weighs_unequally(e) ? finest_rate(counts, scale) : 1;
    for (auto& [address, amount] : counts)
        amount = scale(amount, rate);

    std::map<std::pair<u64, u64>, u64> arcs;
    const auto add_arc = [&](u32 caller, u32 callee, u64 count) {
        if (is_ours(caller) && is_ours(callee))
            arcs[{p.sites[caller].address.value,
                  p.functions[p.sites[callee].frames[0].function].start.value}] += count;
    };
    for (const arc_row& a : p.arc_rows)
        add_arc(a.caller, a.callee, a.count);
    for (const stack_row& row : p.stack_rows)
        for (u32 node = row.node; p.stacks[node].parent != 0; node = p.stacks[node].parent)
            add_arc(p.stacks[p.stacks[node].parent].label, p.stacks[node].label, row.amount.weight);

    gmon_writer gmon{elf->is_64_bit() ? 8U : 4U, elf->big_endian(), "gmon"};
    gmon.number(1, 4).bytes.append(12, '\0');
    add_histograms(gmon, std::move(counts), rate, e);
    for (const auto& [ends, weight] : arcs)
        gmon.number(1, 1)
            .address(ends.first)
            .address(ends.second)
            .number(std::clamp<u64>(scale(weight), 1, UINT32_MAX), 4);
    out.write(gmon.bytes);
}

} // namespace op
