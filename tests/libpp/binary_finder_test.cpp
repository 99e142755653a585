#include "libop/legacy/oprofile_session.h"
#include "libop/session/saved_files.h"
#include "libpp/resolve/binary_finder.h"
#include "tests/libpp/laid_session.h"

#include <gmock/gmock.h>

namespace op {
namespace {

/// Builds of one small library, made once by the compiler and binutils. Each test copies those that it needs.
const scratch& library_builds()
{
    static const scratch builds;
    if (path_exists(builds.path() + "/full"))
        return builds;
    builds.write("w.c", "int work(int n) { return n * FACTOR; }\n");
    run_in(builds, "build() { gcc -g -shared -fPIC -nostdlib w.c -DFACTOR=$2 -Wl,--build-id=$3 -o $1; } && "
                   "build full 3 0x0123456789abcdef && build other-id 3 0xfedcba9876543210 && "
                   "build other-code 5 0x0123456789abcdef && strip full -o stripped && "
                   "objcopy --only-keep-debug full debug && objcopy --only-keep-debug other-id other-debug");
    return builds;
}

/// The build "full" was sampled at TOP/bin/libw.so.
class finding_binaries : public testing::Test {
protected:
    finding_binaries() { wanted_.name = path("bin/libw.so"); }

    std::string path(const std::string& name) const { return strf("{}/{}", top_.path(), name); }

    /// Returns the copy's path.
    std::string put(const char* build, const std::string& name) const
    {
        top_.write(name, read_file(strf("{}/{}", library_builds().path(), build)).value_or(""));
        return path(name);
    }

    /// Saves the build as a collector does, and returns the copy's path.
    std::string save_in_session(const char* build) const
    {
        const unique_fd original = open_regular(strf("{}/{}", library_builds().path(), build));
        const auto read = [&](u64 offset, size_t size) { return read_at(original.get(), offset, size); };
        saved_files(top_.open().make("session"), UINT32_MAX)
            .copy(wanted_.content_key(), size_of(original.get()), read, true);
        return find_saved_file(path("session"), wanted_.content_key());
    }

    search_result find(search_places places = {}) const
    {
        return binary_finder(std::move(places)).find_binary(wanted_, "6.1");
    }

    static file_fault only_fault_in(const search_result& search)
    {
        EXPECT_EQ(search.refused.size(), 1U);
        return search.refused.empty() ? file_fault::none : search.refused.front().fault;
    }

    scratch top_;
    image wanted_ = image_of_file(library_builds().path() + "/full");
};

TEST_F(finding_binaries, places_are_tried_in_the_documented_order)
{
    const strings in_order{put("full", "archive" + wanted_.name),
                           put("full", "root" + wanted_.name),
                           put("full", "named/any-name"),
                           put("full", "images/.build-id/01/23456789abcdef"),
                           put("full", "images/deep/libw.so.1.2"),
                           put("full", "bin/libw.so"),
                           save_in_session("full"),
                           put("debug", "root/usr/lib/debug/.build-id/01/23456789abcdef.debug")};
    const search_places places{.archives = {path("archive")},
                               .root = path("root"),
                               .image_path = {path("images")},
                               .sessions = {path("session")},
                               .named_files = {path("named/any-name")}};
    for (const std::string& expected : in_order) {
        EXPECT_EQ(find(places).file.path, expected);
        std::filesystem::remove(expected);
    }
    EXPECT_FALSE(find(places).file);
}

TEST_F(finding_binaries, code_is_preferred_to_dwarf_and_both_to_either)
{
    put("debug", "first/libw.debug");
    const std::string stripped = put("stripped", "second/libw.so");
    const search_places places{.image_path = {path("first"), path("second")}};
    EXPECT_EQ(find(places).file.path, stripped);
    const std::string full = put("full", "bin/libw.so");
    EXPECT_EQ(find(places).file.path, full);
}

TEST_F(finding_binaries, another_build_is_refused_even_with_the_same_build_id)
{
    for (const auto& [build, fault] : {std::pair("other-id", file_fault::other_build_id),
                                       std::pair("other-code", file_fault::other_content)}) {
        put(build, "bin/libw.so");
        const search_result search = find({.image_path = {path("bin")}});
        EXPECT_FALSE(search.file) << build;
        EXPECT_EQ(only_fault_in(search), fault) << build;
    }
}

TEST_F(finding_binaries, a_build_id_that_old_perf_padded_still_matches)
{
    put("full", "bin/libw.so");
    wanted_.content = {.build_id = wanted_.content.build_id + std::string(12, '\0')};
    EXPECT_TRUE(find().file);
    wanted_.content.build_id.back() = 1;
    EXPECT_FALSE(find().file);
}

TEST_F(finding_binaries, an_image_that_cannot_be_checked_needs_the_user_to_name_its_place)
{
    wanted_.content = {};
    put("full", "bin/libw.so");
    EXPECT_EQ(only_fault_in(find()), file_fault::nothing_to_check);

    const search_result named = find({.image_path = {path("bin")}});
    EXPECT_EQ(named.file.path, wanted_.name);
    EXPECT_TRUE(named.unverified);
}

TEST_F(finding_binaries, oprofiles_images_are_known_by_their_mtime)
{
    constexpr i64 sampled_mtime = 1'000'000'000;
    wanted_.content = {};
    wanted_.mtime = sampled_mtime * second;
    wanted_.instance = oprofile_instance_bit | sampled_mtime;
    put("full", "bin/libw.so");
    EXPECT_EQ(only_fault_in(find()), file_fault::other_mtime);
    run_in(top_, strf("touch -d @{} bin/libw.so", sampled_mtime));
    EXPECT_TRUE(find().file);
}

TEST_F(finding_binaries, only_a_sessions_own_copy_must_pass_the_checksum_in_its_name)
{
    run_in(top_, "echo damage >> " + save_in_session("full"));
    testing::internal::CaptureStderr();
    EXPECT_EQ(only_fault_in(find({.sessions = {path("session")}})), file_fault::damaged_copy);
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("fails its checksum"));

    wanted_.name = put("full", "saved/libw.so");
    EXPECT_EQ(find().file.path, wanted_.name);
}

TEST_F(finding_binaries, the_debug_file_of_another_build_is_passed_over)
{
    const named_file binary{open_regular(put("stripped", "bin/libw.so")), wanted_.name};
    put("other-debug", "bin/libw.so.debug");
    const std::string right = put("debug", "bin/.debug/libw.so.debug");
    const search_result search = binary_finder({}).find_debug_file(wanted_, binary);
    EXPECT_EQ(search.file.path, right);
    EXPECT_EQ(only_fault_in(search), file_fault::foreign_debug_file);
}

} // namespace
} // namespace op
