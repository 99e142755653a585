#include "libpp/output/call_graph.h"
#include "libpp/output/writers.h"
#include "libpp/output/xml_classes.h"

#include <sstream>

namespace op {
namespace {

class xml_report {
public:
    xml_report(const profile& p, const layout& how, bool with_calls) : p_(p), how_(how), classes_(p)
    {
        if (with_calls)
            graph_.emplace(p);
    }

    void build(xml_node root, const report_request& request)
    {
        classes_.describe(root, how_, request);
        rows_ = arrange_rows(p_, graph_ ? graph_->rows : p_.rows, {.threshold = how_.threshold});
        if (std::any_of(p_.classes.begin(), p_.classes.end(), [](auto& c) { return c.tgid >= 0; }))
            add_processes(root);
        else
            add_binaries(root);
        add_tables(root);
    }

private:
    using class_filter = std::function<bool(const sample_class&)>;

    void add_counts(xml_node parent, const tallies& counts, const class_filter& wanted)
    {
        for (size_t klass = 0; klass < counts.size(); ++klass)
            if (counts[klass].count != 0 && wanted(p_.classes[klass]))
                classes_.add_count(parent, klass, counts[klass].count);
    }

    bool has_any(const tallies& counts, const class_filter& wanted) const
    {
        for (size_t klass = 0; klass < counts.size(); ++klass)
            if (counts[klass].count != 0 && wanted(p_.classes[klass]))
                return true;
        return false;
    }

    void add_calls(xml_node list, const symbol_row& row, const std::map<u32, tallies>& others,
                   const class_filter& wanted)
    {
        for (const auto& [other, counts] : others) {
            const u32 function = graph_->rows[other].function;
            if (!has_any(counts, wanted))
                continue;
            xml_node parent = list;
            if (p_.functions[function].binary != p_.functions[row.function].binary)
                set(parent = list.append_child("module"), "name", p_.binary_of(function).path);
            const xml_node node = parent.append_child("symbol");
            set(node, "idref", symbols_.add(function));
            add_counts(node, counts, wanted);
        }
    }

    void add_symbol(xml_node parent, const symbol_row& row, const class_filter& wanted)
    {
        xml_node node = parent.append_child("symbol");
        const u32 id = symbols_.add(row.function);
        set(node, "idref", id);
        auto& details = details_[id];
        const size_t first = details.size();
        for (const address_row& address : row.addresses)
            for (size_t klass = 0; how_.details && klass < p_.classes.size(); ++klass)
                if (address.counts[klass].count != 0 && wanted(p_.classes[klass]))
                    details.emplace_back(&address, klass);
        if (details.size() > first) {
            set(node, "detaillo", first);
            set(node, "detailhi", details.size() - 1);
        }
        if (graph_) {
            add_calls(node.append_child("callers"), row, graph_->entry_of(&row).callers, wanted);
            xml_node callees = node.append_child("callees");
            add_calls(callees, row, graph_->entry_of(&row).callees, wanted);
            const xml_node self = callees.append_child("symbol");
            set(self, "idref", id);
            set(self, "self", "true");
            add_counts(self, row.counts, wanted);
        }
        add_counts(node, row.counts, wanted);
    }

    /// One application's images, as modules; its own goes straight into `parent` if `own_is_parent`.
    void add_images(xml_node parent, u32 app, const class_filter& wanted, bool own_is_parent)
    {
        std::map<std::pair<bool, u32>, std::pair<tallies, std::vector<const symbol_row*>>> images;
        const auto image_of = [&](u32 binary) -> auto&
        {
            return images[{!p_.is_own_image(app, binary), binary}];
        };
        for (const image_row& row : p_.image_rows)
            if (row.app == app && has_any(row.counts, wanted))
                image_of(row.binary).first = row.counts;
        for (const symbol_row* row : rows_) {
            const auto calls = [&](auto& callee) { return has_any(callee.second, wanted); };
            if (row->app == app && (has_any(row->counts, wanted) ||
                                    (graph_ && std::any_of(graph_->entry_of(row).callees.begin(),
                                                           graph_->entry_of(row).callees.end(), calls))))
                image_of(p_.functions[row->function].binary).second.push_back(row);
        }
        for (const auto& [key, contents] : images) {
            xml_node node = parent;
            if (key.first || !std::exchange(own_is_parent, false))
                set(node = parent.append_child("module"), "name", p_.binaries[key.second].path);
            add_counts(node, contents.first, wanted);
            for (const symbol_row* row : contents.second)
                add_symbol(node, *row, wanted);
        }
    }

