#include "libop/session/segment_reader.h"

#include "libop/model/symbol_detail.h"
#include "libop/session/count_codec.h"

#include <array>
#include <set>

#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

/// Counts whose image's description is damaged still stand in a row of their own.
image damaged_image()
{
    image described{image_kind::unknown, "(damaged)"};
    described.problem = "the session's description of this image is damaged";
    return described;
}

void add_symbols(std::vector<saved_symbol> more, const image& described, sample_counts& samples)
{
    auto& symbols = samples.images[samples.image_number(described)].symbols;
    for (saved_symbol& saved : more)
        keep_fullest(symbols, saved.function.start.value, std::move(saved));
}

class segment_reader {
public:
    segment_reader(const segment_index& index, sample_counts* names)
        : index_(index), symbols_destination_(names)
    {
    }

    bool has_withheld_names() const { return has_withheld_names_; }

    void read(const destination_chooser& choose)
    {
        const u64 expected = choose_destinations(choose);
        if (!symbols_destination_)
            return;
        u64 found = 0;
        for (const std::string& name : index_.image_files())
            found += read_image_file(name);
        if (are_stacks_wanted() && index_.has_stacks_file())
            index_.read_blocks("stacks", [&](const block& next) { read_stacks(next); });

        if (found < expected)
            index_.note_damage(index_.place()->path(), strf("{} of {} samples are missing from the report",
                                                            expected - found, expected));
        if (has_lost_labels_)
            index_.note_damage(index_.place()->path(),
                               "some samples have lost their labels, and with them their process and thread");
    }

    void read_jit_names()
    {
        std::set<u64> wanted;
        for (const image_samples& one : symbols_destination_->images)
            if (one.image.kind == image_kind::anonymous)
                wanted.insert(one.image.content_key());
        for (const std::string& name : index_.image_files()) {
            constexpr size_t digits_of_a_key = 16;
            const std::optional<u64> key = parse_number(name.substr(name.find('-') + 1, digits_of_a_key), 16);
            if (key && wanted.contains(*key))
                read_image_file(name);
        }
    }

private:
    /// An interval's label sets, and the numbers that their contexts have been given.
    struct interval_contexts {
        std::vector<label_set> label_sets;
        std::map<std::array<u32, 3>, u32> numbers; ///< by event, label set and slice
    };

    /// Returns how many samples the chosen intervals hold.
    u64 choose_destinations(const destination_chooser& choose)
    {
        u64 expected = 0;
        for (const auto& [number, record] : index_.intervals()) {
            destinations_[number] = choose(&record);
            if (!destinations_[number].counts)
                continue;
            expected += record.samples;
            if (!symbols_destination_)
                symbols_destination_ = destinations_[number].counts;
        }
        if (!index_.has_all_intervals())
            for_lost_records_ = choose(nullptr);
        if (!for_lost_records_.counts)
            return expected;
        if (!symbols_destination_)
            symbols_destination_ = for_lost_records_.counts;
        return std::max(expected, index_.entry().samples);
    }

    bool are_stacks_wanted() const
    {
        const auto wants_them = [](const interval_destination& one) {
            return one.counts && one.takes_stacks;
        };
        return wants_them(for_lost_records_) || std::ranges::any_of(destinations_, [&](const auto& entry) {
                   return wants_them(entry.second);
               });
    }

    /// Null if the interval is skipped, or was never committed.
    sample_counts* counts_for(u32 interval) const
    {
        return interval < index_.entry().intervals ? destination_of(interval).counts : nullptr;
    }

    const interval_destination& destination_of(u32 interval) const
    {
        const auto found = destinations_.find(interval);
        return found != destinations_.end() ? found->second : for_lost_records_;
    }

    u32 context_number(u32 interval, const count_group& group)
    {
        const auto& number_context = destination_of(interval).number_context;
        const u32 slice = std::min(group.slice, destination_of(interval).last_slice);
        if (group.own_labels)
            return number_context({group.event, *group.own_labels}, slice);

        const auto [entry, is_first_group] = contexts_.try_emplace(interval);
        interval_contexts& known = entry->second;
        if (is_first_group)
            known.label_sets = index_.label_sets_of(interval);
        if (group.labels >= known.label_sets.size()) {
            has_lost_labels_ = true;
            return number_context({group.event}, slice);
        }
        const auto [number, is_new] = known.numbers.try_emplace({group.event, group.labels, slice});
        if (is_new)
            number->second = number_context({group.event, known.label_sets[group.labels]}, slice);
        return number->second;
    }

