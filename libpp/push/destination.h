#pragma once

#include "libop/model/recording_info.h"
#include "libop/model/sample_set.h"
#include "libutil++/net/server.h"

namespace op {

/// A server that takes intervals. connect() and flush() throw a server_error.
class push_destination {
public:
    virtual ~push_destination() = default;

    virtual std::string url() const = 0;
    /// Starts a round, and forgets what an earlier one has left unsent. Returns a number that changes when
    /// the server has lost all that it was sent, or nothing if that cannot be known.
    virtual std::optional<u64> connect() = 0;
    virtual void add(const recording_info& info, const interval& next) = 0;
    /// Whether flush() should be called before more is added.
    virtual bool is_full() const = 0;
    /// When this returns, the server has all that was added, or has refused it for good. Returns how many
    /// samples it has refused, which has been told.
    virtual u64 flush() = 0;
    /// Whether reports count only once what is sent twice.
    virtual bool drops_repeats() const = 0;
};

/// Creates the database and its tables, if they are missing.
std::unique_ptr<push_destination> clickhouse_destination(const std::string& url, const server_login& login);

} // namespace op
