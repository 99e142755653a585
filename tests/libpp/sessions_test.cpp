#include "libop/session/session_dir.h"
#include "libpp/select/sessions.h"
#include "tests/libpp/laid_session.h"

#include <csignal>

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

namespace op {
namespace {

/// A session directory with three sessions, and archives with one each.
class session_folders : public testing::Test {
protected:
    session_folders()
    {
        for (const char* name : {"current", "run-1", "run-2", ".draft"})
            top_.write(strf("data/samples/{}/manifest", name), "");
        top_.write("data/samples/a-file", "");
        top_.write("board/var/lib/oprofile/samples/boot/manifest", "");
        top_.write("pc/var/lib/oprofile/samples/current/manifest", "");
    }

    std::string path(const char* name) const { return strf("{}/{}", top_.path(), name); }

    /// Relative to the top folder.
    strings found(const specification& spec, const char* session_dir = "data") const
    {
        strings sessions = find_sessions(spec, path(session_dir));
        for (std::string& session : sessions)
            session.erase(0, top_.path().size() + 1);
        return sessions;
    }

    std::string error_for(const specification& spec, const char* session_dir = "data") const
    {
        return error_thrown_by([&] { found(spec, session_dir); });
    }

private:
    scratch top_;
};

TEST_F(session_folders, the_default_is_current_or_an_archives_only_session)
{
    EXPECT_EQ(found({}), strings{"data/samples/current"});
    EXPECT_EQ(found({.archives = {path("board")}}), strings{"board/var/lib/oprofile/samples/boot"});
    EXPECT_THAT(error_for({}, "board/var/lib/oprofile"),
                testing::EndsWith("choose another with session:boot"));
}

TEST_F(session_folders, globs_select_and_exclude_but_never_match_files_or_hidden_folders)
{
    EXPECT_EQ(found({.sessions = {"run-*"}}), (strings{"data/samples/run-1", "data/samples/run-2"}));
    EXPECT_EQ(found({.excluded_sessions = {"run-1/"}}),
              (strings{"data/samples/current", "data/samples/run-2"}));
    EXPECT_THAT(error_for({.sessions = {"run-1"}, .excluded_sessions = {"run-?"}}),
                testing::StartsWith("no session is left"));
}

TEST_F(session_folders, a_session_that_is_named_in_several_ways_is_read_once)
{
    EXPECT_EQ(found({.sessions = {"run-2", "run-2/", "*-2", path("data/samples/run-1/../run-2/.")}}),
              strings{"data/samples/run-2"});
}

TEST_F(session_folders, a_wrong_name_is_answered_with_the_right_ones)
{
    EXPECT_THAT(error_for({.sessions = {"run-3"}}), testing::EndsWith("it has: current, run-1, run-2"));
    EXPECT_THAT(error_for({.archives = {path("data/samples")}}), testing::HasSubstr("is not an archive"));
}

TEST_F(session_folders, of_several_archives_only_one_needs_to_have_the_session)
{
    EXPECT_EQ(found({.archives = {path("pc"), path("board"), path("data")}, .sessions = {"boot"}}),
              strings{"board/var/lib/oprofile/samples/boot"});
}

TEST_F(session_folders, only_the_current_session_of_a_locked_directory_is_being_recorded)
{
    const std::string current = path("data/samples/current");
    EXPECT_FALSE(is_being_recorded(current));

    // A process does not see its own POSIX locks, so a child plays the collector.
    const pid_t collector = fork();
    ASSERT_NE(collector, -1);
    if (collector == 0) {
        const session_dir locked(path("data"), {});
        raise(SIGSTOP);
        _exit(0); // leaves the lock file behind, as a crash does
    }
    waitpid(collector, nullptr, WUNTRACED);
    EXPECT_TRUE(is_being_recorded(current));
    EXPECT_FALSE(is_being_recorded(path("data/samples/run-1")));

    kill(collector, SIGCONT);
    waitpid(collector, nullptr, 0);
    EXPECT_FALSE(is_being_recorded(current));
}

} // namespace
} // namespace op
