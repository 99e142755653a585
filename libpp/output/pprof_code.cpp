#include "libpp/output/pprof_code.h"

#include "libpp/output/pprof_fields.h"

namespace op {
namespace {

using protozero::pbf_writer;

/// The sampled part of a binary.
struct sampled_extent {
    u32 binary = 0;
    const site* lowest = nullptr;
    u64 highest_address = 0;
};

/// pprof takes the first mapping for the main program, so the executable with the most samples comes first.
std::vector<sampled_extent> sampled_extents(const profile& sampled)
{
    std::vector<sampled_extent> extents(sampled.binaries.size());
    for (const site& place : sampled.sites) {
        const u32 binary_number = sampled.functions[place.frames[0].function].binary;
        const u64 address = sampled.shown_address(place);
        sampled_extent& extent = extents[binary_number];
        extent.binary = binary_number;
        if (!extent.lowest || address < sampled.shown_address(*extent.lowest))
            extent.lowest = &place;
        extent.highest_address = std::max(extent.highest_address, address);
    }
    std::erase_if(extents, [](const sampled_extent& extent) { return extent.lowest == nullptr; });

    const auto rank = [&](const sampled_extent& extent) {
        const binary& one = sampled.binaries[extent.binary];
        const bool is_executable = one.kind == image_kind::file && one.name.find(".so") == std::string::npos;
        return std::pair(is_executable, sum_of(one.samples).count);
    };
    std::stable_sort(extents.begin(), extents.end(),
                     [&](const auto& left, const auto& right) { return rank(left) > rank(right); });
    return extents;
}

class pprof_code_encoder {
public:
    pprof_code_encoder(const profile& sampled, pbf_writer& message, interner<std::string>& texts)
        : sampled_(sampled), message_(message), texts_(texts)
    {
    }

    u32 encode()
    {
        for (const sampled_extent& extent : sampled_extents(sampled_))
            add_mapping(extent);
        for (size_t number = 0; number < sampled_.sites.size(); ++number)
            add_location(number);
        for (u32 number = 0; number < functions_.size(); ++number)
            add_function(number);
        return functions_.size();
    }

private:
    /// Addresses are link-time ones, so mappings may overlap.
    void add_mapping(const sampled_extent& extent)
    {
        namespace field = pprof_field::mapping;
        constexpr u64 page_size = 4096;
        const binary& described = sampled_.binaries[extent.binary];
        const u64 lowest_address = sampled_.shown_address(*extent.lowest);
        const u64 lowest_offset = extent.lowest->where.as_offset().value;
        const u64 into_page = std::min(lowest_address % page_size, lowest_offset);
        const bool has_lines = described.opened && !described.opened->lines_from.empty();

        pbf_writer mapping(message_, pprof_field::profile::mapping);
        mapping.add_uint64(field::id, pprof_id(extent.binary));
        mapping.add_uint64(field::memory_start, lowest_address - into_page);
        mapping.add_uint64(field::memory_limit, extent.highest_address + 1);
        mapping.add_uint64(field::file_offset,
                           described.kind == image_kind::file ? lowest_offset - into_page : 0);
        mapping.add_int64(field::filename, texts_.add(described.path));
        mapping.add_int64(field::build_id,
                          texts_.add(to_hex(sampled_.image_of(extent.binary).content.build_id)));
        mapping.add_bool(field::has_functions, true);
        mapping.add_bool(field::has_filenames, has_lines);
        mapping.add_bool(field::has_line_numbers, has_lines);
        mapping.add_bool(field::has_inline_frames, has_lines);
    }

    void add_location(size_t site_number)
    {
        namespace field = pprof_field::location;
        const site& place = sampled_.sites[site_number];
        pbf_writer entry(message_, pprof_field::profile::location);
        entry.add_uint64(field::id, pprof_id(site_number));
        entry.add_uint64(field::mapping_id, pprof_id(sampled_.functions[place.frames[0].function].binary));
        entry.add_uint64(field::address, sampled_.shown_address(place));
        for (const site_frame& level : place.frames) {
            const u32 file = texts_.add(printable(level.where.file));
            pbf_writer line(entry, field::line);
            line.add_uint64(pprof_field::line::function_id, pprof_id(functions_.add({level.function, file})));
            line.add_int64(pprof_field::line::line, level.where.line);
        }
    }

    void add_function(u32 number)
    {
        namespace field = pprof_field::function;
        const auto& [our_number, file] = functions_[number];
        const function& described = sampled_.functions[our_number];
        pbf_writer entry(message_, pprof_field::profile::function);
        entry.add_uint64(field::id, pprof_id(number));
        entry.add_int64(field::name, texts_.add(sampled_.frame_name(our_number)));
        // pprof demangles, and so shortens, a name that equals its system name.
        entry.add_int64(field::system_name, texts_.add(described.found ? described.system_name : ""));
        entry.add_int64(field::filename, file);
        entry.add_int64(field::start_line, described.declared.line);
    }

    const profile& sampled_;
    pbf_writer& message_;
    interner<std::string>& texts_;
    /// A function of pprof's has one file, so it is one of ours together with the text of a file's name.
    interner<std::pair<u32, u32>> functions_;
};

} // namespace

u32 add_pprof_code(const profile& sampled, protozero::pbf_writer& message, interner<std::string>& texts)
{
    return pprof_code_encoder(sampled, message, texts).encode();
}

} // namespace op
