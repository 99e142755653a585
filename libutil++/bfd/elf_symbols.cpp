#include "libutil++/bfd/elf_symbols.h"

#include "libutil++/arch/architecture.h"
#include "libutil++/base/error.h"
#include "libutil++/bfd/bfd_handle.h"

#include <algorithm>

namespace op {
namespace {

std::string_view bare_name(std::string_view name)
{
    return name.substr(0, name.find('@'));
}

bool is_old_version(std::string_view name)
{
    return name.find('@') != std::string_view::npos && name.find("@@") == std::string_view::npos;
}

std::vector<asymbol*> read_bfd_symbols(bfd* file, bool dynamic)
{
    const long room = dynamic ? bfd_get_dynamic_symtab_upper_bound(file) : bfd_get_symtab_upper_bound(file);
    std::vector<asymbol*> symbols(static_cast<size_t>(std::max(room, 0L)) / sizeof(void*) + 1);
    const long count = room <= 0 ? 0
                       : dynamic ? bfd_canonicalize_dynamic_symtab(file, symbols.data())
                                 : bfd_canonicalize_symtab(file, symbols.data());
    symbols.resize(static_cast<size_t>(std::max(count, 0L)));
    return symbols;
}

} // namespace

void elf_symbols::add_file(int fd, const elf_file& elf, const std::string& section)
{
    const bfd_handle file = open_bfd(fd);
    if (!file)
        fail("libbfd cannot read it: {}", bfd_errmsg(bfd_get_error()));
    const bool has_thumb_bit = architecture_of_elf_machine(elf.header().e_machine).has_thumb_bit;
    for (const bool dynamic : {false, true}) {
        const elf_section* table = elf.section_of_type(dynamic ? SHT_DYNSYM : SHT_SYMTAB);
        Elf_Data* data = table ? elf_getdata(table->handle, nullptr) : nullptr;
        int index = 0;
        const std::string_view file_names = data && table->header.sh_link < elf.sections().size()
                                                ? elf.contents(elf.sections()[table->header.sh_link])
                                                : "";
        // Few names are ever wanted, so exported ones, of which there can be megabytes, stay in the mapped
        // file.
        const bool lends_names = dynamic && !lender_ && file_names.ends_with('\0');
        if (lends_names) {
            lender_ = elf;
            lent_names_ = file_names;
        }
        entries_.reserve(entries_.size() + (data ? data->d_size / sizeof(Elf32_Sym) : 0));
        names_.reserve(names_.size() + (lends_names ? 0 : file_names.size()));
        for (asymbol* s : data ? read_bfd_symbols(file.get(), dynamic) : std::vector<asymbol*>()) {
            // libbfd keeps the file's order, and its public header gives no sizes.
            GElf_Sym raw{};
            if (!gelf_getsym(data, ++index, &raw) || (s->section->flags & SEC_CODE) == 0 ||
                (s->flags & (BSF_SECTION_SYM | BSF_FILE | BSF_OBJECT)) != 0 ||
                (!section.empty() && section != s->section->name))
                continue;
            const int type = GELF_ST_TYPE(raw.st_info);
            const bool thumb = has_thumb_bit && type != STT_NOTYPE && (raw.st_value & 1) != 0;
            const u64 start = raw.st_value - (thumb ? 1 : 0);
            entry e{start,
                    raw.st_size,
                    s->section->vma + s->section->size,
                    raw.st_name,
                    (s->flags & BSF_LOCAL) != 0,
                    (s->flags & BSF_WEAK) != 0,
                    type == STT_GNU_IFUNC,
                    thumb,
                    type != STT_NOTYPE};
            bool hidden = false;
            const char* version =
                dynamic ? bfd_get_symbol_version_string(file.get(), s, false, &hidden) : nullptr;
            if (lends_names && e.typed && !(version && *version) && raw.st_name != 0 &&
                raw.st_name < file_names.size()) {
                e.is_lent = true;
                entries_.push_back(e);
                continue;
            }
            const std::string_view name = s->name ? s->name : "";
            if (is_mapping_symbol(name))
                mapping_symbols_[start] = name[1];
            if (is_mapping_symbol(name) || name.empty() || name.starts_with(".L"))
                continue;
            e.name = static_cast<u32>(names_.size());
            entries_.push_back(e);
            names_ += name;
            if (version && *version && name.find('@') == std::string_view::npos)
                names_.append(hidden ? "@" : "@@").append(version);
            names_ += '\0';
            if ((version && *version) || name.find('@') != std::string_view::npos)
                versions_.emplace(bare_name(name), start);
        }
    }
}

void elf_symbols::finish()
{
    std::sort(entries_.begin(), entries_.end(),
              [](auto& a, auto& b) { return a.start != b.start ? a.start < b.start : a.size < b.size; });
    u64 reach = 0;
    for (const entry& e : entries_)
        reach_.push_back(reach = std::max(reach, e.start + e.size));
}

bool elf_symbols::has_other_version(const entry& e) const
{
    const auto [first, last] = versions_.equal_range(bare_name(name_of(e)));
    return name_of(e).find('@') != std::string_view::npos &&
           std::any_of(first, last, [&](auto& other) { return other.second != e.start; });
}

const symbol& elf_symbols::build(size_t index, u64 size)
{
    if (entries_[index].built != 0)
        return built_[entries_[index].built - 1];
    const u64 start = entries_[index].start;
    symbol& result = built_.emplace_back(symbol{link_address(start), size});
    const auto is_elsewhere = [&](const entry& e) { return e.start != start; };
    const auto at = entries_.begin() + static_cast<std::ptrdiff_t>(index);
    const std::span<entry> group(
        std::find_if(std::reverse_iterator(at), entries_.rend(), is_elsewhere).base(),
        std::find_if(at, entries_.end(), is_elsewhere));
    for (entry& e : group)
        e.built = static_cast<u32>(built_.size());
    if (const std::string_view name = name_of(*at);
        group.size() == 1 && name.find('@') == std::string_view::npos)
        return result = {result.start, size, std::string(name), {}, at->thumb, at->indirect};
    std::vector<entry> same(group.begin(), group.end());
    // The public name: the one that a programmer would have written in a call.
    const auto rank = [&](const entry& e) {
        const std::string_view name = name_of(e);
        return std::tuple(!e.typed, e.indirect, name.find('@') == std::string_view::npos, e.local,
                          name.find_first_not_of('_'), !has_other_version(e), is_old_version(name), e.weak,
                          bare_name(name).size(), name);
    };
    std::sort(same.begin(), same.end(), [&](auto& a, auto& b) { return rank(a) < rank(b); });
    const std::string_view best = name_of(same[0]);
    result.name = is_old_version(best) || has_other_version(same[0]) ? best : bare_name(best);
    for (const entry& e : same) {
        const std::string_view name = name_of(e);
        strings names{std::string(name)};
        if (const size_t mark = name.find("@@"); mark != std::string_view::npos)
            names.insert(names.end(), {std::string(bare_name(name)), std::string(name).erase(mark, 1)});
        for (std::string& alias : names)
            if (alias != result.name &&
                std::find(result.aliases.begin(), result.aliases.end(), alias) == result.aliases.end())
                result.aliases.push_back(std::move(alias));
        result.thumb = result.thumb || e.thumb;
        result.indirect = result.indirect || e.indirect;
    }
    return result;
}

const symbol* elf_symbols::find(link_address address, bool& is_sized)
{
    is_sized = true;
    const auto after =
        static_cast<size_t>(std::partition_point(entries_.begin(), entries_.end(),
                                                 [&](auto& e) { return e.start <= address.value; }) -
                            entries_.begin());
    for (size_t i = after; i-- > 0 && reach_[i] > address.value;)
        if (address.value - entries_[i].start < entries_[i].size)
            return &build(i, entries_[i].size);
    if (after == 0)
        return nullptr;
    const entry& last = entries_[after - 1];
    const u64 end = std::min(last.section_end, after < entries_.size() ? entries_[after].start : UINT64_MAX);
    // A label inside a function says nothing about what follows that function.
    if (last.size != 0 || address.value >= end || reach_[after - 1] > last.start)
        return nullptr;
    is_sized = false;
    return &build(after - 1, end - last.start);
}

std::span<const elf_symbols::entry> elf_symbols::entries_at(link_address start) const
{
    const auto first = std::partition_point(entries_.begin(), entries_.end(),
                                            [&](auto& e) { return e.start < start.value; });
    return {first, std::find_if(first, entries_.end(), [&](auto& e) { return e.start != start.value; })};
}

std::vector<bound_name> elf_symbols::names_of(const symbol& function) const
{
    std::vector<bound_name> names;
    for (const entry& e : entries_at(function.start))
        if (e.typed && e.size == function.size)
            names.push_back({std::string(name_of(e)), e.local, e.weak});
    return names;
}

std::string elf_symbols::name_of_ifunc(link_address resolver) const
{
    const auto rank = [](std::string_view name) {
        return std::tuple(name.empty(), name.find_first_not_of('_'), name.size());
    };
    std::string_view best;
    for (const entry& e : entries_at(resolver))
        if (e.indirect && rank(bare_name(name_of(e))) < rank(best))
            best = bare_name(name_of(e));
    return std::string(best);
}

std::vector<const symbol*> elf_symbols::all()
{
    std::vector<const symbol*> found;
    for (size_t i = 0; i < entries_.size(); ++i)
        if (i + 1 == entries_.size() || entries_[i + 1].start != entries_[i].start)
            found.push_back(&build(i, entries_[i].size));
    return found;
}

std::optional<link_address> elf_symbols::address_of_name(std::string_view name) const
{
    for (const entry& e : entries_)
        if (name_of(e) == name)
            return link_address(e.start);
    return std::nullopt;
}

char elf_symbols::code_kind_at(link_address address, link_address floor) const
{
    auto at = mapping_symbols_.upper_bound(address.value);
    return at != mapping_symbols_.begin() && (--at)->first >= floor.value ? at->second : '\0';
}

} // namespace op
