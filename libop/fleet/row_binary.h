#pragma once

#include "libutil++/base/bytes.h"

#include <optional>
#include <tuple>
#include <vector>

/// ClickHouse's format RowBinary. A number is little-endian, and has its column's width, so the C++ type must
/// be exactly the column's. A string or an array starts with its length as a varint.
namespace op::row_binary {

template <std::integral Number>
void put_column(byte_writer& out, Number value)
{
    out.put(value);
}

inline void put_column(byte_writer& out, std::string_view text)
{
    out.string(text);
}

template <typename Item>
void put_column(byte_writer& out, const std::vector<Item>& items)
{
    out.varint(items.size());
    for (const Item& item : items)
        put_column(out, item);
}

template <typename... Columns>
void put_columns(byte_writer& out, const Columns&... columns)
{
    (put_column(out, columns), ...);
}

/// A Nested column, which is one array for each of the fields that the getters give.
template <typename Items, typename... Getters>
void put_nested(byte_writer& out, const Items& items, Getters... getters)
{
    const auto put_array = [&](auto get) {
        out.varint(items.size());
        for (const auto& item : items)
            put_column(out, std::invoke(get, item));
    };
    (put_array(getters), ...);
}

/// Throws if the input is cut short.
template <typename Column>
Column take_column(byte_reader& in)
{
    if constexpr (std::integral<Column>) {
        return in.get<Column>();
    } else if constexpr (std::same_as<Column, std::string>) {
        return in.string();
    } else {
        Column items(in.count());
        for (auto& item : items)
            item = take_column<typename Column::value_type>(in);
        return items;
    }
}

/// Cuts a stream that arrives in pieces into rows, and passes each to `use`.
template <typename... Columns>
class row_splitter {
public:
    using row_user = std::function<void(Columns...)>;

    explicit row_splitter(row_user use) : use_(std::move(use)) {}

    void feed(std::string_view piece)
    {
        held_ += piece;
        if (held_.size() >= enough_)
            pass_whole_rows();
    }
    /// False if the stream ends within a row.
    bool finish()
    {
        pass_whole_rows();
        return held_.empty();
    }

private:
    static constexpr size_t least_batch = 256 << 10;

    static std::optional<std::tuple<Columns...>> take_row(byte_reader& in)
    {
        try {
            return std::tuple<Columns...>{take_column<Columns>(in)...};
        } catch (const error&) { // the rest of the row is still to come
            return std::nullopt;
        }
    }

    void pass_whole_rows()
    {
        byte_reader in(held_);
        size_t left = held_.size();
        while (left != 0) {
            std::optional<std::tuple<Columns...>> row = take_row(in);
            if (!row)
                break;
            left = in.left();
            std::apply(use_, std::move(*row));
        }
        held_.erase(0, held_.size() - left);
        enough_ = 2 * left + least_batch;
    }

    row_user use_;
    std::string held_;
    size_t enough_ = least_batch;
};

} // namespace op::row_binary
