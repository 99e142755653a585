#include "libpp/browse/snapshot.h"

#include "libpp/browse/kept_warnings.h"
#include "libpp/commands/advice.h"
#include "libpp/output/code_kinds.h"
#include "libpp/profile/warnings.h"
#include "libpp/select/specification.h"
#include "libpp/select/wall.h"

#include <set>

namespace op::browse {
namespace {

/// What tells a function from others of its name in its binary.
std::string distinction_of(const profile& sampled, const function& code)
{
    if (code.inlined_into == no_index)
        return strf("{:x}", code.start.value);
    if (code.system_name.starts_with("_Z"))
        return "inlined";
    // Without a mangled name, all lambdas are "operator()", and two files may have one static function.
    const bool is_lambda = code.system_name.starts_with("operator()");
    const function& outer = sampled.functions[code.inlined_into];
    return "inlined " + (is_lambda ? outer.system_name : printable(code.declared.file));
}

std::string distinct_name_of(const profile& sampled, const event& counted)
{
    const auto is_namesake = [&](const report_event& other) { return other.summary.name == counted.name; };
    if (std::ranges::count_if(sampled.events, is_namesake) == 1)
        return printable(counted.name);
    const std::string mask = counted.mask_name.empty() ? strf("{}", counted.unit_mask) : counted.mask_name;
    return printable(strf("{}:{}:{}:{}", counted.name, counted.count, mask, sides_of(counted)));
}

std::vector<listed_event> events_of(const profile& sampled)
{
    std::vector<listed_event> events;
    for (u32 klass = 0; klass < sampled.classes.size(); ++klass) {
        const report_event& counted = sampled.report_event_of(klass);
        events.push_back({distinct_name_of(sampled, counted.summary), klass});
        if (counted.is_wall) {
            events.push_back({strf("{} (running)", wall_clock_name), klass, listed_event::part::running});
            events.push_back({strf("{} (waiting)", off_cpu_event_name), klass, listed_event::part::waiting});
        }
    }
    return events;
}

std::string programs_of(const profile& sampled)
{
    std::set<u32> contexts;
    std::set<std::string> names;
    for (const stack_row& row : sampled.stack_rows)
        if (contexts.insert(row.context).second)
            names.insert(sampled.process_name(row));
    constexpr size_t most_named = 2;
    if (names.size() > most_named)
        return strf("{} programs", names.size());
    return join({names.begin(), names.end()}, " and ");
}

} // namespace

snapshot::snapshot(profile read)
    : sampled(std::move(read)), events(events_of(sampled)), programs(programs_of(sampled))
{
    const std::vector<code_kind> kinds = kinds_of_functions(sampled, lines_of_functions(sampled));
    for (u32 number = 0; number < sampled.functions.size(); ++number) {
        const function& code = sampled.functions[number];
        std::string id = strf("{}\n{}\n{}", sampled.binary_of(number).path, code.system_name,
                              distinction_of(sampled, code));
        const auto [known, is_new] = symbols_by_id_.try_emplace(id, static_cast<u32>(symbols.size()));
        if (is_new)
            symbols.push_back(
                {std::move(id), number, code.inlined_into != no_index, kinds[number] == code_kind::library});
        function_symbols.push_back(known->second);
    }
    if (sampled.classes.empty()) {
        warnings = warnings_of([&] { warn_about_losses(sampled); });
        return;
    }
    warnings = warnings_of([&] {
        warn_about(sampled);
        warn_about_timer(sampled);
    });
    why_no_stacks = warnings_of([&] { warn_if_stackless(sampled); });
}

u32 snapshot::find_symbol(const std::string& id) const
{
    const auto found = symbols_by_id_.find(id);
    return found == symbols_by_id_.end() ? no_index : found->second;
}

std::string snapshot::name_of(u32 symbol) const
{
    const u32 number = symbols[symbol].function;
    const function& code = sampled.functions[number];
    if (symbols[symbol].is_inlined)
        return code.name + " (inlined)";
    const bool is_code = !sampled.is_marker(number) && !binary_of(symbol).stands_for_no_stack;
    return is_code && !code.found ? binary_of(symbol).name + " (no symbols)" : sampled.frame_name(number);
}

} // namespace op::browse
