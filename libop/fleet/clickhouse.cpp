#include "libop/fleet/clickhouse.h"

#include "libutil++/base/gzip.h"

namespace op {
namespace {

std::string database_of(std::string_view what, const server_url& url)
{
    std::string name(base_name(url.path));
    if (name.empty() || name.find_first_of(".~%") != std::string::npos)
        fail_usage("{}: the URL must end with a database's name, of letters, digits, '_' and '-', as in "
                   "http://HOST:8123/opsuite",
                   what);
    return name;
}

http_client client_for(const server_url& url, const server_login& login)
{
    const std::string password = login.password();
    const bool is_default_user = url.user.empty() && !password.empty();
    return {url.origin, is_default_user ? "default" : url.user, password, login.trusted_certificates()};
}

/// What some of ClickHouse's error codes mean for us.
struct error_meaning {
    std::vector<u64> codes;
    server_fault fault;
    const char* cure;
};

const std::vector<error_meaning>& error_meanings()
{
    static const std::vector<error_meaning> meanings = {
        // UNKNOWN_TABLE, UNKNOWN_DATABASE
        {{60, 81}, server_fault::missing, "check the name, or make the tables with opfleet create"},
        // UNKNOWN_USER, WRONG_PASSWORD, REQUIRED_PASSWORD, IP_ADDRESS_NOT_ALLOWED, AUTHENTICATION_FAILED
        {{192, 193, 194, 195, 516},
         server_fault::lasting,
         "check the user in the URL, and the password, whose file OPSUITE_FLEET_PASSWORD_FILE may name"},
        // READONLY, DATABASE_ACCESS_DENIED, QUERY_IS_PROHIBITED, ACCESS_DENIED
        {{164, 291, 392, 497},
         server_fault::denied,
         "have an administrator run opfleet create, and grant the rights that doc/fleet.md lists"},
        // SOCKET_TIMEOUT, NETWORK_ERROR, ALL_CONNECTION_TRIES_FAILED, NO_REMOTE_SHARD_AVAILABLE
        {{209, 210, 279, 519},
         server_fault::passing,
         "a shard does not answer, or opfleet create has not been run on it"},
    };
    return meanings;
}

/// An error's body starts with "Code: 60." or "Code: 60,".
std::optional<u64> error_code_in(std::string_view complaint)
{
    if (take_word(complaint) != "Code:")
        return std::nullopt;
    const std::string_view word = take_word(complaint);
    return parse_number(word.substr(0, word.size() - 1));
}

/// Without the names of C++ types. An error may quote others, as that of each shard.
std::string gist_of(std::string_view complaint)
{
    constexpr size_t longest_gist = 300;
    const std::string_view opening = "Exception: ";
    strings parts;
    while (!complaint.empty()) {
        std::string_view line = take_line(complaint);
        if (const size_t start = line.find(opening); start != std::string_view::npos)
            line.remove_prefix(start + opening.size());
        std::string part(trim(line.substr(0, line.find(", e.what() ="))));
        if (!part.empty() && std::ranges::count(parts, part) == 0)
            parts.push_back(std::move(part));
    }
    return join(parts, " ").substr(0, longest_gist);
}

server_error refusal_of(const std::string& url, const http_reply& reply)
{
    const std::optional<u64> code = error_code_in(reply.complaint);
    const std::string text =
        strf("{} answers with status {}: {}", url, reply.status, gist_of(reply.complaint));
    for (const error_meaning& meaning : error_meanings())
        if (code && std::ranges::count(meaning.codes, *code) != 0)
            return {strf("{}; {}", text, meaning.cure), meaning.fault};
    constexpr long forbidden = 403;
    if (reply.may_be_passing())
        return {text, server_fault::passing};
    return {code ? text : text + "; check that this is the HTTP port of ClickHouse, usually 8123",
            reply.status == forbidden ? server_fault::denied : server_fault::lasting};
}

} // namespace

std::string sql_text(std::string_view bytes)
{
    return strf("unhex('{}')", to_hex(bytes));
}

clickhouse::clickhouse(std::string_view what, std::string_view url, const server_login& login)
    : clickhouse(what, parse_server_url(what, url), login)
{
}

clickhouse::clickhouse(std::string_view what, const server_url& url, const server_login& login)
    : url_(url.text()), path_(folder_of(url.path) + "/"), database_(database_of(what, url)),
      http_(client_for(url, login))
{
}

http_post clickhouse::request_for(const std::string& sql) const
{
    // Otherwise the server may send status 200 first, and an error within the data.
    return {.path = path_,
            .parameters = {{"database", database_}, {"query", sql}, {"wait_end_of_query", "1"}}};
}

void clickhouse::send(const http_post& request)
{
    if (const http_reply reply = http_.post(request); !reply.is_success())
        throw refusal_of(url_, reply);
}

void clickhouse::fail_foreign_reply() const
{
    throw server_error(
        strf("the reply of {} is not what ClickHouse would send; check the URL, and any proxy", url_),
        server_fault::lasting);
}

void clickhouse::create_database()
{
    send({.path = path_, .parameters = {{"query", strf("CREATE DATABASE IF NOT EXISTS `{}`", database_)}}});
}

void clickhouse::execute(const std::string& sql)
{
    send(request_for(sql));
}

void clickhouse::insert(std::string_view table, std::string_view rows)
{
    http_post request = request_for(strf("INSERT INTO {} FORMAT RowBinary", table));
    request.parameters.emplace_back("insert_distributed_sync", "1");
    request.headers.emplace_back("Content-Encoding: gzip");
    const std::string body = gzipped(rows, gzip_effort::usual);
    request.body = body;
    // The reply to an insert is empty. The login page of a hotel's network has status 200 too.
    request.receive = [&](std::string_view) { fail_foreign_reply(); };
    send(request);
}

void clickhouse::select_bytes(const std::string& sql, const query_tables& tables,
                              std::function<void(std::string_view)> receive)
{
    constexpr long longest_query_seconds = 1800;
    http_post request = request_for(sql + " FORMAT RowBinary");
    request.parameters.emplace_back("skip_unavailable_shards", "0"); // whatever the account's profile says
    for (const query_table* table : tables) {
        request.parameters.emplace_back(table->name + "_structure", table->columns);
        request.parameters.emplace_back(table->name + "_format", "RowBinary");
        request.files.push_back({table->name, table->rows.data});
    }
    request.receive = std::move(receive);
    if (allows_long_queries_)
        request.most_silent_seconds = longest_query_seconds;
    send(request);
}

} // namespace op
