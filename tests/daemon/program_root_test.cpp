#include "daemon/system/program_root.h"
#include "tests/fixtures.h"

#include <gtest/gtest.h>
#include <sys/sysmacros.h>

namespace op {
namespace {

/// Task 5 has its root in the folder "jail", beside a file that it must not reach.
class jailed_program : public testing::Test {
protected:
    jailed_program()
    {
        machine.write("secret", "outside");
        machine.write("jail/secret", "inside");
        machine.write("jail/lib/real.so", "library");
        machine.write("proc/5/mountinfo", "");
        link("proc/5/root", machine.path() + "/jail");
    }
    void link(const std::string& name, const std::string& target) const
    {
        std::filesystem::create_symlink(target, machine.path() + "/" + name);
    }
    /// The file's bytes, or the cause of failure.
    static std::string outcome(const opened_file& opened)
    {
        return opened.file ? read_at(opened.file->fd(), 0, 100) : errno_text(opened.cause);
    }

    scratch machine;
    program_root root{system_view(machine.path()), 5};
};

TEST_F(jailed_program, links_are_followed_inside_its_root)
{
    link("jail/relative", "lib/../lib/./real.so");
    link("jail/lib/absolute", "/lib");
    EXPECT_EQ(outcome(root.open("/lib/real.so")), "library");
    EXPECT_EQ(outcome(root.open("/relative")), "library");
    EXPECT_EQ(outcome(root.open("/lib/absolute/absolute//real.so")), "library");
    EXPECT_EQ(outcome(root.open("/lib/none")), errno_text(ENOENT));
}

TEST_F(jailed_program, no_path_leads_out_of_its_root)
{
    link("jail/up", "../secret");
    link("jail/out", machine.path() + "/secret");
    EXPECT_EQ(outcome(root.open("/../secret")), "inside");
    EXPECT_EQ(outcome(root.open("/lib/../../../secret")), "inside");
    EXPECT_EQ(outcome(root.open("/up")), "inside");
    EXPECT_EQ(outcome(root.open("/out")), errno_text(ENOENT));
}

TEST_F(jailed_program, only_regular_files_are_opened)
{
    ASSERT_EQ(mkfifo((machine.path() + "/jail/fifo").c_str(), 0600), 0);
    link("jail/loop", "loop");
    link("proc/5/exe", "/dev/null");
    EXPECT_EQ(outcome(root.open("/fifo")), errno_text(EINVAL));
    EXPECT_EQ(outcome(root.open("/lib")), errno_text(EINVAL));
    EXPECT_EQ(outcome(root.open("/loop")), errno_text(ELOOP));
    EXPECT_EQ(outcome(root.open_link("exe")), errno_text(EINVAL));
}

TEST_F(jailed_program, a_folder_and_its_files_may_not_be_links)
{
    link("jail/tmp", "lib");
    link("jail/lib/alias", "real.so");
    EXPECT_EQ(root.open_folder("/tmp").cause, ENOTDIR);
    const shared_file folder = root.open_folder("/lib").file;
    ASSERT_TRUE(folder);
    EXPECT_EQ(outcome(root.open_in(*folder, "real.so")), "library");
    EXPECT_EQ(outcome(root.open_in(*folder, "alias")), errno_text(ELOOP));
}

TEST_F(jailed_program, a_fuse_mount_is_foreign_by_its_options_and_not_by_names_that_its_user_chose)
{
    machine.write("proc/5/mountinfo",
                  "1 1 0:31 / /a rw - fuse.sshfs host: rw,user_id=4242,group_id=1\n"
                  "2 1 0:32 / /user_id=0, rw shared:1 - fuse ,user_id=0, rw,user_id=4242,group_id=1\n"
                  "3 1 0:33 / /c rw - fuse.gluster host: rw,user_id=0,group_id=0\n"
                  "4 1 0:34 / /d rw - tmpfs fuse,user_id=4242, rw\n");
    EXPECT_TRUE(root.is_foreign_fuse(makedev(0, 31)));
    EXPECT_TRUE(root.is_foreign_fuse(makedev(0, 32)));
    EXPECT_FALSE(root.is_foreign_fuse(makedev(0, 33)));
    EXPECT_FALSE(root.is_foreign_fuse(makedev(0, 34)));
}

} // namespace
} // namespace op