    void add_binaries(xml_node root)
    {
        for (u32 app = 0; app < p_.apps.size(); ++app) {
            const xml_node node = root.append_child("binary");
            set(node, "name", p_.apps[app]);
            add_images(
                node, app, [](auto&) { return true; }, true);
            if (!node.first_child())
                root.remove_child(node);
        }
    }

    void add_processes(xml_node root)
    {
        std::map<u32, tallies> by_app;
        for (const image_row& row : p_.image_rows)
            add_to(by_app[row.app], row.counts);
        std::map<std::pair<i32, u32>, std::map<i32, bool>> processes;
        for (const auto& [app, counts] : by_app)
            for (size_t klass = 0; klass < counts.size(); ++klass)
                if (counts[klass].count != 0)
                    processes[{p_.classes[klass].tgid, app}][p_.classes[klass].tid] = true;
        for (const auto& [key, threads] : processes) {
            const i32 tgid = key.first;
            xml_node process = root.append_child("process");
            set(process, "pid", std::to_string(tgid));
            set(process, "name", p_.apps[key.second]);
            add_counts(process, by_app[key.second], [&](auto& c) { return c.tgid == tgid; });
            for (const auto& thread_entry : threads) {
                const class_filter wanted = [&](auto& c) {
                    return c.tgid == tgid && c.tid == thread_entry.first;
                };
                const xml_node thread = process.append_child("thread");
                set(thread, "tid", thread_entry.first < 0 ? "all" : std::to_string(thread_entry.first));
                add_counts(thread, by_app[key.second], wanted);
                add_images(thread, key.second, wanted, false);
            }
        }
    }

    void add_location(xml_node node, const source_line& where, const std::string& known_file) const
    {
        if (how_.debug_info && where.line != 0 && where.file != known_file)
            set(node, "file", printable(where.file));
        if (how_.debug_info && where.line != 0)
            set(node, "line", where.line);
    }

    void add_tables(xml_node root)
    {
        xml_node symbols = root.append_child("symboltable");
        xml_node details = how_.details ? root.append_child("detailtable") : xml_node();
        xml_node bytes = how_.details ? root.append_child("bytestable") : xml_node();
        for (u32 id = 0; id < symbols_.size(); ++id) {
            const function& f = p_.functions[symbols_[id]];
            const xml_node node = symbols.append_child("symboldata");
            set(node, "id", id);
            set(node, "name", f.name);
            add_location(node, f.declared, "");
            set(node, "startingaddr", strf("{:08x}", f.start.value));
            if (details_[id].empty())
                continue;
            xml_node list = details.append_child("symboldetails");
            set(list, "id", id);
            u64 detail_id = 0;
            for (const auto& [address, klass] : details_[id]) {
                const xml_node data = list.append_child("detaildata");
                set(data, "id", detail_id++);
                set(data, "vmaoffset", strf("{:08x}", p_.shown_address(p_.sites[address->site])));
                add_location(data, p_.sites[address->site].frames[0].where, f.declared.file);
                classes_.add_count(data, klass, address->counts[klass].count);
            }
            if (std::string code = f.found ? to_hex(f.source->code_of(*f.found)) : ""; !code.empty()) {
                std::transform(code.begin(), code.end(), code.begin(),
                               [](char c) { return static_cast<char>(std::toupper(c)); });
                xml_node entry = bytes.append_child("bytes");
                set(entry, "id", id);
                entry.text() = ("\n" + code).c_str();
            }
        }
    }

    const profile& p_;
    const layout& how_;
    std::optional<call_graph> graph_;
    std::vector<const symbol_row*> rows_;
    xml_classes classes_;
    interner<u32> symbols_;
    std::map<u32, std::vector<std::pair<const address_row*, size_t>>> details_;
};

} // namespace

void write_xml(const profile& p, const layout& how, const report_request& request, bool call_graph,
               output& out)
{
    pugi::xml_document document;
    xml_report(p, how, call_graph).build(document.append_child("profile"), request);
    std::ostringstream stream;
    document.save(stream, "", pugi::format_indent | pugi::format_no_declaration);
    out.write("<?xml version=\"1.0\" ?>\n");
    const std::string text = stream.str();
    // Scripts expect OProfile's two spaces before an element's first attribute.
    for (std::string_view rest = text; !rest.empty();) {
        std::string line(take_until(rest, '\n'));
        if (line.starts_with('<') && line.find('=') != std::string::npos)
            line.insert(line.find(' '), " ");
        if (line.ends_with(" />"))
            line.erase(line.size() - 3, 1);
        out.print("{}\n", line);
    }
}

} // namespace op
