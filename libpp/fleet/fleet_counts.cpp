#include "libpp/fleet/fleet_counts.h"

#include "libop/model/symbol_detail.h"
#include "libop/session/records.h"

#include <tsl/robin_map.h>

namespace op {
namespace {

/// The format of the records that version 1 of the tables holds.
constexpr u32 record_format = 2;

/// Numbers ids from 0 in the order of arrival, and lists them for a query.
class id_numbers {
public:
    u32 add(u64 id)
    {
        const auto [known, is_new] = numbers_.try_emplace(id, size());
        if (is_new)
            table_.rows.put(id);
        return known->second;
    }
    u32 size() const { return static_cast<u32>(numbers_.size()); }
    query_tables as_table() const { return {&table_}; }

private:
    tsl::robin_map<u64, u32> numbers_;
    query_table table_{"wanted", "id UInt64"};
};

class counts_loader {
public:
    counts_loader(clickhouse& server, const chosen_rows& rows, const fleet_contexts& contexts,
                  session_contents& into)
        : server_(server), rows_(rows), contexts_(contexts), into_(into), samples_(into.samples)
    {
    }

    void load(const profile_options& options)
    {
        // A place's number is also that of its frame, so the places of stacks must come first.
        if (options.stacks)
            load_stacks();
        const u32 places_in_stacks = places_.size();
        const std::vector<count_table::entry> flat =
            sums_of(options.symbols || options.needs_sites() ? "flat" : "totals", "place", places_);
        const std::vector<frame> frames = load_places();
        for (u32 place = 0; place < places_in_stacks; ++place)
            if (samples_.frames.add(frames[place]) != place)
                fail("{} describes one place under two ids; its table places is damaged", server_.url());
        for (const count_table::entry& sum : flat) {
            const frame& where = frames[static_cast<size_t>(sum.place)];
            samples_.images[where.image].counts.add(sum.context, where.where.bits(), sum.amount);
        }
    }

private:
    /// The entries' places are numbers in `ids`. One key for both context and place is much quicker than two.
    std::vector<count_table::entry> sums_of(const char* column, const char* id_field, id_numbers& ids)
    {
        std::vector<count_table::entry> sums;
        // A left join is quicker than an inner one. ignore() gives 0; without it, ClickHouse 18.16 drops the
        // join's key before it joins.
        server_.select<u64, u32, u64, u64>(
            strf("SELECT entry_id + context_mark AS sum_key, any(context_mark), sum(entry_count), "
                 "sum(entry_value) "
                 "FROM intervals ARRAY JOIN {2} AS origin, {0}.{1} AS entry_id, {0}.count AS entry_count, "
                 "{0}.value AS entry_value ANY LEFT JOIN origins USING (origin) {3} "
                 "AND context_mark != ignore(origin) GROUP BY sum_key ORDER BY sum_key",
                 column, id_field, contexts_.origins_sql(column), rows_.condition),
            rows_.tables_and(&contexts_.table), [&](u64 key, u32 mark, u64 count, u64 value) {
                if (mark == 0 || mark > samples_.contexts.size())
                    server_.fail_foreign_reply();
                sums.push_back({mark - 1, 0, ids.add(key - mark), {count, value}});
            });
        return sums;
    }

    void load_stacks()
    {
        id_numbers stacks;
        std::vector<count_table::entry> sums = sums_of("stacked", "stack", stacks);
        std::vector<u32> nodes(stacks.size()); // by a stack's number
        server_.select<u64, std::vector<u64>>(
            "SELECT id, places FROM stacks WHERE id IN wanted ORDER BY id LIMIT 1 BY id", stacks.as_table(),
            [&](u64 id, const std::vector<u64>& places) {
                u32& node = nodes.at(stacks.add(id));
                node = 0;
                for (const u64 place : places)
                    node = samples_.stacks.child(node, places_.add(place));
            });
        constexpr u64 id_of_no_place = 0;
        for (count_table::entry& sum : sums) {
            const u32 node = nodes[static_cast<size_t>(sum.place)];
            sum.place = node != 0 ? node : samples_.stacks.child(0, places_.add(id_of_no_place));
        }
        samples_.stack_counts.add(std::move(sums));
    }

    /// By the place's number.
    std::vector<frame> load_places()
    {
        id_numbers images;
        std::vector<std::optional<frame>> stored(places_.size()); // with numbers in `images`
        server_.select<u64, u64, u64>(
            "SELECT id, image, location FROM places WHERE id IN wanted LIMIT 1 BY id", places_.as_table(),
            [&](u64 id, u64 image, u64 where) {
                stored.at(places_.add(id)) = {images.add(image), location::from_bits(where)};
            });
        const std::vector<std::optional<u32>> image_numbers = load_images(images);
        std::vector<frame> frames;
        for (const std::optional<frame>& place : stored) {
            if (place && image_numbers[place->image])
                frames.push_back({*image_numbers[place->image], place->where});
            else
                frames.push_back({undescribed_image(), location::from_bits(frames.size())});
        }
        return frames;
    }

    /// For each of `ids`, its number among the samples' images.
    std::vector<std::optional<u32>> load_images(id_numbers& ids)
    {
        std::vector<std::optional<u32>> numbers(ids.size());
        server_.select<u64, std::string>(
            "SELECT DISTINCT id, record FROM images WHERE id IN wanted ORDER BY id, record", ids.as_table(),
            [&](u64 id, const std::string& record) {
                use_intact([&] {
                    const image described = decode_image(record_format, record);
                    if (described.key() == id)
                        numbers.at(ids.add(id)) = samples_.image_number(described);
                });
            });
        server_.select<u64, std::string>(
            "SELECT build, record FROM functions WHERE build IN wanted AND record != '' "
            "LIMIT 1 BY build, start, detail",
            ids.as_table(), [&](u64 id, const std::string& record) {
                if (const std::optional<u32> number = numbers.at(ids.add(id)))
                    use_intact([&] {
                        for (const saved_symbol& saved : decode_symbols(record_format, record))
                            keep_fullest(samples_.images[*number].symbols, saved.function.start.value, saved);
                    });
            });
        return numbers;
    }

    /// A malformed record is as one that is missing, so that one device cannot make the whole fleet
    /// unreadable.
    static void use_intact(const std::function<void()>& decode_and_use)
    {
        try {
            decode_and_use();
        } catch (const error&) { // its samples stand in a row that says so, or have no name
        }
    }

    u32 undescribed_image()
    {
        if (!undescribed_image_) {
            image described{image_kind::unknown, "(undescribed)"};
            described.problem =
                "the database lacks the description of this code; push its session again with "
                "an empty --state-dir";
            undescribed_image_ = samples_.image_number(described);
            into_.warnings.push_back(strf("{}: some samples stand under {}: {}", server_.url(),
                                          described.name, described.problem));
        }
        return *undescribed_image_;
    }

    clickhouse& server_;
    const chosen_rows& rows_;
    const fleet_contexts& contexts_;
    session_contents& into_;
    loaded_samples& samples_;
    id_numbers places_;
    std::optional<u32> undescribed_image_;
};

} // namespace

void load_fleet_counts(clickhouse& server, const chosen_rows& rows, const fleet_contexts& contexts,
                       const profile_options& options, session_contents& into)
{
    counts_loader(server, rows, contexts, into).load(options);
}

} // namespace op
