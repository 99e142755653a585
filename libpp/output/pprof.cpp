#include "libpp/output/pprof.h"

#include "libpp/output/pprof_code.h"
#include "libpp/output/pprof_fields.h"
#include "libpp/output/report.h"
#include "libpp/profile/events.h"
#include "libutil++/base/gzip.h"

namespace op {
namespace {

using protozero::pbf_writer;

const char* pprof_unit_name(value_unit unit)
{
    switch (unit) {
    case value_unit::nanoseconds:
        return "nanoseconds";
    case value_unit::bytes:
        return "bytes";
    case value_unit::events:
        break;
    }
    return "count";
}

/// Whether --merge sums over a label.
bool is_merged_label(std::string_view key, const profile_options& options)
{
    return (key == label_key::cpu && options.merge_cpu) || (key == label_key::tgid && options.merge_tgid) ||
           (key == label_key::tid && options.merge_tid) || (key == label_key::cgroup && options.merge_cgroup);
}

class pprof_encoder {
public:
    pprof_encoder(const profile& sampled, const profile_options& options, const pprof_variant& variant)
        : sampled_(sampled), options_(options), variant_(variant), message_(bytes_)
    {
        texts_.add(""); // the format wants this at index 0
    }

    std::string encode()
    {
        add_value_types();
        for (const stack_row& row : variant_.rows)
            add_sample(row);
        const u32 function_count = add_pprof_code(sampled_, message_, texts_);
        add_group_frames(function_count);
        message_.add_int64(pprof_field::profile::time_nanos, variant_.time);
        message_.add_int64(pprof_field::profile::duration_nanos, sampled_.data.sampled_time());
        for (const std::string& text : texts_)
            message_.add_string(pprof_field::profile::string_table, text);
        return std::move(bytes_);
    }

private:
    /// What all samples of one context and application have in common.
    struct shared_parts {
        std::vector<std::pair<u32, u32>> labels; ///< the texts of key and value
        std::vector<u64> root_locations;         ///< for the labels of --by, innermost first
    };

    void add_value_type(pprof_field::number field, const std::string& type, const std::string& unit)
    {
        pbf_writer value_type(message_, field);
        value_type.add_int64(pprof_field::value_type::type, texts_.add(type));
        value_type.add_int64(pprof_field::value_type::unit, texts_.add(unit));
    }

    /// A sample's first value is its count. Each event has one more value, in its own unit. With wall, its
    /// two parts come last.
    void add_value_types()
    {
        namespace field = pprof_field::profile;
        add_value_type(field::sample_type, "samples", "count");
        for (size_t number = 0; number < sampled_.events.size(); ++number) {
            const event& counted = sampled_.events[number].summary;
            // Tools that read pprof know a CPU profile by the type "cpu".
            const bool is_other_time = sampled_.events[number].shows_value && !is_timer(counted);
            const bool is_cpu_profile =
                number == 0 && counted.unit == value_unit::nanoseconds && !is_other_time;
            const std::string type = is_cpu_profile ? "cpu" : variant_.type_name(counted.name);
            add_value_type(field::sample_type, type, pprof_unit_name(counted.unit));
            if (number == 0) {
                add_value_type(field::period_type, type, pprof_unit_name(counted.unit));
                message_.add_int64(field::period, counted.weighted ? 1 : static_cast<i64>(counted.count));
            }
        }
        if (has_wall()) {
            const char* unit = pprof_unit_name(value_unit::nanoseconds);
            add_value_type(field::sample_type, "cpu", unit);
            add_value_type(field::sample_type, std::string(off_cpu_event_name), unit);
            message_.add_int64(field::default_sample_type, texts_.add(sampled_.events[0].summary.name));
        }
    }

    bool has_wall() const { return sampled_.events[0].is_wall; }

    std::vector<u64> values_of(const stack_row& row) const
    {
        std::vector<u64> values(1 + sampled_.events.size());
        values[0] = row.amount.count;
        values[1 + sampled_.classes[row.klass].event] = row.amount.value;
        if (has_wall()) {
            const u64 wall_time = values[1];
            const u64 waited = sampled_.is_waiting(row.context) ? wall_time : 0;
            values.push_back(wall_time - waited);
            values.push_back(waited);
        }
        return values;
    }

