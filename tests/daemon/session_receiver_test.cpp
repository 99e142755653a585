// A board's session on its way to the host.
#include "daemon/remote/session_receiver.h"
#include "daemon/remote/session_sender.h"
#include "tests/stored_samples.h"

#include <gmock/gmock.h>

namespace op {
namespace {

class board_and_host : public testing::Test {
protected:
    void commit_on_board(u64 places = 20)
    {
        const interval next = test_interval(committed_++, places);
        all_.add(next.samples);
        collector_.commit({&next, 1});
        collector_.keep_within_size();
    }

    /// The link drops after so many messages.
    static void transfer(session_sender& sender, session_receiver& receiver, int most_messages = INT32_MAX)
    {
        const pipe_ends stream = make_pipe();
        message_link link(stream.read.get(), stream.write.get(), 600 * second);
        sender.look_for_commit();
        sender.queue({message_kind::run_ended});
        while (most_messages > 0) {
            const std::optional<message> next = link.receive();
            if (!next) {
                sender.feed(link);
                link.wait({});
                continue;
            }
            if (next->kind == message_kind::run_ended)
                return;
            --most_messages;
            if (next->kind == message_kind::manifest)
                receiver.take_manifest(*next);
            else
                receiver.take_piece(*next);
        }
    }

    session_contents on_host(const char* name = "current") const
    {
        return contents_at(strf("{}/samples/{}", host_.path(), name));
    }

    static constexpr u64 size_on_board = 256 << 10;
    const scratch board_, host_;
    session_writer collector_{board_.open(), test_info(), size_on_board, write_style::sparing};
    session_dir place_{host_.path(), {}};
    const session_receiver::plan plan_{.max_size = default_max_size};
    sample_set all_;
    u64 committed_ = 0;
};

TEST_F(board_and_host, each_interval_arrives_once_wherever_the_link_drops)
{
    for (int messages = 0; messages < 8; ++messages) {
        commit_on_board();
        session_sender sender(board_.path());
        session_receiver receiver(place_, plan_); // as in another call of operf
        transfer(sender, receiver, messages);
    }
    session_sender sender(board_.path());
    session_receiver receiver(place_, plan_);
    transfer(sender, receiver);
    EXPECT_EQ(spelt_out(on_host().samples), spelt_out(all_));
    EXPECT_EQ(receiver.samples(), all_.total());
    EXPECT_FALSE(place_.samples().status("previous"));
}

TEST_F(board_and_host, the_host_keeps_what_the_board_has_no_room_for)
{
    session_sender sender(board_.path());
    session_receiver receiver(place_, plan_);
    for (int round = 0; round < 30; ++round) {
        commit_on_board(1500);
        transfer(sender, receiver);
    }
    ASSERT_LT(list_intervals(board_.path(), {}).size(), committed_);
    EXPECT_EQ(on_host().intervals[0].size(), committed_);
    EXPECT_EQ(spelt_out(on_host().samples), spelt_out(all_));
}

TEST_F(board_and_host, a_session_of_another_run_becomes_the_previous_one)
{
    const interval earlier = test_interval(0, 7);
    session_writer(place_.open_current(), test_info()).commit({&earlier, 1});
    commit_on_board();
    session_sender sender(board_.path());
    session_receiver receiver(place_, plan_);
    transfer(sender, receiver);
    EXPECT_EQ(on_host("previous").samples.total(), earlier.samples.total());
    EXPECT_EQ(on_host().samples.total(), all_.total());
}

TEST_F(board_and_host, the_board_can_send_only_so_much_of_a_sessions_files)
{
    session_receiver receiver(place_, {.max_size = 128 << 10});
    for (const char* name : {"../../etc/x", "/etc/cron.d/x", "segments/../manifest", "segments/1/a/b/c"})
        EXPECT_THROW(receiver.take_piece({.name = name, .bytes = "x"}), error) << name;
    const message piece{.name = "segments/1/stacks", .bytes = std::string(300 << 10, 'x')};
    receiver.take_piece(piece);
    EXPECT_THROW(receiver.take_piece(piece), error);
}

} // namespace
} // namespace op
