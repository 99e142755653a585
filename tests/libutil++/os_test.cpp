#include "libutil++/os/folder.h"
#include "libutil++/os/options.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/maps.h"
#include "libutil++/proc/signals.h"
#include "tests/fixtures.h"

#include <gtest/gtest.h>
#include <sys/wait.h>

namespace op {
namespace {

TEST(maps, a_named_mapping_is_found_by_its_whole_name)
{
    const std::string text = "1000-2000 r-xp 00000000 08:01 7   /tmp/a [vectors]\n"
                             "ffff0000-ffff1000 r-xp 00000000 00:00 0          [vectors]\n";
    EXPECT_EQ(find_mapping(text, "[vectors]").value_or(maps_entry()).start.value, 0xffff0000);
    EXPECT_FALSE(find_mapping(text, "[vdso]"));
}

TEST(signals, are_pending_while_their_process_is_stopped)
{
    const held_command child({"true"});
    kill(child.pid(), SIGSTOP);
    waitpid(child.pid(), nullptr, WUNTRACED);
    EXPECT_FALSE(is_signal_pending(child.pid(), SIGUSR1));
    kill(child.pid(), SIGUSR1);
    EXPECT_TRUE(is_signal_pending(child.pid(), SIGUSR1));
    EXPECT_FALSE(is_signal_pending(child.pid(), SIGUSR1 - 1));
    EXPECT_FALSE(is_signal_pending(child.pid(), SIGUSR1 + 1));
    kill(child.pid(), SIGKILL);
}

TEST(folder, keeps_an_untrusted_path_below_itself)
{
    const scratch outer;
    const folder inner = outer.open().make("inner");
    inner.create_below("/../a/./b/../../../c//file");
    EXPECT_EQ(outer.open().list(), strings{"inner"});
    EXPECT_EQ(inner.list(), strings{"c"});
    EXPECT_TRUE(path_exists(inner.path_of("c/file")));
    EXPECT_THROW(inner.create_below("a/.."), error);
}

TEST(options, an_optional_value_never_takes_the_next_word)
{
    strings values;
    const option_table table{
        {"depth", 0, "[N]", "", [&](const std::string& value) { values.push_back(value); }}};
    const char* argv[] = {"program", "--depth=3", "--depth", "command", "--depth=4"};
    const auto operands = parse_options({"program", "", true}, table, std::size(argv), argv);
    EXPECT_EQ(values, (strings{"3", ""}));
    EXPECT_EQ(operands, (strings{"command", "--depth=4"}));
}

} // namespace
} // namespace op
