// Finds the functions and classes of Python source by its indentation, and names them as __qualname__ does.
#include "daemon/interpreter/python.h"

namespace op {
namespace {

/// Reads the logical lines of Python source: those that brackets, strings and backslashes do not continue.
class python_statements {
public:
    explicit python_statements(std::string_view source) : rest_(without_byte_order_mark(source)) {}

    struct statement {
        u32 line;
        size_t indent;
        std::string_view start; ///< its first physical line
    };
    std::optional<statement> next()
    {
        while (!rest_.empty()) {
            const std::string_view text = take_line(rest_);
            ++line_;
            const bool is_continuation = !open_quote_.empty() || open_brackets_ > 0 || is_joined_;
            scan(text);
            const std::string_view code = trim(text);
            if (!is_continuation && !code.empty() && !code.starts_with('#'))
                return statement{line_, text.find_first_not_of(" \t"), code};
        }
        return std::nullopt;
    }

private:
    void scan(std::string_view text)
    {
        is_joined_ = false;
        while (!text.empty() && !(open_quote_.empty() && text.starts_with('#')))
            text.remove_prefix(std::min(scan_token(text), text.size()));
    }

    /// Returns the token's length.
    size_t scan_token(std::string_view text)
    {
        const char first = text.front();
        if (first == '\\') {
            is_joined_ = text.size() == 1;
            return 2;
        }
        if (!open_quote_.empty())
            return text.starts_with(open_quote_) ? std::exchange(open_quote_, {}).size() : 1;
        if (first == '"' || first == '\'') {
            const bool is_triple = text.size() >= 3 && text[1] == first && text[2] == first;
            open_quote_ = text.substr(0, is_triple ? 3 : 1);
            return open_quote_.size();
        }
        if (first == '(' || first == '[' || first == '{')
            ++open_brackets_;
        else if (first == ')' || first == ']' || first == '}')
            --open_brackets_;
        return 1;
    }

    std::string_view rest_;
    u32 line_ = 0;
    std::string_view open_quote_;
    i64 open_brackets_ = 0;
    bool is_joined_ = false;
};

struct python_scope {
    size_t indent;
    std::string prefix; ///< of the names within it
};

} // namespace

std::vector<script_definition> find_python_definitions(std::string_view source)
{
    constexpr size_t most_definitions = 8192;
    std::vector<script_definition> found;
    std::vector<python_scope> scopes;
    u32 decorated_from = 0; // a decorated function's code starts at its first decorator
    python_statements statements(source);
    while (const auto statement = statements.next()) {
        while (!scopes.empty() && scopes.back().indent >= statement->indent)
            scopes.pop_back();
        const u32 first_line = decorated_from != 0 ? decorated_from : statement->line;
        decorated_from = statement->start.starts_with('@') ? first_line : 0;

        std::string_view words = statement->start;
        std::string_view keyword = take_word(words);
        if (keyword == "async")
            keyword = take_word(words);
        if (keyword != "def" && keyword != "class")
            continue;
        const std::string name(trim(words.substr(0, words.find_first_of("(:"))));
        const std::string qualified = (scopes.empty() ? "" : scopes.back().prefix) + name;
        if (qualified.size() > most_script_name_bytes || found.size() == most_definitions)
            break;
        found.push_back({first_line, name, qualified});
        scopes.push_back({statement->indent, qualified + (keyword == "def" ? ".<locals>." : ".")});
    }
    return found;
}

} // namespace op
