#include "libpp/browse/keys.h"
#include "libutil++/os/process.h"

#include <gtest/gtest.h>

namespace op::browse {
namespace {

using key_list = std::vector<key>;

TEST(key_decoder, knows_each_terminals_form_of_a_key)
{
    const std::pair<key_kind, strings> forms[] = {
        {key_kind::up, {"\033[A", "\033OA", "\033[1;5A"}},
        {key_kind::home, {"\033[H", "\033OH", "\033[1~", "\033[7~"}},
        {key_kind::end, {"\033[F", "\033OF", "\033[4~", "\033[8~"}},
        {key_kind::page_down, {"\033[6~", "\033[6;2~"}},
        {key_kind::help, {"\033OP", "\033[11~", "\033[[A"}},
        {key_kind::enter, {"\r", "\n", "\r\n", std::string("\r\0", 2), "\033OM"}},
        {key_kind::backspace, {"\b", "\177"}},
    };
    for (const auto& [kind, sequences] : forms)
        for (const std::string& bytes : sequences)
            EXPECT_EQ(key_decoder().decode(bytes, 0), key_list{{kind}}) << printable(bytes);
}

TEST(key_decoder, drops_an_unknown_sequence_whole)
{
    EXPECT_EQ(key_decoder().decode("\033[24;80R\033[15~q", 0), (key_list{{key_kind::character, 'q'}}));
}

TEST(key_decoder, gives_a_lone_escape_after_a_short_wait)
{
    key_decoder decoder;
    EXPECT_EQ(decoder.decode("\033", second), key_list{});
    EXPECT_EQ(decoder.deadline(), second + 100 * millisecond);
    EXPECT_EQ(decoder.decode("", second + 99 * millisecond), key_list{});
    EXPECT_EQ(decoder.decode("", second + 100 * millisecond), key_list{{key_kind::escape}});
    EXPECT_EQ(decoder.deadline(), std::nullopt);
}

TEST(key_decoder, gives_an_escape_at_once_if_another_key_follows)
{
    EXPECT_EQ(key_decoder().decode("\033\033j", 0),
              (key_list{{key_kind::escape}, {key_kind::escape}, {key_kind::character, 'j'}}));
}

TEST(key_decoder, withdraws_an_escape_that_began_a_slow_sequence)
{
    key_decoder decoder;
    decoder.decode("\033", 0);
    EXPECT_EQ(decoder.decode("", 100 * millisecond), key_list{{key_kind::escape}});
    EXPECT_EQ(decoder.decode("[", 500 * millisecond), key_list{});
    EXPECT_EQ(decoder.decode("B", second), (key_list{{key_kind::escape_withdrawn}, {key_kind::down}}));
}

TEST(key_decoder, forgets_a_sequence_that_never_ends)
{
    key_decoder decoder;
    decoder.decode("\033[", 0);
    EXPECT_EQ(decoder.decode("q", 3 * second), (key_list{{key_kind::character, 'q'}}));
}

} // namespace
} // namespace op::browse
