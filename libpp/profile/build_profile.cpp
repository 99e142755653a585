#include "libpp/profile/build_profile.h"

#include "libop/legacy/oprofile_session.h"
#include "libpp/profile/sample_selection.h"
#include "libpp/profile/site_resolver.h"
#include "libutil++/os/progress.h"

#include <tsl/robin_map.h>

namespace op {
namespace {

/// A file on the command line that has another path than the sampled one still names the image of the same
/// build.
void add_images_of_named_files(const loaded_samples& samples, const strings& files, specification& spec)
{
    for (const std::string& path : files) {
        const auto by_name = [&](const image_samples& one) {
            return names_image(absolute_path(path), one.image.name, one.image.kind);
        };
        const unique_fd file = std::any_of(samples.images.begin(), samples.images.end(), by_name)
                                   ? unique_fd()
                                   : open_regular(path);
        const auto elf = file ? elf_file::map(file.get()) : std::nullopt;
        for (size_t i = 0; elf && i < samples.images.size(); ++i) {
            const image& one = samples.images[i].image;
            if (one.content == fingerprint() ? base_name(one.name) == base_name(path)
                                             : compare_content(one, file.get(), *elf) == file_fault::none)
                spec.images.push_back(one.name);
        }
    }
}

class profile_builder {
public:
    profile_builder(profile& p, const specification& spec, const profile_options& options,
                    image_opener& opener)
        : p_(p), samples_(p.data.samples), options_(options), selection_(p, spec, options),
          resolver_(p, options, opener)
    {
    }

    void build()
    {
        progress resolving("resolving images");
        for (u32 image = 0; image < samples_.images.size(); ++image) {
            resolving.show(image, samples_.images.size());
            add_image(image);
        }
        if (options_.stacks) {
            add_stacks();
            add_arcs();
            number_callers_apps();
        }
        for (symbol_row& row : p_.rows)
            std::sort(row.addresses.begin(), row.addresses.end(),
                      [&](auto& a, auto& b) { return p_.sites[a.site].address < p_.sites[b.site].address; });
    }

private:
    static constexpr size_t ahead = 8; ///< entries between a prefetch and its use

    /// Where samples of one context in one image go; `app` is no_index if they are not selected.
    struct destination {
        u32 app = no_index;
        u32 klass = 0;
    };

    destination destination_of(u32 context_number, u32 image)
    {
        const auto [known, fresh] = destinations_.try_emplace(u64{context_number} << 32 | image);
        if (const u32 klass = fresh ? selection_.class_in(context_number, image) : no_index;
            klass != no_index)
            known.value() = {app_of(context_number, image), klass};
        return known->second;
    }

    u32 app_of(u32 context_number, u32 image)
    {
        const std::string_view app =
            p_.separating_app(samples_.contexts[context_number], samples_.images[image].image);
        const u32 binary = resolver_.binary_of(image);
        return p_.apps.add(options_.merge_lib || app.empty() ? p_.binaries[binary].path : printable(app));
    }

    template <typename Row>
    Row& row_in(std::vector<Row>& rows, tsl::robin_map<u64, u32, number_hash>& numbers, u32 app, u32 subject)
    {
        const auto [known, fresh] =
            numbers.try_emplace(u64{app} << 32 | subject, static_cast<u32>(rows.size()));
        if (fresh)
            rows.push_back({app, subject, tallies(p_.classes.size())});
        return rows[known->second];
    }

    /// False if -i or -e leaves the samples out.
    bool add_to_symbol(u32 image, const count_table::entry& entry, destination to)
    {
        const frame place{image, location::from_bits(entry.place)};
        const u32 site = options_.needs_sites() ? resolver_.site_of(place) : no_index;
        const site_frame bare{site == no_index ? resolver_.function_at(place) : no_index};
        const site_frame& innermost = site == no_index ? bare : p_.sites[site].frames[0];
        const function& f = p_.functions[innermost.function];
        if (!f.selected && !options_.filter_keeps_stacks)
            return false;
        symbol_row& row = row_in(p_.rows, symbol_rows_, to.app, innermost.function);
        row.counts[to.klass] += entry.amount;
        if (options_.addresses) {
            const auto [known, fresh] =
                address_rows_.try_emplace(u64{to.app} << 32 | site, static_cast<u32>(row.addresses.size()));
            if (fresh)
                row.addresses.push_back({site, tallies(p_.classes.size())});
            row.addresses[known->second].counts[to.klass] += entry.amount;
        }
        p_.binaries[f.binary].unnamed += f.found ? 0 : entry.amount.count;
        p_.binaries[f.binary].count_without_line(f, innermost.where, entry.amount.count);
        if (options_.stacks &&
            p_.data.recordings[samples_.contexts[entry.context].recording].callgraph_depth == 0)
            p_.stack_rows.push_back(
                {p_.stacks.child(0, site), to.app, to.klass, entry.context, entry.amount});
        return true;
    }

