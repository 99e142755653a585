#include "libop/model/rare_samples.h"

namespace op {
namespace {

/// What has fewer samples than this is rare.
struct rarity {
    u64 of_stacks = 1, of_places = 1;
};

class rare_sample_folder {
public:
    rare_sample_folder(sample_set& all, rarity rare) : all_(all), rare_(rare) {}

    sample_set fold()
    {
        kept_.contexts = all_.contexts;
        kept_.trouble = all_.trouble;
        for (u32 image = 0; image < all_.images.size(); ++image)
            for (const count_table::entry& entry : all_.images[image].counts.entries())
                add_place(image, entry);
        for (const count_table::entry& entry : all_.stack_counts.entries())
            kept_.stack_counts.add(entry.context, node_for(entry), entry.amount);
        kept_.take_needed_names(all_);
        kept_.compact();
        return std::move(kept_);
    }

private:
    frame kept_frame(frame original)
    {
        const auto [known, is_new] = image_numbers_.try_emplace(original.image);
        if (is_new)
            known->second = kept_.image_number(all_.images[original.image].image);
        return {known->second, original.where};
    }

    frame rare_frame()
    {
        if (!rare_image_) {
            image described{image_kind::unknown, rare_image_name};
            described.problem = "these addresses had few samples each, and were added up to spare the flash; "
                                "opcontrol --snapshot has them all";
            rare_image_ = kept_.image_number(described);
        }
        return {*rare_image_, {}};
    }

    void add_place(u32 image, const count_table::entry& entry)
    {
        const bool is_rare = entry.amount.count < rare_.of_places;
        const frame place = is_rare ? rare_frame() : kept_frame({image, location::from_bits(entry.place)});
        kept_.images[place.image].counts.add(entry.context, place.where.bits(), entry.amount);
    }

    bool is_rare_place(u32 context, frame place) const
    {
        const std::vector<count_table::entry>& entries = all_.images[place.image].counts.entries();
        const count_table::entry wanted{context, 0, place.where.bits()};
        const auto found = std::lower_bound(entries.begin(), entries.end(), wanted,
                                            [](auto& a, auto& b) { return a.comes_before(b); });
        const bool is_counted = found != entries.end() && !wanted.comes_before(*found);
        return is_counted && found->amount.count < rare_.of_places;
    }

    u32 child_of(u32 parent, frame place) { return kept_.stacks.child(parent, kept_.frames.add(place)); }

    u32 node_for(const count_table::entry& entry)
    {
        std::vector<frame> stack; // innermost first
        for (auto node = static_cast<u32>(entry.place); node != 0; node = all_.stacks[node].parent)
            stack.push_back(all_.frames[all_.stacks[node].label]);
        if (entry.amount.count >= rare_.of_stacks) {
            u32 node = 0;
            for (auto outer = stack.rbegin(); outer != stack.rend(); ++outer)
                node = child_of(node, kept_frame(*outer));
            return node;
        }
        const u32 truncated = kept_.image_number({image_kind::truncated, truncated_image_name});
        const u32 root = child_of(0, {truncated, stack_end::left_out});
        return child_of(root, is_rare_place(entry.context, stack[0]) ? rare_frame() : kept_frame(stack[0]));
    }

    sample_set& all_;
    const rarity rare_;
    sample_set kept_;
    std::map<u32, u32> image_numbers_; ///< in `kept_`, by those in `all_`
    std::optional<u32> rare_image_;
};

} // namespace

void fold_rare_samples(sample_set& samples, size_t most_entries)
{
    samples.compact();
    const u64 total = samples.total();
    rarity rare;
    while (samples.rough_size() > most_entries && rare.of_places <= total) {
        // Callers are given up first, while they take most of the room.
        const size_t size_of_callers = samples.stacks.size() + samples.frames.size();
        if (size_of_callers > most_entries / 2 && rare.of_stacks <= total)
            rare.of_stacks *= 2;
        else
            rare.of_places *= 2;
        rare.of_stacks = std::max(rare.of_stacks, rare.of_places);
        samples = rare_sample_folder(samples, rare).fold();
    }
}

} // namespace op
