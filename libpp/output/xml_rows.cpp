#include "libpp/output/xml_rows.h"

#include "libpp/output/row_order.h"
#include "libpp/output/xml_symbol_elements.h"

#include <numeric>
#include <set>

namespace op {
namespace {

/// The rows that one set of elements is made from.
struct xml_section {
    std::vector<const image_row*> images;
    std::vector<const symbol_row*> symbols;
};

class xml_row_writer {
public:
    xml_row_writer(const profile& sampled, const layout& how, const xml_classes& classes,
                   xml_symbols& symbols)
        : sampled_(sampled), how_(how), classes_(classes), elements_(sampled, how, classes, symbols),
          all_classes_(sampled.classes.size())
    {
        std::iota(all_classes_.begin(), all_classes_.end(), 0);
    }

    void write(xml_node root)
    {
        std::vector<xml_section> by_group(sampled_.groups.size());
        for (const image_row& row : sampled_.image_rows)
            by_group[row.group].images.push_back(&row);
        const layout order{.threshold = how_.threshold};
        for (const symbol_row* row : arrange_rows(sampled_, elements_.rows(), order))
            by_group[row->group].symbols.push_back(row);
        for (const u32 group : arrange_groups(sampled_, order))
            add_section(sampled_.is_grouped() ? add_group(root, group) : root, by_group[group]);
    }

private:
    xml_node add_group(xml_node root, u32 group) const
    {
        xml_node node = root.append_child("group");
        for (size_t key = 0; key < sampled_.group_keys.size(); ++key) {
            const xml_node element = node.append_child("label");
            add_attribute(element, "key", sampled_.group_keys[key]);
            add_attribute(element, "value", sampled_.groups[group].values[key]);
        }
        classes_.add_counts(node, sampled_.groups[group].counts, all_classes_);
        return node;
    }

    void add_section(xml_node parent, const xml_section& section)
    {
        std::map<u32, xml_section> by_app;
        for (const image_row* row : section.images)
            by_app[row->app].images.push_back(row);
        for (const symbol_row* row : section.symbols)
            by_app[row->app].symbols.push_back(row);
        if (std::ranges::any_of(sampled_.classes, [](const sample_class& one) { return one.tgid >= 0; }))
            add_processes(parent, by_app);
        else
            add_binaries(parent, by_app);
    }

    void add_binaries(xml_node parent, const std::map<u32, xml_section>& by_app)
    {
        for (const auto& [app, rows] : by_app) {
            const xml_node node = parent.append_child("binary");
            add_attribute(node, "name", sampled_.apps[app]);
            add_images(node, app, rows, all_classes_, /*parent_is_own_image=*/true);
            if (!node.first_child())
                parent.remove_child(node);
        }
    }

    void add_processes(xml_node parent, const std::map<u32, xml_section>& by_app)
    {
        std::map<u32, tallies> app_counts;
        for (const auto& [app, rows] : by_app)
            for (const image_row* row : rows.images)
                add_to(app_counts[app], row->counts);
        std::map<std::pair<i32, u32>, std::set<i32>> threads; // by process id and application
        for (const auto& [app, counts] : app_counts)
            for (size_t klass = 0; klass < counts.size(); ++klass)
                if (counts[klass].count != 0)
                    threads[{sampled_.classes[klass].tgid, app}].insert(sampled_.classes[klass].tid);

        for (const auto& [key, thread_ids] : threads) {
            const auto [tgid, app] = key;
            xml_node process = parent.append_child("process");
            add_attribute(process, "pid", std::to_string(tgid));
            add_attribute(process, "name", sampled_.apps[app]);
            classes_.add_counts(process, app_counts[app], classes_of(tgid, std::nullopt));
            for (const i32 tid : thread_ids) {
                const class_numbers wanted = classes_of(tgid, tid);
                const xml_node thread = process.append_child("thread");
                add_attribute(thread, "tid", tid < 0 ? "all" : std::to_string(tid));
                classes_.add_counts(thread, app_counts[app], wanted);
                add_images(thread, app, by_app.at(app), wanted, /*parent_is_own_image=*/false);
            }
        }
    }

    class_numbers classes_of(i32 tgid, std::optional<i32> tid) const
    {
        class_numbers found;
        for (size_t klass = 0; klass < sampled_.classes.size(); ++klass) {
            const sample_class& one = sampled_.classes[klass];
            if (one.tgid == tgid && (!tid || one.tid == *tid))
                found.push_back(klass);
        }
        return found;
    }

    /// Each image is a <module>, except that a <binary> itself stands for the application's own image.
    void add_images(xml_node parent, u32 app, const xml_section& rows, const class_numbers& wanted,
                    bool parent_is_own_image)
    {
        std::map<std::pair<bool, u32>, xml_section> by_image; // the application's own image sorts first
        const auto key_of = [&](u32 binary_number) {
            return std::pair(!sampled_.is_own_image(app, binary_number), binary_number);
        };
        for (const image_row* row : rows.images)
            if (has_samples_in(row->counts, wanted))
                by_image[key_of(row->binary)].images.push_back(row);
        for (const symbol_row* row : rows.symbols)
            if (elements_.is_shown(*row, wanted))
                by_image[key_of(sampled_.functions[row->function].binary)].symbols.push_back(row);

        for (const auto& [key, contents] : by_image) {
            const auto [is_dependent, binary_number] = key;
            const bool is_parent = parent_is_own_image && !is_dependent && key == by_image.begin()->first;
            const xml_node node =
                is_parent ? parent : add_xml_module(parent, sampled_.binaries[binary_number]);
            for (const image_row* row : contents.images)
                classes_.add_counts(node, row->counts, wanted);
            for (const symbol_row* row : contents.symbols)
                elements_.add_symbol(node, *row, wanted);
        }
    }

    const profile& sampled_;
    const layout& how_;
    const xml_classes& classes_;
    xml_symbol_elements elements_;
    class_numbers all_classes_;
};

} // namespace

void add_xml_rows(xml_node root, const profile& sampled, const layout& how, const xml_classes& classes,
                  xml_symbols& symbols)
{
    xml_row_writer(sampled, how, classes, symbols).write(root);
}

} // namespace op
