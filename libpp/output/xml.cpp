#include "libpp/output/call_graph.h"
#include "libpp/output/writers.h"

#include <sstream>

#include <pugixml.hpp>

namespace op {
namespace {

using pugi::xml_node;

void set(xml_node node, const char* name, const std::string& value)
{
    node.append_attribute(name) = value.c_str();
}

void set(xml_node node, const char* name, u64 value)
{
    set(node, name, std::to_string(value));
}

class xml_report {
public:
    xml_report(const profile& p, const layout& how, bool with_calls) : p_(p), how_(how)
    {
        if (with_calls)
            graph_.emplace(p);
        for (const sample_class& c : p.classes) {
            events_.add(c.event);
            columns_.add({c.event, c.cpu, c.cgroup});
        }
    }

    void build(xml_node root, const report_request& request)
    {
        add_setup(root, request);
        rows_ = arrange_rows(p_, graph_ ? graph_->rows : p_.rows, {.threshold = how_.threshold});
        if (std::any_of(p_.classes.begin(), p_.classes.end(), [](auto& c) { return c.tgid >= 0; }))
            add_processes(root);
        else
            add_binaries(root);
        add_tables(root);
    }

private:
    using class_filter = std::function<bool(const sample_class&)>;

    void add_setup(xml_node root, const report_request& request)
    {
        const recording_info& info = p_.data.recordings[0];
        set(root, "schemaversion", "3.1");
        set(root, "cputype", printable(info.architecture));
        set(root, "processor", printable(info.cpu_name));
        interner<i32> cpus;
        for (const sample_class& c : p_.classes)
            cpus.add(c.cpu);
        if (cpus[0] >= 0)
            set(root, "separatedcpus", cpus.size());
        set(root, "mhz", strf("{}", static_cast<double>(info.cpu_khz) / 1000));
        set(root, "title", request.command_line);
        const xml_node options = root.append_child("options");
        const profile_options& o = request.options;
        strings merged;
        for (const auto& [on, word] : {std::pair(o.merge_cpu, "cpu"),
                                       {o.merge_lib, "lib"},
                                       {o.merge_tid, "tid"},
                                       {o.merge_tgid, "tgid"},
                                       {o.merge_unit_mask, "unitmask"}})
            if (on)
                merged.emplace_back(word);
        const auto flag = [](bool on) { return std::string(on ? "true" : ""); };
        for (const auto& [name, value] : {std::pair("session", join(request.terms, " ")),
                                          {"debuginfo", flag(how_.debug_info)},
                                          {"details", flag(how_.details)},
                                          {"excludedependent", flag(o.exclude_dependent)},
                                          {"excludesymbols", join(o.exclude_symbols, ",")},
                                          {"includesymbols", join(o.include_symbols, ",")},
                                          {"imagepath", join(request.image_path, ",")},
                                          {"merge", join(merged, ",")}})
            if (!value.empty())
                set(options, name, printable(value));
        xml_node setup = root.append_child("setup");
        for (u32 id = 0; id < events_.size(); ++id) {
            const event& e = p_.data.samples.events[events_[id]];
            const xml_node node = setup.append_child("eventsetup");
            set(node, "id", id);
            set(node, "eventname", printable(e.name));
            set(node, "unitmask", e.unit_mask);
            set(node, "setupcount", e.count);
        }
        xml_node classes = columns_.size() > 1 ? root.append_child("classes") : xml_node();
        for (u32 id = 0; classes && id < columns_.size(); ++id) {
            const auto& [event, cpu, cgroup] = columns_[id];
            const xml_node node = classes.append_child("class");
            set(node, "name", strf("c{}", id));
            if (cpu >= 0)
                set(node, "cpu", static_cast<u64>(cpu));
            if (events_.size() > 1)
                set(node, "event", events_.add(event));
            if (!cgroup.empty())
                set(node, "cgroup", cgroup);
        }
    }

    void add_count(xml_node parent, size_t klass, u64 count)
    {
        xml_node node = parent.append_child("count");
        const sample_class& c = p_.classes[klass];
        if (columns_.size() > 1)
            set(node, "class", strf("c{}", columns_.add({c.event, c.cpu, c.cgroup})));
        node.text() = strf("\n{}", count).c_str();
    }

    void add_counts(xml_node parent, const tallies& counts, const class_filter& wanted)
    {
        for (size_t klass = 0; klass < counts.size(); ++klass)
            if (counts[klass].count != 0 && wanted(p_.classes[klass]))
                add_count(parent, klass, counts[klass].count);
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
                add_count(data, klass, address->counts[klass].count);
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
    interner<u32> events_, symbols_;
    interner<std::tuple<u32, i32, std::string>> columns_; ///< XML's classes: threads are elements instead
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
