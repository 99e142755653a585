#include "daemon/track/kernel_bpf.h"

namespace op {
namespace {

constexpr const char* bpf_image_name = "[bpf]";
constexpr const char* trampolines_image_name = "[trampolines]";

image_pointer image_of_generated_function(const char* image_name, const std::string& name, u64 size)
{
    const auto name_at = [size, name](file_offset) { return symbol{link_address(0), size, name}; };
    return std::make_shared<live_image>(image{image_kind::bpf, image_name, name}, name_at);
}

} // namespace

image_pointer image_of_ksymbol(std::string_view name, u64 size)
{
    const char* image_name = name.starts_with("bpf_") ? bpf_image_name : trampolines_image_name;
    return image_of_generated_function(image_name, std::string(name), size);
}

bool early_bpf_programs::spans(u64 address) const
{
    return symbols_ && address >= symbols_->lowest() && address <= symbols_->highest();
}

code_place early_bpf_programs::locate(runtime_address address, range_map<kernel_region>& regions)
{
    constexpr u64 likely_largest_offset = 16 << 10;
    if (!symbols_)
        return {};
    const u64 end = address.value + 1;
    const std::optional<symbol> function =
        symbols_->find(address.value, address.value - likely_largest_offset, end);
    if (!function)
        return {};
    const u64 start = function->start.value;
    image_pointer& program = images_[start];
    if (!program)
        program = image_of_generated_function(bpf_image_name, function->name, likely_largest_offset + 1);

    // If another program has come or gone between its start and the address, this one ends before there.
    bool ends_before_address = false;
    regions.overlapping(start, address.value, [&](const auto& other) {
        if (other.value.image != program)
            ends_before_address = true;
    });
    if (ends_before_address)
        return {};
    const kernel_region region{program, start};
    regions.assign(start, end, region);
    return region.place_of(address);
}

} // namespace op
