// pprof's format: one gzipped protobuf message.
#include "libpp/output/pprof_code.h"
#include "libpp/output/pprof_fields.h"
#include "libpp/output/report.h"
#include "libpp/profile/events.h"
#include "libutil++/base/error.h"

#include <zlib.h>

namespace op {
namespace {

using protozero::pbf_writer;

std::string gzipped(std::string bytes)
{
    constexpr int with_gzip_header = 16; // zlib takes this as an addition to the window's size
    constexpr int default_memory_level = 8;
    z_stream stream{};
    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + with_gzip_header, default_memory_level,
                 Z_DEFAULT_STRATEGY);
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
    explicit pprof_encoder(const profile& sampled) : sampled_(sampled), message_(bytes_)
    {
        texts_.add(""); // the format wants this at index 0
        for (const sample_class& one : sampled.classes)
            events_.add(one.event);
    }

    std::string encode()
    {
        add_value_types();
        for (const stack_row& row : sampled_.stack_rows)
            add_sample(row);
        add_pprof_code(sampled_, message_, texts_);
        message_.add_int64(pprof_field::profile::time_nanos, sampled_.data.covered.start);
        message_.add_int64(pprof_field::profile::duration_nanos, sampled_.data.sampled_time());
        for (const std::string& text : texts_)
            message_.add_string(pprof_field::profile::string_table, text);
        return std::move(bytes_);
    }

private:
    void add_value_type(pprof_field::number field, const std::string& type, const std::string& unit)
    {
        pbf_writer value_type(message_, field);
        value_type.add_int64(pprof_field::value_type::type, texts_.add(type));
        value_type.add_int64(pprof_field::value_type::unit, texts_.add(unit));
    }

    /// A sample's first value is its count. Each event has one more value, in its own unit.
    void add_value_types()
    {
        namespace field = pprof_field::profile;
        add_value_type(field::sample_type, "samples", "count");
        for (const u32 number : events_) {
            const event& counted = sampled_.data.samples.events[number];
            const bool is_first = number == events_[0];
            // Tools that read pprof know a CPU profile by the type "cpu".
            const std::string type = is_first && counts_time(counted) ? "cpu" : printable(counted.name);
            const std::string unit = counts_time(counted) ? "nanoseconds" : "count";
            add_value_type(field::sample_type, type, unit);
            if (is_first) {
                add_value_type(field::period_type, type, unit);
                message_.add_int64(field::period, counted.weighted ? 1 : static_cast<i64>(counted.count));
            }
        }
    }

    void add_sample(const stack_row& row)
    {
        const sample_class& klass = sampled_.classes[row.klass];
        std::vector<u64> locations;
        for (u32 node = row.node; node != 0; node = sampled_.stacks[node].parent)
            locations.push_back(pprof_id(sampled_.stacks[node].label));
        std::vector<u64> values(1 + events_.size());
        values[0] = row.amount.count;
        values[1 + events_.add(klass.event)] = row.amount.value;

        pbf_writer sample(message_, pprof_field::profile::sample);
        sample.add_packed_uint64(pprof_field::sample::location_id, locations.begin(), locations.end());
        sample.add_packed_uint64(pprof_field::sample::value, values.begin(), values.end());
        add_labels(sample, row);
    }

    void add_labels(pbf_writer& sample, const stack_row& row)
    {
        const sample_class& klass = sampled_.classes[row.klass];
        const auto add_label = [&](const char* key, const std::string& value) {
            if (value.empty())
                return;
            pbf_writer label(sample, pprof_field::sample::label);
            label.add_int64(pprof_field::label::key, texts_.add(key));
            label.add_int64(pprof_field::label::str, texts_.add(printable(value)));
        };
        add_label("host",
                  sampled_.data.recordings[sampled_.data.samples.contexts[row.context].recording].host);
        add_label("application", sampled_.process_name(row));
        add_label("event", sampled_.event_of(klass).name);
        add_label("cgroup", klass.cgroup);
        for (const auto& [key, number] :
             {std::pair("cpu", klass.cpu), {"tgid", klass.tgid}, {"tid", klass.tid}})
            add_label(key, number < 0 ? "" : std::to_string(number));
    }

    const profile& sampled_;
    std::string bytes_;
    pbf_writer message_;
    interner<std::string> texts_;
    interner<u32> events_;
};

} // namespace

void write_pprof(const report& wanted, output& out)
{
    out.write(gzipped(pprof_encoder(wanted.sampled).encode()));
}

} // namespace op