    group_resolver resolver_for(u32 interval)
    {
        return [this, interval](const count_group& group) {
            const std::vector<event>& events = index_.header().info.events;
            if (group.event >= events.size())
                fail("its samples belong to an event whose description is lost");
            const interval_destination& destination = destination_of(interval);
            const u32 slice = destination.is_as_recorded ? std::min(group.slice, destination.last_slice) : 0;
            return group_context{context_number(interval, group), events[group.event], slice};
        };
    }

    /// Returns the number of samples that it added.
    u64 read_image_file(const std::string& name)
    {
        const std::optional<u64> file_number = parse_number(name.substr(0, name.find('-')));
        if (!file_number)
            return 0;
        const std::string path = "images/" + name;
        if (name.ends_with(private_file_suffix) &&
            faccessat(index_.place()->fd(), path.c_str(), R_OK, 0) != 0) {
            note_withheld_names(*file_number, /*is_denied=*/errno == EACCES);
            return 0;
        }
        std::optional<image> described;
        u64 samples = 0;
        index_.read_blocks(path, [&](const block& next) {
            if (next.type == block_type::image && described)
                described->update(decode_image(next.format, next.payload()));
            else if (next.type == block_type::image)
                described = decode_image(next.format, next.payload());
            else if (next.type == block_type::symbols && described)
                read_symbols(next, *described);
            else if (next.type == block_type::counts)
                samples += read_counts(next, described ? *described : damaged_);
        });
        if (described)
            images_[*file_number] = std::move(*described);
        return samples;
    }

    /// This is no damage. The file is missing from a copy of the session that another user has made.
    void note_withheld_names(u64 file_number, bool is_denied)
    {
        has_withheld_names_ = true;
        const auto own_file = images_.find(file_number); // whose name sorts first, so it has been read
        if (own_file == images_.end())
            return;
        image described = own_file->second;
        described.problem =
            is_denied
                ? "its perf map or jitdump was private, so only the user who recorded the session may read "
                  "its names; report as that user (root, after sudo), or let the program write files that "
                  "all can read"
                : "its perf map or jitdump was private, and this copy of the session lacks its names; copy "
                  "the session as the user who recorded it";
        symbols_destination_->image_number(described);
    }

    /// A name is stored once in a segment, so those of skipped intervals are needed too.
    void read_symbols(const block& stored, const image& described)
    {
        std::vector<saved_symbol> decoded = decode_symbols(stored.format, stored.payload());
        sample_counts* const own = counts_for(stored.interval);
        if (own && described.kind == image_kind::anonymous && destination_of(stored.interval).is_as_recorded)
            add_symbols(decoded, described, *own);
        add_symbols(std::move(decoded), described, *symbols_destination_);
    }

    u64 read_counts(const block& stored, const image& described)
    {
        sample_counts* samples = counts_for(stored.interval);
        if (!samples)
            return 0;
        const std::string payload = stored.payload();
        count_table& counts = samples->images[samples->image_number(described)].counts;
        return add_stored_counts(decode_counts(stored.format, payload), resolver_for(stored.interval),
                                 counts);
    }

    void read_stacks(const block& stored)
    {
        sample_counts* samples = counts_for(stored.interval);
        if (stored.type != block_type::stacks || !samples)
            return;
        // Frames are sorted by file, so each file is looked up once.
        std::optional<u64> last_file;
        u32 last_image = 0;
        const auto image_of = [&](u64 file) {
            if (file != last_file)
                last_image = samples->image_number(images_.contains(file) ? images_.at(file) : damaged_);
            last_file = file;
            return last_image;
        };
        const std::string payload = stored.payload();
        add_stored_stacks(decode_stacks(stored.format, payload), resolver_for(stored.interval), image_of,
                          *samples);
    }

    const segment_index& index_;
    std::map<u32, interval_destination> destinations_;
    interval_destination for_lost_records_;
    sample_counts* symbols_destination_; ///< unless it is given, that of the first interval that is read
    std::map<u32, interval_contexts> contexts_; ///< by interval
    std::map<u64, image> images_;               ///< by file number
    const image damaged_ = damaged_image();
    bool has_lost_labels_ = false;
    bool has_withheld_names_ = false;
};

} // namespace

segment_reading read_segment(const segment_index& index, const destination_chooser& choose,
                             sample_counts* names)
{
    segment_reader reader(index, names);
    if (index.place())
        reader.read(choose);
    return {.has_withheld_names = reader.has_withheld_names()};
}

void read_jit_names(const segment_index& index, sample_counts& samples)
{
    if (index.place())
        segment_reader(index, &samples).read_jit_names();
}

} // namespace op