    void add_to_rows(u32 image, const count_table::entry& entry, destination to)
    {
        if (options_.symbols && !add_to_symbol(image, entry, to))
            return;
        const u32 binary = resolver_.binary_of(image);
        row_in(p_.image_rows, image_rows_, to.app, binary).counts[to.klass] += entry.amount;
        p_.binaries[binary].samples += entry.amount.count;
        p_.totals[to.klass] += entry.amount;
    }

    void add_image(u32 image)
    {
        const auto& entries = samples_.images[image].counts.entries();
        for (size_t i = 0; i < entries.size(); ++i) {
            const count_table::entry& entry = entries[i];
            if (i + ahead < entries.size())
                resolver_.expect({image, location::from_bits(entries[i + ahead].place)});
            if (const destination to = destination_of(entry.context, image); to.app != no_index)
                add_to_rows(image, entry, to);
        }
    }

    /// A stack that only a caller selects is not among the flat counts, so this adds it to the rows.
    destination destination_of_stack(const count_table::entry& entry)
    {
        const auto node = static_cast<u32>(entry.place);
        const frame leaf = samples_.frames[samples_.stacks[node].label];
        if (const destination own = destination_of(entry.context, leaf.image); own.app != no_index)
            return own;
        const u32 klass = selection_.class_by_caller(entry.context, node);
        if (klass == no_index)
            return {};
        const destination to{app_of(entry.context, leaf.image), klass};
        add_to_rows(leaf.image, {entry.context, leaf.where.bits(), entry.amount}, to);
        return to;
    }

    void add_stacks()
    {
        std::vector<u32> nodes(samples_.stacks.size(), no_index), sites(samples_.frames.size(), no_index),
            path;
        nodes[0] = 0;
        p_.stacks.reserve(p_.stacks.size() + nodes.size());
        p_.stack_rows.reserve(p_.stack_rows.size() + samples_.stack_counts.entries().size());
        const auto& entries = samples_.stack_counts.entries();
        for (size_t i = 0; i < entries.size(); ++i) {
            const count_table::entry& entry = entries[i];
            if (i + ahead < entries.size())
                resolver_.expect(
                    samples_.frames[samples_.stacks[static_cast<u32>(entries[i + ahead].place)].label]);
            const auto leaf = static_cast<u32>(entry.place);
            const destination to = destination_of_stack(entry);
            if (to.app == no_index)
                continue;
            for (u32 node = leaf; nodes[node] == no_index; node = samples_.stacks[node].parent)
                path.push_back(node);
            for (; !path.empty(); path.pop_back()) {
                const prefix_tree::node& node = samples_.stacks[path.back()];
                if (sites[node.label] == no_index)
                    sites[node.label] = resolver_.site_of(samples_.frames[node.label]);
                nodes[path.back()] = p_.stacks.append(nodes[node.parent], sites[node.label]);
            }
            if (options_.filter_keeps_stacks ||
                (options_.include_symbols.empty() && options_.exclude_symbols.empty()) ||
                p_.functions[p_.sites[p_.stacks[nodes[leaf]].label].frames[0].function].selected)
                p_.stack_rows.push_back({nodes[leaf], to.app, to.klass, entry.context, entry.amount});
        }
    }

    /// Callers may lie in images, and so under applications, that have no samples of their own.
    void number_callers_apps()
    {
        p_.merges_apps = options_.merge_lib;
        for (const loaded_context& c : samples_.contexts)
            p_.context_apps.push_back(p_.apps.add(printable(c.app())));
        for (const binary& b : p_.binaries)
            p_.binary_apps.push_back(p_.apps.add(b.path));
    }

    void add_arcs()
    {
        const auto is_missing = [&](u32 site) {
            return p_.binary_of(p_.sites[site].frames[0].function).opened->lacks_file;
        };
        for (const arc& a : samples_.arcs) {
            const destination to = destination_of(a.context, a.caller.image);
            if (to.app == no_index)
                continue;
            const u32 caller = resolver_.site_of(a.caller), callee = resolver_.site_of(a.callee);
            if (is_missing(caller) || is_missing(callee))
                p_.arcs_left_out += a.count;
            else
                p_.arc_rows.push_back({to.app, to.klass, caller, callee, a.count});
        }
    }

    profile& p_;
    const loaded_samples& samples_;
    const profile_options& options_;
    sample_selection selection_;
    site_resolver resolver_;
    tsl::robin_map<u64, destination, number_hash> destinations_;
    tsl::robin_map<u64, u32, number_hash> image_rows_, symbol_rows_, address_rows_;
};

} // namespace

profile build_profile(session_contents data, specification spec, const profile_options& options,
                      image_opener& opener)
{
    profile p{std::move(data)};
    if (!spec.images.empty()) {
        strings files;
        std::copy_if(spec.words.begin(), spec.words.end(), std::back_inserter(files),
                     [](auto& word) { return path_exists(word); });
        add_images_of_named_files(p.data.samples, files, spec);
    }
    profile_builder(p, spec, options, opener).build();
    return p;
}

} // namespace op
