#include "libutil++/symbols/go_search.h"

#include "libutil++/elf/dynamic_section.h"
#include "libutil++/elf/elf_bytes.h"
#include "libutil++/elf/segment_search.h"
#include "libutil++/symbols/go_header.h"

namespace op {
namespace {

/// Starts the record of how a program was built, since Go 1.13.
constexpr std::string_view go_build_info_magic = "\xff Go buildinf:";

// Data can look like a table by chance, or on purpose.
constexpr size_t most_go_signatures_tried = 1 << 19;
constexpr size_t most_go_modules_tried = 16;

/// The numbers of some words of the runtime's struct moduledata, whose first word points at the table.
namespace go_module {
constexpr size_t names = 1, lowest_pc = 20, highest_pc = 21, text = 22;
constexpr size_t function_data_in_go1_18 = 38, function_data_in_go1_20 = 40;
constexpr size_t word_count = 41;
} // namespace go_module

class go_table_search {
public:
    explicit go_table_search(const elf_file& elf)
        : elf_(elf), segments_(elf.segments()), search_(elf),
          byte_order_(elf.big_endian() ? std::endian::big : std::endian::little),
          word_size_(elf.is_64_bit() ? sizeof(u64) : sizeof(u32))
    {
    }

    std::optional<go_layout> run()
    {
        for (const char* name : {".gopclntab", ".data.rel.ro.gopclntab"})
            if (const elf_section* section = elf_.section(name))
                return layout_at(link_address(section->header.sh_addr));
        // An external linker merges the table into a larger section.
        return is_from_go() ? search_for_header() : std::nullopt;
    }

private:
    using among = segment_search::among;

    /// Go's linker used to load the sections' names with the constants, and llvm-strip garbles them there.
    bool has_sound_section_names() const
    {
        const size_t index = elf_.header().e_shstrndx;
        if (index >= elf_.sections().size())
            return elf_.has_section_headers();
        return !to_link_address(segments_, file_offset(elf_.sections()[index].header.sh_offset));
    }

    bool is_from_go()
    {
        if (has_sound_section_names())
            return elf_.section(".go.buildinfo") || elf_.section(".note.go.buildid");
        return search_.find(go_build_info_magic, among::writable_segments, [](link_address) { return true; });
    }

    std::optional<go_layout> search_for_header()
    {
        // All magic numbers have three bytes 0xff, and two zeros follow them.
        using namespace std::literals;
        const std::string_view pattern = elf_.big_endian() ? "\xff\xff\xff"sv : "\xff\xff\xff\0\0"sv;
        const u64 bytes_before_pattern = elf_.big_endian() ? 0 : 1;
        std::optional<go_layout> found;
        size_t tried = 0;
        search_.find(pattern, among::all_segments, [&](link_address match) {
            const link_address start(match.value - bytes_before_pattern);
            if (start.value % word_size_ != 0)
                return false;
            if (starts_like_go_table(read_(start, go_signature_size), byte_order_))
                found = layout_at(start);
            return found || ++tried == most_go_signatures_tried;
        });
        return found;
    }

    std::optional<go_layout> layout_at(link_address header)
    {
        std::optional<go_layout> layout = read_go_header(read_, header, byte_order_);
        if (!layout || layout->word_size != word_size_)
            return std::nullopt;
        if (layout->version >= go_version::go1_18 && !find_module(header, *layout))
            return std::nullopt;
        const std::optional<link_address> first = go_table(*layout, read_).start_of(0);
        const auto holds_first = [&](const load_segment& segment) {
            return first && segment.executable && *first - segment.address < segment.size;
        };
        return std::ranges::any_of(segments_, holds_first) ? layout : std::nullopt;
    }

    /// Seeks the pointer to the header. Some linkers leave its value to the loader, and store 0.
    bool find_module(link_address header, go_layout& layout)
    {
        if (++modules_tried_ > most_go_modules_tried)
            return false;
        std::string pointer = byte_writer().put(header.value).data.substr(0, word_size_);
        if (elf_.big_endian())
            std::ranges::reverse(pointer);
        bool is_found = false;
        const auto try_module = [&](link_address module, bool is_relocated) {
            is_found = take_from_module(words_of_module(module, is_relocated), layout);
            return is_found || ++modules_tried_ > most_go_modules_tried;
        };
        if (search_.find(pointer, among::writable_segments, [&](auto at) { return try_module(at, false); }))
            return is_found;

        std::optional<link_address> module;
        const dynamic_section dynamic(elf_);
        dynamic.for_each(dynamic.relocations_with_addends(), [&](const dynamic_relocation& entry) {
            if (entry.symbol_index == 0 && entry.addend == header.value && !module)
                module = entry.place;
        });
        if (module)
            try_module(*module, true);
        return is_found;
    }

    /// Those that cannot be read are 0.
    std::vector<u64> words_of_module(link_address module, bool is_relocated) const
    {
        const size_t size = go_module::word_count * word_size_;
        std::string bytes = read_(module, size);
        bytes.resize(size);
        std::vector<u64> words;
        for (byte_reader in = elf_byte_reader(elf_, bytes); !in.done();)
            words.push_back(elf_.is_64_bit() ? in.get<u64>() : in.get<u32>());
        if (!is_relocated)
            return words;
        const dynamic_section dynamic(elf_);
        dynamic.for_each(dynamic.relocations_with_addends(), [&](const dynamic_relocation& entry) {
            if (entry.symbol_index == 0 && entry.place - module < size)
                words[static_cast<size_t>(entry.place - module) / word_size_] = entry.addend;
        });
        return words;
    }

    /// False unless the module agrees with the table. It does not if a linker has put code of its own between
    /// Go's functions, and the table's offsets then do not hold.
    bool take_from_module(const std::vector<u64>& words, go_layout& layout) const
    {
        const bool is_go1_20 = layout.version == go_version::go1_20;
        layout.text = link_address(words[go_module::text]);
        layout.function_data = link_address(
            words[is_go1_20 ? go_module::function_data_in_go1_20 : go_module::function_data_in_go1_18]);
        const go_table table(layout, read_);
        return layout.names.value == words[go_module::names] &&
               table.start_of(0) == link_address(words[go_module::lowest_pc]) &&
               table.start_of(layout.function_count) == link_address(words[go_module::highest_pc]);
    }

    const elf_file& elf_;
    const load_segments segments_;
    const go_table::reader read_ = [this](link_address address, size_t size) {
        return loaded_bytes(elf_, segments_, address, size);
    };
    segment_search search_;
    const std::endian byte_order_;
    const size_t word_size_;
    size_t modules_tried_ = 0;
};

} // namespace

std::optional<go_layout> find_go_table(const elf_file& elf)
{
    return go_table_search(elf).run();
}

} // namespace op
