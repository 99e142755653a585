#include "libpp/push/sent_intervals.h"

#include "libop/session/record_fields.h"
#include "libutil++/base/hash.h"

#include <cstdlib>

#include <sys/file.h>

namespace op {

/// The file is this record, after the eight bytes of its hash.
struct push_state {
    u64 identity = 0;
    interval_ids ids;
};

void fields(auto& field, tagged::maybe_const<push_state> auto& state)
{
    field(1, state.identity);
    field(2, state.ids);
}

namespace {

std::optional<push_state> read_push_state(const std::string& path)
{
    const std::string bytes = read_file(path).value_or("");
    byte_reader in(bytes);
    if (bytes.size() < sizeof(u64))
        return std::nullopt;
    const u64 checksum = in.get<u64>();
    return checksum == hash_bytes(in.rest()) ? std::optional(tagged::decode<push_state>(in.rest()))
                                             : std::nullopt;
}

} // namespace

std::string default_push_state_dir()
{
    for (const auto& [variable, below] : {std::pair("STATE_DIRECTORY", ""),
                                          {"XDG_STATE_HOME", "/opsuite"},
                                          {"HOME", "/.local/state/opsuite"}})
        if (const char* const path = std::getenv(variable); path && *path != '\0')
            return std::string(path) + below;
    return "/var/lib/oppush";
}

sent_intervals::sent_intervals(const std::string& state_dir, const std::string& url)
    : name_(strf("sent-{:016x}", hash_bytes(url)))
{
    try {
        place_ = folder::create(state_dir);
        place_->update_file(name_ + ".lock");
    } catch (const error& failure) {
        give_up_file(failure);
    }
}

void sent_intervals::give_up_file(const error& cause)
{
    place_.reset();
    warn(strf("{}; the next oppush will send everything again, unless --state-dir names a writable folder",
              cause.what()));
}

unique_fd sent_intervals::lock() const
{
    unique_fd file = place_ ? open_regular_at(place_->fd(), name_ + ".lock") : unique_fd();
    if (file)
        flock(file.get(), LOCK_EX);
    return file;
}

void sent_intervals::load(std::optional<u64> identity)
{
    if (std::optional<push_state> stored = place_ ? read_push_state(place_->path_of(name_)) : std::nullopt) {
        identity_ = stored->identity;
        ids_ = std::move(stored->ids);
    }
    if (identity && identity_ != *identity) {
        identity_ = *identity;
        ids_.clear();
        ++generation_;
    }
}

void sent_intervals::add(const interval_ids& more)
{
    constexpr size_t most_ranges = 16384; // one for each start of a collector
    for (interval_id joined : more) {
        std::erase_if(ids_, [&](const interval_id& known) {
            const bool touches =
                known.run == joined.run && known.first <= joined.last + 1 && joined.first <= known.last + 1;
            if (touches)
                joined = {joined.run, std::min(known.first, joined.first), std::max(known.last, joined.last)};
            return touches;
        });
        ids_.push_back(joined);
    }
    if (ids_.size() > most_ranges)
        ids_.erase(ids_.begin(), ids_.end() - most_ranges);
    if (!place_ || more.empty())
        return;
    const std::string record = tagged::encode(push_state{identity_, ids_});
    try {
        place_->replace_file(name_, byte_writer().put(hash_bytes(record)).raw(record).data);
    } catch (const error& failure) {
        give_up_file(failure);
    }
}

} // namespace op
