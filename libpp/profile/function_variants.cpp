#include "libpp/profile/function_variants.h"

namespace op {
namespace {

using tierless_name = std::optional<std::string>;

/// Removes the first of the prefixes that the text has.
bool take_any_prefix(std::string_view& text, std::initializer_list<std::string_view> prefixes)
{
    for (const std::string_view prefix : prefixes) {
        if (text.starts_with(prefix)) {
            text.remove_prefix(prefix.size());
            return true;
        }
    }
    return false;
}

bool take_any_suffix(std::string_view& text, std::initializer_list<std::string_view> suffixes)
{
    for (const std::string_view suffix : suffixes) {
        if (text.ends_with(suffix)) {
            text.remove_suffix(suffix.size());
            return true;
        }
    }
    return false;
}

/// "JS:*f app.js:1:9". The tag tells how the function came to be compiled, and varies with V8's version. The
/// mark is ~ for Ignition, ^ for Sparkplug, + for Maglev and * for TurboFan. WebAssembly has a suffix
/// instead.
tierless_name without_v8_tier(std::string_view name)
{
    if (!take_any_prefix(name,
                         {"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"}))
        return std::nullopt;
    const bool is_cxx_scope = name.starts_with(':');
    if (is_cxx_scope)
        return std::nullopt;
    if (!take_any_prefix(name, {"+'", "*'", "~", "^", "+", "*"}))
        take_any_suffix(name, {"-liftoff", "-turbofan"});
    return strf("JS:{}", name);
}

/// "Ion: f (app.js:1:9)".
tierless_name without_spidermonkey_tier(std::string_view name)
{
    if (!take_any_prefix(name, {"Baseline: ", "Ion: "}))
        return std::nullopt;
    return strf("JS:{}", name);
}

/// "void [app] Program::Main(string[])[QuickJitted]".
tierless_name without_dotnet_tier(std::string_view name)
{
    const bool has_tier = take_any_suffix(
        name, {"[MinOptJitted]", "[Optimized]", "[QuickJitted]", "[OptimizedTier1]", "[OptimizedTier1OSR]",
               "[InstrumentedTier]", "[InstrumentedTierOptimized]", "[PreJIT]", "[Unknown]"});
    return has_tier && name.ends_with(')') ? tierless_name(name) : std::nullopt;
}

/// "TRACE_12::app.lua:7" is LuaJIT's twelfth trace, which starts at that line.
tierless_name without_luajit_trace_number(std::string_view name)
{
    if (!take_any_prefix(name, {"TRACE_"}))
        return std::nullopt;
    const size_t after_number = name.find_first_not_of("0123456789");
    if (after_number == 0 || after_number != name.find("::") || after_number == std::string_view::npos)
        return std::nullopt;
    return strf("TRACE{}", name.substr(after_number));
}

/// HotSpot gives all compilations of a method one name. But the name of a class that it makes itself, as for
/// a lambda, ends in an address: "Shop$$Lambda$1/0x0000000800c01000".
tierless_name without_hidden_class_address(std::string_view name)
{
    constexpr size_t digit_count = 16;
    constexpr size_t address_length = std::string_view("/0x").size() + digit_count;
    std::string plain(name);
    for (const char* start : {"/0x", ".0x"}) {
        for (size_t at = plain.find(start); at != std::string::npos; at = plain.find(start, at + 1)) {
            const size_t digits = at + address_length - digit_count;
            const size_t end = plain.find_first_not_of("0123456789abcdef", digits);
            if (end == at + address_length && plain.find('$') < at)
                plain.erase(at, address_length);
        }
    }
    return plain == name ? std::nullopt : tierless_name(plain);
}

} // namespace

std::string without_jit_tier(std::string_view name)
{
    for (const auto rule : {without_v8_tier, without_spidermonkey_tier, without_dotnet_tier,
                            without_luajit_trace_number, without_hidden_class_address})
        if (tierless_name plain = rule(name))
            return std::move(*plain);
    return std::string(name);
}

std::optional<std::string> name_of_variants(const std::string& name, image_kind kind,
                                            const profile_options& options)
{
    const bool merges_tiers = options.merge_tiers || options.is_compared;
    if (kind == image_kind::anonymous && merges_tiers)
        return without_jit_tier(name);
    return std::nullopt;
}

} // namespace op
