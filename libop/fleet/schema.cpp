#include "libop/fleet/schema.h"

#include "libop/model/interval_id.h"

namespace op {
namespace {

struct table_definition {
    const char* name;
    std::string columns;
    std::string engine;
    const char* shard_key;
    const char* expiring_rows = nullptr; ///< of a table of descriptions: a condition
};

/// Any number of devices may send one description. The engine keeps the latest.
table_definition descriptions(const char* name, const char* columns, const char* key = "id",
                              const char* shard_key = "id", const char* expiring_rows = "1")
{
    return {name, strf("{}, seen Date DEFAULT today()", columns),
            strf("ReplacingMergeTree(seen) ORDER BY ({})", key), shard_key, expiring_rows};
}

/// An interval is one row, so that it is stored whole or not at all. The engine never replaces one: a query
/// that has chosen a copy must still find it.
table_definition intervals_table()
{
    return {"intervals",
            "id UInt64, copy UInt64 DEFAULT bitXor(id, rand64()), received DateTime DEFAULT now(), "
            "start_ns Int64, end_ns Int64, recording UInt64, setup UInt64, cohort String, samples UInt64, "
            "trouble String, "
            "labels Nested(key String, value String), "
            "ranges Nested(run UInt64, first UInt64, last UInt64), "
            "totals Nested(context UInt64, place UInt64, count UInt64, value UInt64), "
            "flat Nested(context UInt64, place UInt64, count UInt64, value UInt64), "
            "stacked Nested(context UInt64, stack UInt64, count UInt64, value UInt64)",
            strf("MergeTree PARTITION BY toYYYYMMDD(received) ORDER BY ({}, cohort, recording, end_ns) "
                 "SETTINGS index_granularity = 32",
                 interval_hour_sql),
            "recording"};
}

std::vector<table_definition> fleet_tables()
{
    return {
        intervals_table(),
        descriptions("recordings", "id UInt64, record String"),
        descriptions("contexts", "id UInt64, event String, unit String, record String, "
                                 "labels Nested(key String, value String)"),
        descriptions("images", "id UInt64, variant UInt64, name String, build_id String, record String",
                     "id, variant"),
        descriptions("places", "id UInt64, image UInt64, location UInt64, build UInt64, address UInt64"),
        descriptions("stacks", "id UInt64, places Array(UInt64)"),
        descriptions("functions",
                     "build UInt64, start UInt64, detail UInt8, size UInt64, name String, "
                     "pages Array(UInt64), record String",
                     "build, start, detail", "build", "record != ''"),
        {"versions", "version UInt32, identity UInt64", "MergeTree ORDER BY version", "identity"},
    };
}

/// Each range of a row opens at its first number and closes after its last. A row counts if none of its
/// ranges opens while another is open. Of those that open together, the longest comes first.
constexpr const char* counted_view = R"(
SELECT edge.5 AS copy FROM (
    SELECT arraySort(groupArray(one_edge)) AS edges FROM (
        SELECT ranges.run AS run, arrayJoin([
            (ranges.first, toInt8(1), -toInt64(ranges.last), -toInt64(parts), copy),
            (ranges.last + 1, toInt8(-1), toInt64(0), toInt64(0), copy)]) AS one_edge
        FROM (SELECT copy, length(ranges.run) AS parts, ranges.run, ranges.first, ranges.last FROM `{0}`.intervals)
        ARRAY JOIN ranges)
    GROUP BY run)
ARRAY JOIN edges AS edge, arrayCumSum(arrayMap(e -> e.2, edges)) AS depth
WHERE edge.2 = 1 AND depth = 1
GROUP BY copy HAVING toInt64(count()) = -any(edge.4))";

constexpr const char* place_names_view = R"(
SELECT place, image_name,
    arrayFirst((n, s, z, a) -> s <= a AND a < s + z, names, starts, sizes,
               arrayResize(emptyArrayUInt64(), length(names), address)) AS function
FROM (
    SELECT place, image_name, build, address, bitShiftRight(address, 10) AS page
    FROM (SELECT DISTINCT id AS place, image, build, address FROM `{0}`.places) AS p
    ANY LEFT JOIN (SELECT id AS image, name AS image_name FROM `{0}`.images) AS i USING (image)) AS named
ANY LEFT JOIN (
    SELECT build, page, groupArray(name) AS names, groupArray(start) AS starts, groupArray(size) AS sizes
    FROM (SELECT DISTINCT build, page, name, start, size FROM `{0}`.functions ARRAY JOIN pages AS page)
    GROUP BY build, page) AS f USING (build, page))";

constexpr const char* shard_suffix = "_shard";

void create_table(clickhouse& server, const table_definition& table, const std::string& cluster)
{
    const std::string stored_name = strf("{}{}", table.name, cluster.empty() ? "" : shard_suffix);
    server.execute(
        strf("CREATE TABLE IF NOT EXISTS {} ({}) ENGINE = {}", stored_name, table.columns, table.engine));
    if (!cluster.empty())
        server.execute(strf("CREATE TABLE IF NOT EXISTS {} ({}) ENGINE = Distributed('{}', '{}', '{}', {})",
                            table.name, table.columns, cluster, server.database(), stored_name,
                            table.shard_key));
}

