#include "libop/fleet/function_rows.h"

#include "libop/fleet/row_binary.h"
#include "libop/model/symbol_detail.h"
#include "libop/session/records.h"
#include "libutil++/base/hash.h"

namespace op {
namespace {

/// SQL can join only on equal keys, so a function lists the pages that it touches. The view place_names has
/// the same page size.
std::vector<u64> pages_of(const symbol& function)
{
    constexpr unsigned page_bits = 10;
    constexpr u64 most_bytes = 1 << 20;
    // A script's places all have their function's start as their address.
    const u64 size =
        function.size == script_line::symbol_size ? 1 : std::clamp<u64>(function.size, 1, most_bytes);
    std::vector<u64> pages;
    const u64 last = (function.start.value + size - 1) >> page_bits;
    for (u64 page = function.start.value >> page_bits; page <= last; ++page)
        pages.push_back(page);
    return pages;
}

} // namespace

u64 build_key_of(const fingerprint& content)
{
    return content.has_strong_id() ? hash_bytes(content.build_id) : content.code;
}

void put_file_function(byte_writer& rows, u64 build, const symbol& function, std::string_view shown_name)
{
    row_binary::put_columns(rows, build, function.start.value, u8{0}, function.size, printable(shown_name),
                            pages_of(function), std::string_view());
}

void put_saved_function(byte_writer& rows, u64 image, const saved_symbol& saved)
{
    const symbol& function = saved.function;
    row_binary::put_columns(rows, image, function.start.value, static_cast<u8>(detail_of(saved)),
                            function.size, printable(function.name), pages_of(function),
                            encode(std::vector{&saved}));
}

} // namespace op
