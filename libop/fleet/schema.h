#pragma once

#include "libop/fleet/clickhouse.h"

/// The tables of a fleet's database, as doc/fleet-schema.md describes them. Their SQL runs on
/// ClickHouse 18.16 and on current versions.
namespace op {

constexpr u32 fleet_schema_version = 1;

/// The first part of the key of `intervals`: the hour since 1970 in which one ends.
inline constexpr const char* interval_hour_sql = "intDiv(end_ns, 3600000000000)";

/// A pusher sends a description again if it is still in use after this long, so old ones can be deleted.
constexpr i64 days_between_descriptions = 1;

struct fleet_schema {
    u64 identity = 0; ///< another one for a database that was dropped and made again
    u32 now = 0;      ///< the server's clock, in seconds
};

/// Nothing if the database or its tables do not exist yet. Throws if they are of a later version.
std::optional<fleet_schema> find_schema(clickhouse& server);
/// The same, but throws if there is none.
fleet_schema need_schema(clickhouse& server);

/// Makes what is missing. With a cluster's name, each table holds this server's shard, and is reached through
/// a Distributed one.
void create_schema(clickhouse& server, const std::string& cluster = {});

/// Deletes what this server received more than so many days ago. Returns the days that it dropped, in order,
/// as YYYYMMDD. It needs no other shard.
std::vector<u32> expire_samples(clickhouse& server, u32 kept_days);

} // namespace op
