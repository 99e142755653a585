#include "libpp/output/call_graph.h"
#include "libpp/output/difference.h"
#include "libpp/output/writers.h"
#include "libpp/select/times.h"
#include "libpp/sources/source_doubts.h"

#include <nlohmann/json.hpp>

namespace op {
namespace {

using nlohmann::json;

const char* const page_template =
#include "report_html.inc"
    ;
const char* const page_style =
#include "report_css.inc"
    ;
const char* const page_script =
#include "report_js.inc"
    ;

const char* colour_class_of(image_kind kind)
{
    switch (kind) {
    case image_kind::kernel:
        return "kernel";
    case image_kind::module:
        return "module";
    case image_kind::bpf:
    case image_kind::anonymous:
        return "jit";
    case image_kind::unknown:
    case image_kind::truncated:
        return "other";
    default:
        return "user";
    }
}

/// The data that report.js reads. Frames are told apart by name and image, so that two profiles share one
/// tree.
class page_data {
public:
    page_data(const profile& p, const profile* baseline)
        : pairing_(baseline ? std::optional(name_pairing(*baseline, p)) : std::nullopt)
    {
    }

    /// Returns each function's frame. Samples are flat quadruples of node, event, slot and weight.
    std::vector<u32> add_profile(const profile& p, json& samples)
    {
        std::vector<u32> labels;
        std::map<std::pair<u32, std::string>, u32> namesakes;
        for (u32 number = 0; number < p.functions.size(); ++number) {
            const binary& b = p.binary_of(number);
            const function& f = p.functions[number];
            const u32 twin = pairing_ || f.inlined_into != no_index
                                 ? 0
                                 : namesakes[{f.binary, f.name}]++; // static functions of one name
            labels.push_back(frames_.add({p.frame_name(number), pairing_ ? (*pairing_)(b.path) : b.name,
                                          colour_class_of(b.kind), twin}));
        }
        const function_stacks stacks(p);
        tsl::robin_map<u64, u32, number_hash> known;
        count_table counts;
        std::vector<u32> path;
        for (const stack_row& row : p.stack_rows) {
            const std::string& app = p.data.samples.contexts[row.context].app;
            const u32 root = tree_.child(
                0, frames_.add({pairing_ && !app.empty() ? (*pairing_)(printable(app)) : p.process_name(row),
                                "", "process", 0}));
            u32 node = stacks.nodes[row.node];
            for (; node != 0 && !known.contains(u64{root} << 32 | node); node = stacks.tree[node].parent)
                path.push_back(node);
            u32 here = node == 0 ? root : known.at(u64{root} << 32 | node);
            for (; !path.empty(); path.pop_back())
                known[u64{root} << 32 | path.back()] = here =
                    tree_.child(here, labels[stacks.tree[path.back()].label]);
            counts.add(events_.add(printable(p.event_of(p.classes[row.klass]).name)),
                       u64{here} << 16 | p.data.samples.contexts[row.context].period, row.amount);
        }
        samples = json::array();
        for (const auto& entry : counts.entries())
            for (const u64 value :
                 {entry.place >> 16, u64{entry.context}, entry.place & 0xffff, entry.amount.weight})
                samples.push_back(value);
        return labels;
    }

    void finish(json& data) const
    {
        for (const auto& [name, image, kind, twin] : frames_)
            data["frames"].push_back({name, image, kind});
        for (u32 node = 0; node < tree_.size(); ++node) {
            data["parents"].push_back(node - tree_[node].parent);
            data["labels"].push_back(tree_[node].label);
        }
        data["events"] = events_.values();
    }

private:
    std::optional<name_pairing> pairing_;
    interner<std::tuple<std::string, std::string, std::string, u32>> frames_;
    interner<std::string> events_;
    prefix_tree tree_;
};

/// The sampled lines with a few around them.
json excerpt_lines(const std::map<u32, u64>& counts, const strings& text)
{
    constexpr u32 context_lines = 4;
    std::map<u32, u64> shown = counts;
    for (const auto& [line, count] : counts)
        for (u32 near = line - std::min(line - 1, context_lines);
             line != 0 && near <= std::min<size_t>(line + context_lines, text.size()); ++near)
            shown.try_emplace(near, 0);
    json lines;
    for (const auto& [line, count] : shown)
        lines.push_back({line, count,
                         line == 0             ? strf("/* {} */", line_zero_text)
                         : line <= text.size() ? text[line - 1].substr(0, 400)
                                               : ""});
    return lines;
}

/// The page is read without stderr at hand, so it tells of a doubt itself.
std::string excerpt_title(const sampled_source& source, const source_match& match)
{
    if (match.doubt == source_doubt::none)
        return source.shown;
    return strf("{} (from {}, which {})", source.shown, match.file->path,
                match.is_guess() ? "is only a guess" : "has changed since the build");
}

/// For each hot function, an excerpt of each file that it has samples in.
json source_excerpts(const profile& p, const std::vector<u32>& labels, const source_search& search)
{
    constexpr size_t most_functions = 100;
    source_finder finder(p, search);
    using titled_file = std::pair<std::string, const source_file*>;
    std::map<u32, std::map<titled_file, std::map<u32, u64>>> sampled;
    for (const symbol_row* row : arrange_rows(p, p.rows, {})) {
        const u32 frame = labels[row->function];
        if (sampled.size() == most_functions && !sampled.contains(frame))
            continue;
        for (const address_row& address : row->addresses) {
            const site_frame& place = p.sites[address.site].frames[0];
            if (place.source == no_index)
                continue;
            const sampled_source& source = p.source_files[place.source];
            const source_match& match = finder.find(source);
            sampled[frame][{excerpt_title(source, match), match.file}][place.where.line] +=
                sum_of(address.counts).count;
        }
    }
    json excerpts = json::object();
    const strings no_text;
    for (const auto& [frame, files] : sampled) {
        for (const auto& [titled, counts] : files) {
            const auto& [title, file] = titled;
            excerpts[std::to_string(frame)].push_back(
                {{"path", printable(title)},
                 {"found", file != nullptr},
                 {"lines", excerpt_lines(counts, file ? file->lines : no_text)}});
        }
    }
    warn_about_doubts(finder, false);
    return excerpts;
}

} // namespace

void write_html(const profile& p, const profile* baseline, const std::vector<time_span>& timeline,
                const source_search& search, output& out)
{
    json data = {{"header", header_lines(p)},
                 {"slots", json::array()},
                 {"frames", json::array()},
                 {"host", printable(distinct_cpus(p).at(0)->host)}};
    data["unit"] = p.event_of(p.classes[0]).weighted ? "events" : "samples";
    page_data page(p, baseline);
    data["sources"] = source_excerpts(p, page.add_profile(p, data["samples"]), search);
    if (baseline)
        page.add_profile(*baseline, data["baseline"]);
    page.finish(data);
    for (const time_span& slot : timeline)
        data["slots"].push_back({format_time(slot.start), format_time(slot.end), slot.length() / 1'000'000});
    // With no "<" left in it, no name can end the element that holds the data.
    std::string safe;
    for (const char c : data.dump(-1, ' ', false, json::error_handler_t::replace))
        c == '<' ? safe += "\\u003c" : safe += c;
    std::string_view rest = page_template;
    for (const auto& [mark, text] : {std::pair<std::string_view, std::string_view>("/*STYLE*/", page_style),
                                     {"/*DATA*/", safe},
                                     {"/*SCRIPT*/", page_script}}) {
        out.write(rest.substr(0, rest.find(mark)));
        out.write(text);
        rest.remove_prefix(rest.find(mark) + mark.size());
    }
    out.write(rest);
}

} // namespace op
