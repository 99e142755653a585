// The field numbers are those of pprof's profile.proto.
#include "libpp/output/writers.h"
#include "libpp/profile/events.h"
#include "libutil++/base/error.h"

#include <protozero/pbf_writer.hpp>
#include <zlib.h>

namespace op {
namespace {

using protozero::pbf_writer;

std::string gzipped(std::string bytes)
{
    z_stream stream{};
    constexpr int gzip_window = 15 + 16;
    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY);
    std::string packed(deflateBound(&stream, bytes.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(bytes.size());
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    const int state = deflate(&stream, Z_FINISH);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    if (state != Z_STREAM_END)
        fail("the profile is too large for the pprof format; narrow it with --since or an image's name");
    return packed;
}

class pprof_encoder {
public:
    explicit pprof_encoder(const profile& p) : p_(p), root_(bytes_) { texts_.add(""); }

    std::string encode()
    {
        add_types();
        for (const stack_row& row : p_.stack_rows)
            add_sample(row);
        add_mappings();
        for (size_t number = 0; number < p_.sites.size(); ++number)
            add_location(number);
        for (u32 number = 0; number < functions_.size(); ++number) {
            const auto& [function, file] = functions_[number];
            pbf_writer out(root_, 5);
            out.add_uint64(1, number + 1);
            out.add_int64(2, texts_.add(p_.frame_name(function)));
            // pprof demangles, and so shortens, a name that equals its system name.
            out.add_int64(3,
                          texts_.add(p_.functions[function].found ? p_.functions[function].system_name : ""));
            out.add_int64(4, file);
            out.add_int64(5, p_.functions[function].declared.line);
        }
        root_.add_int64(9, p_.data.covered.start);
        root_.add_int64(10, p_.data.sampled_time());
        for (const std::string& text : texts_)
            root_.add_string(6, text);
        return std::move(bytes_);
    }

private:
    void add_value_type(protozero::pbf_tag_type field, const std::string& type, const std::string& unit)
    {
        pbf_writer out(root_, field);
        out.add_int64(1, texts_.add(type));
        out.add_int64(2, texts_.add(unit));
    }

    /// The first value counts samples; each event has one more, in its own unit.
    void add_types()
    {
        add_value_type(1, "samples", "count");
        for (const sample_class& c : p_.classes)
            events_.add(c.event);
        for (const u32 number : events_) {
            const event& e = p_.data.samples.events[number];
            const bool is_time = counts_time(e);
            for (const protozero::pbf_tag_type field : {1U, 11U})
                if (field == 1 || number == events_[0])
                    add_value_type(field, is_time && number == events_[0] ? "cpu" : printable(e.name),
                                   is_time ? "nanoseconds" : "count");
        }
        const event& first = p_.data.samples.events[events_[0]];
        root_.add_int64(12, first.weighted ? 1 : static_cast<i64>(first.count));
    }

    void add_sample(const stack_row& row)
    {
        const sample_class& c = p_.classes[row.klass];
        const event& e = p_.event_of(c);
        std::vector<u64> locations, values(events_.size() + 1);
        for (u32 node = row.node; node != 0; node = p_.stacks[node].parent)
            locations.push_back(p_.stacks[node].label + 1);
        values[0] = row.amount.count;
        values[events_.add(c.event) + 1] = e.weighted ? row.amount.weight : row.amount.count * e.count;
        pbf_writer out(root_, 2);
        out.add_packed_uint64(1, locations.begin(), locations.end());
        out.add_packed_uint64(2, values.begin(), values.end());
        const auto label = [&](const char* key, const std::string& value) {
            if (value.empty())
                return;
            pbf_writer pair(out, 3);
            pair.add_int64(1, texts_.add(key));
            pair.add_int64(2, texts_.add(printable(value)));
        };
        label("host", p_.data.recordings[p_.data.samples.contexts[row.context].recording].host);
        label("application", p_.process_name(row));
        label("event", e.name);
        label("cgroup", c.cgroup);
        for (const auto& [key, number] : {std::pair("cpu", c.cpu), {"tgid", c.tgid}, {"tid", c.tid}})
            label(key, number < 0 ? "" : std::to_string(number));
    }

    /// pprof takes the first mapping for the main program. Addresses are link-time ones, so mappings may
    /// overlap.
    void add_mappings()
    {
        std::map<u32, std::pair<const site*, u64>> extents; // the lowest site, and the highest address
        for (const site& s : p_.sites) {
            auto& [lowest, highest] = extents[p_.functions[s.frames[0].function].binary];
            lowest = !lowest || p_.shown_address(s) < p_.shown_address(*lowest) ? &s : lowest;
            highest = std::max(highest, p_.shown_address(s));
        }
        std::vector<u32> order;
        for (const auto& [number, extent] : extents)
            order.push_back(number);
        const auto rank = [&](u32 number) {
            const binary& b = p_.binaries[number];
            return std::pair(b.kind == image_kind::file && b.name.find(".so") == std::string::npos,
                             b.samples);
        };
        std::stable_sort(order.begin(), order.end(), [&](u32 a, u32 b) { return rank(a) > rank(b); });
        for (const u32 number : order) {
            const binary& b = p_.binaries[number];
            const auto& [lowest, highest] = extents[number];
            const u64 into_page = std::min(p_.shown_address(*lowest) % 4096, lowest->offset.value);
            pbf_writer out(root_, 3);
            out.add_uint64(1, number + 1);
            out.add_uint64(2, p_.shown_address(*lowest) - into_page);
            out.add_uint64(3, highest + 1);
            out.add_uint64(4, b.kind == image_kind::file ? lowest->offset.value - into_page : 0);
            out.add_int64(5, texts_.add(b.path));
            out.add_int64(6, texts_.add(to_hex(p_.data.samples.images[b.image].image.content.build_id)));
            out.add_bool(7, true);
            for (const protozero::pbf_tag_type has_files_lines_inlines : {8U, 9U, 10U})
                out.add_bool(has_files_lines_inlines, b.opened && !b.opened->lines_from.empty());
        }
    }

    void add_location(size_t number)
    {
        const site& s = p_.sites[number];
        pbf_writer out(root_, 4);
        out.add_uint64(1, number + 1);
        out.add_uint64(2, p_.functions[s.frames[0].function].binary + 1);
        out.add_uint64(3, p_.shown_address(s));
        for (const site_frame& level : s.frames) {
            pbf_writer line(out, 4);
            line.add_uint64(1, functions_.add({level.function, texts_.add(printable(level.where.file))}) + 1);
            line.add_int64(2, level.where.line);
        }
    }

    const profile& p_;
    std::string bytes_;
    pbf_writer root_;
    interner<std::string> texts_;
    interner<u32> events_;
    interner<std::pair<u32, u32>> functions_; ///< ours, and a file's name
};

} // namespace

void write_pprof(const profile& p, output& out)
{
    out.write(gzipped(pprof_encoder(p).encode()));
}

} // namespace op
