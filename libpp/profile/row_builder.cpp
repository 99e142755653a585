#include "libpp/profile/row_builder.h"

#include "libpp/select/wall.h"

namespace op {

row_builder::row_builder(profile& sampled, const profile_options& options, const sample_selection& selection,
                         std::vector<u32> context_classes, site_resolver& resolver)
    : sampled_(sampled), samples_(sampled.data.samples), options_(options), selection_(selection),
      context_classes_(std::move(context_classes)), resolver_(resolver)
{
}

void row_builder::add_image(u32 image_number)
{
    const std::vector<count_table::entry>& entries = samples_.images[image_number].counts.entries();
    const auto frame_at = [&](size_t index) {
        return frame{image_number, location::from_bits(entries[index].place)};
    };
    for (size_t index = 0; index < entries.size(); ++index) {
        if (index + resolver_lookahead < entries.size())
            resolver_.expect(frame_at(index + resolver_lookahead));
        const count_table::entry& entry = entries[index];
        if (const std::optional<row_destination> to = destination_of(entry.context, image_number))
            add(frame_at(index), entry.context, entry.amount, *to);
    }
}

std::optional<row_destination> row_builder::destination_of(u32 context_number, u32 image_number)
{
    if (context_classes_[context_number] == no_index)
        return std::nullopt;
    const auto [known, is_new] = destinations_.try_emplace(u64{context_number} << 32 | image_number);
    if (is_new && selection_.selects(context_number, image_number))
        known.value() = new_destination(context_number, image_number);
    return known->second;
}

std::optional<row_destination> row_builder::add_if_caller_selects(const count_table::entry& stack)
{
    if (context_classes_[stack.context] == no_index || !selection_.selects_only_by_caller(stack))
        return std::nullopt;
    const frame place = counted_place_of(stack);
    const row_destination to = new_destination(stack.context, place.image);
    add(place, stack.context, stack.amount, to);
    return to;
}

void row_builder::finish()
{
    const auto address_of = [&](const address_row& row) { return sampled_.sites[row.site].address.value; };
    for (symbol_row& row : sampled_.rows)
        std::ranges::sort(row.addresses, {}, address_of);
}

row_destination row_builder::new_destination(u32 context_number, u32 image_number)
{
    const std::string_view executable =
        sampled_.separating_app(samples_.contexts[context_number], samples_.images[image_number].image);
    const u32 binary_number = resolver_.binary_of(image_number);
    const bool is_own_app = options_.merge_lib || executable.empty();
    const u32 app =
        sampled_.apps.add(is_own_app ? sampled_.binaries[binary_number].path : printable(executable));
    return {sampled_.context_groups[context_number], app, context_classes_[context_number]};
}

template <typename Row>
Row& row_builder::row_in(std::vector<Row>& rows, row_numbers& numbers, const row_key& key)
{
    const auto [known, is_new] = numbers.try_emplace(key, static_cast<u32>(rows.size()));
    if (is_new)
        rows.push_back({key.group, key.app, key.subject, tallies(sampled_.classes.size())});
    return rows[known->second];
}

void row_builder::add(frame place, u32 context_number, const tally& amount, const row_destination& to)
{
    if (options_.symbols) {
        const bool passes_filter = add_to_symbol(place, context_number, amount, to);
        if (!passes_filter)
            return;
    }
    const u32 binary_number = resolver_.binary_of(place.image);
    row_in(sampled_.image_rows, image_rows_, {to.group, to.app, binary_number}).counts[to.klass] += amount;
    add_in_class(sampled_.binaries[binary_number].samples, to.klass, amount);
    sampled_.groups[to.group].counts[to.klass] += amount;
    sampled_.totals[to.klass] += amount;
    if (sampled_.is_waiting(context_number))
        add_wait(samples_.images[place.image].image, amount.value);

    // Only their sum is stored, so the samples of one entry are taken to be equal.
    const auto value = static_cast<double>(amount.value);
    sampled_.squared_values[to.klass] += value * value / static_cast<double>(std::max<u64>(amount.count, 1));
}

void row_builder::add_wait(const image& holder, u64 time)
{
    sampled_.waits.total += time;
    if (stands_for_no_stack(holder))
        sampled_.waits.without_stack[holder.problem] += time;
}

/// False if -i or -e leaves the samples out.
bool row_builder::add_to_symbol(frame place, u32 context_number, const tally& amount,
                                const row_destination& to)
{
    const bool has_site = options_.needs_sites();
    const u32 site_number = has_site ? resolver_.site_of(place) : no_index;
    const site_frame without_line{has_site ? no_index : resolver_.function_at(place)};
    const site_frame& innermost = has_site ? sampled_.sites[site_number].frames[0] : without_line;
    const function& holder = sampled_.functions[innermost.function];
    if (!holder.selected && !options_.filter_keeps_stacks)
        return false;

    symbol_row& row = row_in(sampled_.rows, symbol_rows_, {to.group, to.app, innermost.function});
    row.counts[to.klass] += amount;
    if (options_.addresses)
        add_to_address(row, site_number, amount, to);

    binary& holding_binary = sampled_.binaries[holder.binary];
    if (!holding_binary.stands_for_no_stack)
        holding_binary.count_gaps(holder, innermost.where, to.klass, amount);

    const u32 recording = samples_.contexts[context_number].recording;
    const bool needs_stack_of_one_frame =
        options_.stacks && sampled_.data.recordings[recording].callgraph_depth == 0;
    if (needs_stack_of_one_frame)
        sampled_.stack_rows.push_back(
            {sampled_.stacks.child(0, site_number), site_number, to.app, to.klass, context_number, amount});
    return true;
}

void row_builder::add_to_address(symbol_row& row, u32 site_number, const tally& amount,
                                 const row_destination& to)
{
    const auto [known, is_new] =
        address_rows_.try_emplace({to.group, to.app, site_number}, static_cast<u32>(row.addresses.size()));
    if (is_new)
        row.addresses.push_back({site_number, tallies(sampled_.classes.size())});
    row.addresses[known->second].counts[to.klass] += amount;
}

} // namespace op