/// The names of this server's own tables. It asks no other shard.
strings table_names(clickhouse& server)
{
    strings names;
    server.select<std::string>("SHOW TABLES", {},
                               [&](std::string name) { names.push_back(std::move(name)); });
    return names;
}

bool has_shard(const strings& tables)
{
    return std::ranges::count(tables, strf("intervals{}", shard_suffix)) != 0;
}

std::optional<fleet_schema> find_schema_in(clickhouse& server, const std::string& versions)
{
    std::optional<fleet_schema> found;
    size_t rows = 0;
    u32 version = 0;
    try {
        server.select<u32, u64, u32>("SELECT max(version), sum(identity), now() FROM " + versions, {},
                                     [&](u32 latest, u64 identity, u32 now) {
                                         found = {identity, now};
                                         version = latest;
                                         ++rows;
                                     });
    } catch (const server_error& failure) {
        if (failure.fault() == server_fault::missing)
            return std::nullopt;
        throw;
    }
    if (rows != 1)
        server.fail_foreign_reply();
    if (version > fleet_schema_version)
        throw server_error(strf("{} has tables of version {}, and this opsuite knows {}; use a newer one",
                                server.url(), version, fleet_schema_version),
                           server_fault::lasting);
    return version == 0 ? std::nullopt : found;
}

[[noreturn]] void fail_without_tables(const clickhouse& server)
{
    fail("{} has no tables of opsuite's, or a shard lacks them; check the database's name, or make them with "
         "oppush or opfleet create",
         server.url());
}

void check_cluster(clickhouse& server, const std::string& cluster)
{
    strings known;
    server.select<std::string>("SELECT DISTINCT cluster FROM system.clusters", {},
                               [&](std::string name) { known.push_back(std::move(name)); });
    if (std::ranges::count(known, cluster) == 0)
        fail("{} knows no cluster {}; add it to the server's remote_servers", server.url(), cluster);
}

} // namespace

std::optional<fleet_schema> find_schema(clickhouse& server)
{
    return find_schema_in(server, "versions");
}

fleet_schema need_schema(clickhouse& server)
{
    const std::optional<fleet_schema> found = find_schema(server);
    if (!found)
        fail_without_tables(server);
    return *found;
}

void create_schema(clickhouse& server, const std::string& cluster)
{
    server.create_database();
    if (!cluster.empty())
        check_cluster(server, cluster);
    const strings existing = table_names(server);
    if (std::ranges::count(existing, "intervals") != 0 && has_shard(existing) == cluster.empty())
        throw server_error(
            cluster.empty() ? strf("{} is a shard of a cluster; run opfleet create --cluster=NAME for each "
                                   "of its servers",
                                   server.url())
                            : strf("{} has tables for one server already; choose another database for the "
                                   "cluster",
                                   server.url()),
            server_fault::lasting);
    for (const table_definition& table : fleet_tables())
        create_table(server, table, cluster);
    for (const auto& [name, query] : {std::pair("counted", counted_view), {"place_names", place_names_view}})
        server.execute(strf("CREATE VIEW IF NOT EXISTS {} AS {}", name,
                            fmt::format(fmt::runtime(query), server.database())));

    // This row comes last, since it says that all the rest exists.
    const std::string versions = strf("versions{}", cluster.empty() ? "" : shard_suffix);
    u64 rows = 0;
    server.select<u64>("SELECT count() FROM " + versions, {}, [&](u64 count) { rows = count; });
    byte_writer row;
    row_binary::put_columns(row, fleet_schema_version, new_run());
    if (rows == 0)
        server.insert(versions + " (version, identity)", row.data);
}

std::vector<u32> expire_samples(clickhouse& server, u32 kept_days)
{
    const char* const suffix = has_shard(table_names(server)) ? shard_suffix : "";
    if (!find_schema_in(server, strf("versions{}", suffix)))
        fail_without_tables(server);
    std::vector<u32> days;
    server.select<u32>(strf("SELECT DISTINCT toYYYYMMDD(received) AS day FROM intervals{} "
                            "WHERE day < toYYYYMMDD(today() - {})",
                            suffix, kept_days),
                       {}, [&](u32 day) { days.push_back(day); });
    for (const u32 day : days)
        server.execute(strf("ALTER TABLE intervals{} DROP PARTITION {}", suffix, day));

    // The margin allows for a shard whose own intervals expire some days later.
    constexpr u32 margin_days = 7 + days_between_descriptions;
    u16 oldest_kept = 0; // a Date
    server.select<u16>(strf("SELECT today() - {}", kept_days + margin_days), {},
                       [&](u16 day) { oldest_kept = day; });
    for (const table_definition& table : fleet_tables())
        if (table.expiring_rows)
            server.execute(strf("ALTER TABLE {}{} DELETE WHERE toUInt16(seen) < {} AND {}", table.name,
                                suffix, oldest_kept, table.expiring_rows));
    std::ranges::sort(days);
    return days;
}

} // namespace op
