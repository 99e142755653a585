#include "libpp/output/xml_rows.h"

#include "libpp/output/call_graph.h"
#include "libpp/output/row_order.h"

#include <numeric>
#include <set>

namespace op {
namespace {

/// The numbers of the classes whose counts an element shows: all, or those of one process or thread.
using class_numbers = std::vector<size_t>;

bool has_samples_in(const tallies& counts, const class_numbers& wanted)
{
    return std::ranges::any_of(wanted, [&](size_t klass) { return counts[klass].count != 0; });
}

/// The rows that one set of elements is made from.
struct xml_section {
    std::vector<const image_row*> images;
    std::vector<const symbol_row*> symbols;
};

class xml_row_writer {
public:
    xml_row_writer(const profile& sampled, const layout& how, const xml_classes& classes,
                   xml_symbols& symbols)
        : sampled_(sampled), how_(how), classes_(classes), symbols_(symbols)
    {
        if (how.call_graph)
            graph_ = build_call_graph(sampled);
    }

    void write(xml_node root)
    {
        xml_section all;
        for (const image_row& row : sampled_.image_rows)
            all.images.push_back(&row);
        all.symbols =
            arrange_rows(sampled_, graph_ ? graph_->rows : sampled_.rows, {.threshold = how_.threshold});
        add_section(root, all);
    }

private:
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
        class_numbers all(sampled_.classes.size());
        std::iota(all.begin(), all.end(), 0);
        for (const auto& [app, rows] : by_app) {
            const xml_node node = parent.append_child("binary");
            add_attribute(node, "name", sampled_.apps[app]);
            add_images(node, app, rows, all, /*parent_is_own_image=*/true);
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
            add_counts(process, app_counts[app], classes_of(tgid, std::nullopt));
            for (const i32 tid : thread_ids) {
                const class_numbers wanted = classes_of(tgid, tid);
                const xml_node thread = process.append_child("thread");
                add_attribute(thread, "tid", tid < 0 ? "all" : std::to_string(tid));
                add_counts(thread, app_counts[app], wanted);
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
            if (has_samples_in(row->counts, wanted) || makes_calls_in(*row, wanted))
                by_image[key_of(sampled_.functions[row->function].binary)].symbols.push_back(row);

        for (const auto& [key, contents] : by_image) {
            const auto [is_dependent, binary_number] = key;
            const bool is_parent = parent_is_own_image && !is_dependent && key == by_image.begin()->first;
            const xml_node node = is_parent ? parent : add_module(parent, binary_number);
            for (const image_row* row : contents.images)
                add_counts(node, row->counts, wanted);
            for (const symbol_row* row : contents.symbols)
                add_symbol(node, *row, wanted);
        }
    }

    bool makes_calls_in(const symbol_row& row, const class_numbers& wanted) const
    {
        return graph_ && std::ranges::any_of(graph_->entry_of(row).callees, [&](const auto& callee) {
                   return has_samples_in(callee.second, wanted);
               });
    }

    xml_node add_module(xml_node parent, u32 binary_number) const
    {
        const xml_node node = parent.append_child("module");
        add_attribute(node, "name", sampled_.binaries[binary_number].path);
        return node;
    }

    xml_node add_reference(xml_node parent, u32 function_number)
    {
        const xml_node node = parent.append_child("symbol");
        add_attribute(node, "idref", symbols_.id_of(function_number));
        return node;
    }

    void add_symbol(xml_node parent, const symbol_row& row, const class_numbers& wanted)
    {
        xml_node node = add_reference(parent, row.function);
        if (how_.details)
            add_detail_range(node, row, wanted);
        if (graph_) {
            const call_graph::entry& entry = graph_->entry_of(row);
            add_calls(node.append_child("callers"), row, entry.callers, wanted);
            const xml_node callees = node.append_child("callees");
            add_calls(callees, row, entry.callees, wanted);
            const xml_node self = add_reference(callees, row.function);
            add_attribute(self, "self", "true");
            add_counts(self, row.counts, wanted);
        }
        add_counts(node, row.counts, wanted);
    }

    void add_detail_range(xml_node node, const symbol_row& row, const class_numbers& wanted)
    {
        const u32 id = symbols_.id_of(row.function);
        const size_t first = symbols_.detail_count(id);
        for (const address_row& address : row.addresses)
            for (const size_t klass : wanted)
                if (address.counts[klass].count != 0)
                    symbols_.add_detail(id, address, klass);
        if (symbols_.detail_count(id) > first) {
            add_attribute(node, "detaillo", first);
            add_attribute(node, "detailhi", symbols_.detail_count(id) - 1);
        }
    }

    void add_calls(xml_node list, const symbol_row& row, const call_graph::calls& calls,
                   const class_numbers& wanted)
    {
        for (const auto& [other_row, counts] : calls) {
            if (!has_samples_in(counts, wanted))
                continue;
            const u32 other = graph_->rows[other_row].function;
            const u32 other_binary = sampled_.functions[other].binary;
            const bool is_in_same_image = other_binary == sampled_.functions[row.function].binary;
            const xml_node parent = is_in_same_image ? list : add_module(list, other_binary);
            add_counts(add_reference(parent, other), counts, wanted);
        }
    }

    void add_counts(xml_node parent, const tallies& counts, const class_numbers& wanted) const
    {
        for (const size_t klass : wanted)
            if (counts[klass].count != 0)
                classes_.add_count(parent, klass, counts[klass].count);
    }

    const profile& sampled_;
    const layout& how_;
    const xml_classes& classes_;
    xml_symbols& symbols_;
    std::optional<call_graph> graph_;
};

} // namespace

void add_xml_rows(xml_node root, const profile& sampled, const layout& how, const xml_classes& classes,
                  xml_symbols& symbols)
{
    xml_row_writer(sampled, how, classes, symbols).write(root);
}

} // namespace op
