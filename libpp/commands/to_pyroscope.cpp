#include "libpp/commands/to_pyroscope.h"

#include "libpp/output/pprof.h"
#include "libpp/profile/build_profile.h"
#include "libpp/profile/warnings.h"
#include "libutil++/net/http.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

// A server with the default settings takes 16,000 samples in a profile, and 2,048 bytes in a label's value.
constexpr size_t most_rows_in_a_profile = 8000;
constexpr size_t longest_pyroscope_value = 500; // which printable() may make four times as long
constexpr std::string_view service_key = "service_name";

/// Pyroscope refuses a sample type with a '-', and parts the id of a profile's type at ':'.
std::string as_identifier(std::string_view text)
{
    std::string name(text);
    std::ranges::replace_if(
        name, [](char letter) { return std::isalnum(static_cast<u8>(letter)) == 0; }, '_');
    return name;
}

std::string service_of(const recording_info& info)
{
    std::string name(info.labels[service_key]);
    const auto is_refused = [](char letter) {
        return std::isalnum(static_cast<u8>(letter)) == 0 && letter != '-' && letter != '.' && letter != '/';
    };
    std::ranges::replace_if(name, is_refused, '_');
    return name.empty() ? "opsuite" : name;
}

/// Each distinct set of labels is a series there, so those with a value for each thread are left out.
std::map<std::string, std::string> series_labels_of(const label_set& labels)
{
    std::map<std::string, std::string> kept;
    for (const label& one : labels.list()) {
        const bool is_coarse = is_device_label(one.key) || one.key == label_key::process ||
                               one.key == label_key::container || one.key == label_key::state;
        if (is_coarse && as_identifier(one.key) != service_key)
            kept[as_identifier(one.key)] = one.value.substr(0, longest_pyroscope_value);
    }
    return kept;
}

/// The interval's samples of one event.
session_contents contents_of(const recording_info& info, const interval& next, u32 event_number)
{
    sample_counts own = next.samples;
    const auto keep_event = [&](count_table& counts) {
        std::vector<count_table::entry> entries = counts.entries();
        std::erase_if(entries,
                      [&](auto& one) { return next.samples.contexts[one.context].event != event_number; });
        counts = {};
        counts.add(std::move(entries));
    };
    for (image_samples& sampled : own.images)
        keep_event(sampled.counts);
    keep_event(own.stack_counts);

    session_contents contents{.covered = next.span, .intervals = {{next.span}}};
    contents.recordings.add(info);
    contents.samples.events.add(info.events[event_number]);
    std::vector<u32> context_numbers;
    for (const context& stored : next.samples.contexts)
        context_numbers.push_back(contents.samples.contexts.add({0, complete_labels(stored.labels, info)}));
    contents.samples.add_counts(own, context_numbers);
    return contents;
}

profile_options options_for_pyroscope()
{
    profile_options options{.symbols = true, .lines = true, .inlines = true, .stacks = true};
    apply_merge(options, "cpu,tgid,cgroup");
    return options;
}

/// Pyroscope answers with 422 both to a profile that it will never take, and when its own storage fails. Only
/// the text tells which.
bool is_refused_for_good(const http_reply& reply)
{
    constexpr long too_large = 413;
    return reply.status == too_large ||
           reply.complaint.find("outside of ingestion window") != std::string::npos ||
           reply.complaint.find("' exceeds the ") != std::string::npos;
}

struct waiting_profile {
    std::string service;
    time_span span;
    std::string bytes;
    u64 samples = 0;
};

class to_pyroscope final : public push_destination {
public:
    to_pyroscope(const server_url& url, const server_login& login, std::function<search_places()> find_places)
        : url_(url), http_(url.origin, url.user, login.password(), login.trusted_certificates()),
          find_places_(std::move(find_places))
    {
        if (url_.path.ends_with("/ingest"))
            url_.path = folder_of(url_.path);
    }

    std::string url() const override { return url_.text(); }
    bool drops_repeats() const override { return false; }
    bool is_full() const override { return true; } // so that a kill can repeat at most one interval

    std::optional<u64> connect() override
    {
        waiting_.clear();
        has_told_of_refusal_ = false;
        if (!opener_)
            opener_.emplace(find_places_());
        return std::nullopt;
    }

    void add(const recording_info& info, const interval& next) override
    {
        constexpr size_t most_open_files = 64;
        for (u32 event_number = 0; event_number < info.events.size(); ++event_number)
            add_profiles(build_profile(contents_of(info, next, event_number), {}, options_, *opener_), info);
        opener_->close_unused(most_open_files);
    }

    u64 flush() override
    {
        u64 refused = 0;
        for (const waiting_profile& one : std::exchange(waiting_, {})) {
            const u64 hash = hash_bytes(one.bytes);
            if (taken_.contains(hash))
                continue;
            if (send(one))
                taken_.insert(hash);
            else
                refused += one.samples;
        }
        taken_.clear();
        return refused;
    }

private:
    void add_profiles(const profile& sampled, const recording_info& info)
    {
        if (!sampled.stack_rows.empty() && !std::exchange(has_given_warnings_, true))
            warn_about(sampled);
        i64 time = sampled.data.covered.start;
        for (std::span<const stack_row> rest = sampled.stack_rows; !rest.empty();) {
            const std::span<const stack_row> rows = rest.first(std::min(rest.size(), most_rows_in_a_profile));
            rest = rest.subspan(rows.size());
            waiting_profile next{
                service_of(info),
                {time, sampled.data.covered.end},
                encode_pprof(sampled, options_, {rows, time, as_identifier, series_labels_of})};
            for (const stack_row& row : rows)
                next.samples += row.amount.count;
            waiting_.push_back(std::move(next));
            time += millisecond; // profiles of one series and one time may be taken for replicas
        }
    }

    /// False if the server will never take it.
    bool send(const waiting_profile& one)
    {
        const http_reply reply =
            http_.post({.path = url_.path + "/ingest",
                        .parameters = {{"name", one.service},
                                       {"from", std::to_string(one.span.start / second)},
                                       {"until", std::to_string(one.span.end / second + 1)},
                                       {"format", "pprof"},
                                       {"spyName", "opsuite"}},
                        .body = one.bytes});
        if (reply.is_success())
            return true;
        constexpr size_t longest_gist = 600;
        const std::string text = strf("{} answers with status {}: {}", url(), reply.status,
                                      trim(std::string_view(reply.complaint).substr(0, longest_gist)));
        if (!is_refused_for_good(reply)) {
            constexpr long unprocessable = 422;
            const bool may_pass = reply.may_be_passing() || reply.status == unprocessable;
            throw server_error(text, may_pass ? server_fault::passing : server_fault::lasting);
        }
        if (!std::exchange(has_told_of_refusal_, true))
            warn(strf("{}; such profiles are passed over, so raise that limit, or push more often", text));
        return false;
    }

    server_url url_;
    http_client http_;
    std::function<search_places()> find_places_;
    const profile_options options_ = options_for_pyroscope();
    std::optional<image_opener> opener_;
    std::vector<waiting_profile> waiting_;
    std::set<u64> taken_; ///< the hashes of the profiles that the server has of an interval that then failed
    bool has_given_warnings_ = false, has_told_of_refusal_ = false;
};

} // namespace

std::unique_ptr<push_destination> pyroscope_destination(const std::string& url, const server_login& login,
                                                        std::function<search_places()> find_places)
{
    return std::make_unique<to_pyroscope>(parse_server_url("--pyroscope", url), login,
                                          std::move(find_places));
}

} // namespace op
