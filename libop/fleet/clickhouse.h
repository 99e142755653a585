#pragma once

#include "libop/fleet/row_binary.h"
#include "libutil++/net/http.h"

namespace op {

/// A table that is sent along with one query.
struct query_table {
    std::string name;
    std::string columns; ///< as in "id UInt64, kind UInt32"
    byte_writer rows;    ///< in RowBinary
};
using query_tables = std::vector<const query_table*>;

/// An SQL expression for any bytes. It holds only their hex digits, so no text can be taken for SQL.
std::string sql_text(std::string_view bytes);

/// A database of a ClickHouse server, through its HTTP interface. Its methods throw a server_error.
class clickhouse {
public:
    /// `url` ends with the database's name. Throws a usage error, which starts with `what`, if it is
    /// malformed. It does not connect yet.
    clickhouse(std::string_view what, std::string_view url, const server_login& login);

    /// Without the user.
    const std::string& url() const { return url_; }
    /// It holds nothing that needs escaping within SQL's quotes.
    const std::string& database() const { return database_; }

    /// Otherwise a minute of silence counts as a lost connection.
    void allow_long_queries() { allows_long_queries_ = true; }

    void create_database();
    void execute(const std::string& sql);
    /// `table` is followed by its list of columns. The rows are in RowBinary, and are sent compressed.
    /// When this returns, they are stored on their shards.
    void insert(std::string_view table, std::string_view rows);
    /// Passes each row to `use`. It throws if any shard does not answer.
    template <typename... Columns>
    void select(const std::string& sql, const query_tables& tables,
                typename row_binary::row_splitter<Columns...>::row_user use)
    {
        row_binary::row_splitter<Columns...> rows(std::move(use));
        select_bytes(sql, tables, [&](std::string_view piece) { rows.feed(piece); });
        if (!rows.finish())
            fail_foreign_reply();
    }
    [[noreturn]] void fail_foreign_reply() const;

private:
    clickhouse(std::string_view what, const server_url& url, const server_login& login);
    void select_bytes(const std::string& sql, const query_tables& tables,
                      std::function<void(std::string_view)> receive);
    http_post request_for(const std::string& sql) const;
    void send(const http_post& request);

    std::string url_, path_, database_;
    http_client http_;
    bool allows_long_queries_ = false;
};

} // namespace op
