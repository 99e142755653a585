#include "libpp/profile/made_up_names.h"

#include "libutil++/bfd/demangle.h"
#include "libutil++/bfd/symbol_version.h"

namespace op {
namespace {

constexpr size_t not_in_name = std::string_view::npos;
constexpr std::string_view decimal_digits = "0123456789";

bool is_all_digits(std::string_view text)
{
    return !text.empty() && text.find_first_not_of(decimal_digits) == not_in_name;
}

/// As target_clones and glibc's ifuncs name them.
bool starts_with_cpu_feature(std::string_view text)
{
    constexpr std::string_view features[] = {"sse",    "ssse", "avx",  "evex", "erms",     "fma", "bmi",
                                             "popcnt", "arch", "neon", "sve",  "thunderx", "mops"};
    const std::string_view letters = text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
    return std::ranges::find(features, letters) != std::end(features);
}

bool is_made_up_word(std::string_view word)
{
    // Besides parts and clones: OpenMP's regions, versions for several CPUs, and the jump tables of CFI.
    constexpr std::string_view words[] = {"_omp_fn",  "_omp_cpyfn", "omp_outlined", "omp_outlined_debug__",
                                          "omp_par",  "_loopfn",    "simdclone",    "default",
                                          "resolver", "ifunc",      "cfi",          "cfi_jt",
                                          "argprom",  "retelim",    "memprof"};
    const bool names_part = origin_of_part(strf("f.{}", word)) == "f";
    return names_part || is_all_digits(word) || starts_with_cpu_feature(word) ||
           std::ranges::find(words, word) != std::end(words);
}

/// Only from the end, since Rust's older mangling has dots within a name.
std::string_view without_made_up_words(std::string_view symbol)
{
    for (size_t dot = symbol.rfind('.'); dot != not_in_name && dot != 0; dot = symbol.rfind('.')) {
        if (!is_made_up_word(symbol.substr(dot + 1)))
            break;
        symbol = symbol.substr(0, dot);
    }
    return symbol;
}

/// A Go program may hold C code too, whose clones have a word and then a number.
std::string_view origin_in_go_program(std::string_view symbol)
{
    constexpr std::string_view assembly_suffix = ".abi0";
    if (symbol.ends_with(assembly_suffix))
        return symbol.substr(0, symbol.size() - assembly_suffix.size());
    const std::string_view origin = origin_of_part(symbol);
    const bool is_clone_of_c = origin == without_made_up_words(symbol) &&
                               symbol.find_first_of(decimal_digits, origin.size()) != not_in_name;
    return is_clone_of_c ? origin : symbol;
}

/// The function that a linker's stub for a far branch, or the kernel's padding, leads to.
std::string_view target_of_veneer(std::string_view symbol)
{
    if (!symbol.starts_with("__"))
        return symbol;
    const std::string_view rest = symbol.substr(2);
    for (const std::string_view suffix : {"_veneer", "_from_thumb", "_from_arm"})
        if (rest.ends_with(suffix) && rest != suffix)
            return rest.substr(0, rest.size() - suffix.size());
    // lld's, such as "__AArch64ADRPThunk_work".
    const size_t kind_end = rest.find('_');
    const std::string_view kind = rest.substr(0, kind_end);
    const bool names_arm =
        kind.starts_with("AArch64") || kind.starts_with("ARM") || kind.starts_with("Thumb");
    const bool is_thunk = names_arm && kind.ends_with("Thunk");
    const bool is_padding = kind == "pfx" || kind == "cfi";
    return kind_end != not_in_name && (is_thunk || is_padding) ? rest.substr(kind_end + 1) : symbol;
}

/// What follows so many underscores; empty if it has fewer.
std::string_view after_underscores(std::string_view symbol, int count)
{
    for (int taken = 0; taken < count; ++taken)
        take_until(symbol, '_');
    return symbol;
}

/// A C++ thunk adjusts `this`, and may hold a copy of the whole method. "_ZGVbN4v_work" is work() for
/// vectors.
std::string target_of_thunk(std::string_view symbol)
{
    if (symbol.starts_with("_ZTh"))
        return strf("_Z{}", after_underscores(symbol, 2));
    if (symbol.starts_with("_ZTv"))
        return strf("_Z{}", after_underscores(symbol, 3));
    const bool is_vector_clone = symbol.starts_with("_ZGV") && symbol.find_first_of("MN", 4) == 5 &&
                                 !after_underscores(symbol, 2).empty();
    return std::string(is_vector_clone ? after_underscores(symbol, 2) : symbol);
}

void blank_numbers_after(std::string& name, std::string_view mark)
{
    for (size_t at = name.find(mark); at != not_in_name; at = name.find(mark, at)) {
        at += mark.size();
        const size_t end = std::min(name.find_first_not_of(decimal_digits, at), name.size());
        if (end != at)
            name.replace(at, end - at, "*");
    }
}

void drop_abi_tags(std::string& name)
{
    for (size_t at = name.find("[abi:"); at != not_in_name; at = name.find("[abi:", at))
        name.erase(at, std::min(name.find(']', at), name.size() - 1) - at + 1);
}

/// "__memmove_*" for "__memmove_avx_unaligned_erms".
void blank_cpu_variant(std::string& name)
{
    if (!name.starts_with("__") || name.find_first_of("(:") != not_in_name)
        return;
    for (size_t at = name.find('_', 3); at != not_in_name; at = name.find('_', at + 1)) {
        if (starts_with_cpu_feature(std::string_view(name).substr(at + 1))) {
            name.replace(at + 1, not_in_name, "*");
            return;
        }
    }
}

} // namespace

std::string origin_of_symbol(std::string_view symbol, bool may_be_go)
{
    if (may_be_go)
        return std::string(origin_in_go_program(symbol));
    const bool is_clangs_region = symbol.starts_with(".omp_"); // its name does not tell its function
    if (symbol.ends_with("@plt") || symbol.starts_with('@') || is_clangs_region)
        return std::string(symbol);
    return target_of_thunk(without_made_up_words(target_of_veneer(without_symbol_version(symbol))));
}

std::string family_of(std::string name, bool may_be_go)
{
    for (const std::string_view start : {".omp_outlined.", ".omp_task_entry.", "_GLOBAL__sub_I_"})
        if (name.starts_with(start))
            return strf("{}*", start);
    for (const std::string_view mark : {")#", "{unnamed type#", "{closure#", "$_"})
        blank_numbers_after(name, mark);
    if (may_be_go)
        for (const std::string_view mark : {".func", ".gowrap", ".deferwrap", "-range", ".init.", "*."})
            blank_numbers_after(name, mark);
    drop_abi_tags(name);
    blank_cpu_variant(name);
    return name;
}

} // namespace op