    void add_sample(const stack_row& row)
    {
        const shared_parts& shared = shared_parts_of(row);
        std::vector<u64> locations;
        for (u32 node = row.node; node != 0; node = sampled_.stacks[node].parent)
            locations.push_back(pprof_id(sampled_.stacks[node].label));
        locations.insert(locations.end(), shared.root_locations.begin(), shared.root_locations.end());
        const std::vector<u64> values = values_of(row);

        pbf_writer sample(message_, pprof_field::profile::sample);
        sample.add_packed_uint64(pprof_field::sample::location_id, locations.begin(), locations.end());
        sample.add_packed_uint64(pprof_field::sample::value, values.begin(), values.end());
        for (const auto& [key, value] : shared.labels) {
            pbf_writer pair(sample, pprof_field::sample::label);
            pair.add_int64(pprof_field::label::key, key);
            pair.add_int64(pprof_field::label::str, value);
        }
    }

    const shared_parts& shared_parts_of(const stack_row& row)
    {
        const auto [known, is_new] = shared_parts_.try_emplace({row.context, row.app});
        shared_parts& shared = known->second;
        if (!is_new)
            return shared;
        for (const auto& [key, value] : labels_of(row))
            shared.labels.emplace_back(texts_.add(printable(key)), texts_.add(printable(value)));
        for (const std::string& name : sampled_.group_names(sampled_.context_groups[row.context])) {
            const u64 id = pprof_id(sampled_.sites.size() + group_frames_.add(name));
            shared.root_locations.insert(shared.root_locations.begin(), id);
        }
        return shared;
    }

    /// The recorded labels, and two more. A user's key that one of those has becomes "label:KEY".
    std::map<std::string, std::string> labels_of(const stack_row& row) const
    {
        const loaded_context& origin = sampled_.data.samples.contexts[row.context];
        if (variant_.labels_of)
            return variant_.labels_of(origin.labels);
        const report_event& counted = sampled_.report_event_of(row.klass);
        std::map<std::string, std::string> labels{
            {"application", sampled_.process_name(row)},
            {"event",
             counted.is_wall ? sampled_.data.samples.events[origin.event].name : counted.summary.name}};
        for (const label& recorded : origin.labels.list()) {
            const std::string key(recorded.key);
            if (!is_merged_label(key, options_))
                labels[labels.contains(key) ? "label:" + key : key] = recorded.value;
        }
        return labels;
    }

    /// Each is a function and a location without a mapping, whose ids follow those of the real code.
    void add_group_frames(u32 function_count)
    {
        for (u32 number = 0; number < group_frames_.size(); ++number) {
            const u64 function_id = pprof_id(function_count + number);
            {
                pbf_writer entry(message_, pprof_field::profile::function);
                entry.add_uint64(pprof_field::function::id, function_id);
                entry.add_int64(pprof_field::function::name, texts_.add(group_frames_[number]));
            }
            pbf_writer entry(message_, pprof_field::profile::location);
            entry.add_uint64(pprof_field::location::id, pprof_id(sampled_.sites.size() + number));
            pbf_writer line(entry, pprof_field::location::line);
            line.add_uint64(pprof_field::line::function_id, function_id);
        }
    }

    const profile& sampled_;
    const profile_options& options_;
    const pprof_variant& variant_;
    std::string bytes_;
    pbf_writer message_;
    interner<std::string> texts_;
    interner<std::string> group_frames_;
    std::map<std::pair<u32, u32>, shared_parts> shared_parts_; ///< by context and application
};

} // namespace

std::string encode_pprof(const profile& sampled, const profile_options& options, const pprof_variant& variant)
{
    return gzipped(pprof_encoder(sampled, options, variant).encode(), gzip_effort::fastest);
}

void write_pprof(const report& wanted, output& out)
{
    const profile& sampled = wanted.sampled;
    out.write(encode_pprof(sampled, wanted.origin.options, {sampled.stack_rows, sampled.data.covered.start}));
}

} // namespace op
