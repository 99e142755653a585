#include "libop/model/container_id.h"
#include "libop/model/labels.h"
#include "libutil++/base/error.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace op {
namespace {

RC_GTEST_PROP(label_set, holds_what_a_map_holds, (const std::vector<std::pair<u8, std::string>>& changes))
{
    const strings keys = {"a", "ab", "b", "thread", "z"};
    label_set labels;
    std::map<std::string, std::string> wanted, found;
    for (const auto& [choice, value] : changes) {
        const std::string& key = keys[choice % keys.size()];
        labels.set(key, value);
        wanted[key] = value.substr(0, value.find('\0'));
        RC_ASSERT(std::string(labels[key]) == wanted[key]);
    }
    std::erase_if(wanted, [](const auto& entry) { return entry.second.empty(); });
    label_set in_order;
    for (const auto& [key, value] : wanted)
        in_order.set(key, value);
    for (const label& one : labels.list())
        found.emplace(one.key, one.value);
    RC_ASSERT(found == wanted);
    RC_ASSERT((labels == in_order));
}

TEST(label_set, takes_labels_as_people_type_them)
{
    label_set labels;
    add_given_label(labels, "--label", "firmware=2.0");
    add_given_label(labels, "--label", " Firmware = 2.1=RC, final\r\n");
    add_given_label(labels, "--label", "host=board-7");
    EXPECT_EQ(labels, label_set().set("firmware", "2.1=RC, final").set("host", "board-7"));
}

TEST(label_set, names_the_cause_when_it_refuses_a_label)
{
    label_set full;
    for (size_t number = 0; number < most_given_labels; ++number)
        add_given_label(full, "--label", strf("key{}=1", number));
    const std::pair<std::string, const char*> refusals[] = {
        {"firmware", "has no value"},
        {"firmware= ", "has no value"},
        {"=1", "not a valid key"},
        {"a b=1", "not a valid key"},
        {"Thread=main", "built-in"},
        {"more=1", "limit of 16"},
        {std::string(65, 'k') + "=1", "limit is 64"},
        {"k=" + std::string(257, 'v'), "limit is 256"},
    };
    for (const auto& refusal : refusals)
        EXPECT_THAT([&] { add_given_label(full, "--label", refusal.first); },
                    testing::ThrowsMessage<error>(testing::HasSubstr(refusal.second)));
}

TEST(container_id, is_found_in_each_runtimes_cgroup_path)
{
    const std::string id = "3f4e8a9c1b2d5e6f708192a3b4c5d6e7f8091a2b3c4d5e6f708192a3b4c5d6e7";
    const std::pair<std::string, std::string> paths[] = {
        {"/docker/" + id, id},
        {"/system.slice/docker-" + id + ".scope", id},
        {"/system.slice/docker-" + id + ".scope/system.slice/nginx.service", id},
        {"/libpod_parent/libpod-" + id, id},
        {"/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-" + id + ".scope/container", id},
        {"/machine.slice/libpod-conmon-" + id + ".scope", ""},
        {"/kubepods/burstable/pod0a1b2c3d-1111-2222-3333-444455556666/" + id, id},
        {"/kubepods.slice/kubepods-pod0a1b.slice/cri-containerd-" + id + ".scope", id},
        {"/system.slice/containerd.service/kubepods-pod0a1b.slice:cri-containerd:" + id, id},
        {"/default/redis", "redis"},
        {"/machine.slice/systemd-nspawn@web.service/payload/init.scope", "web"},
        {"/machine.slice/systemd-nspawn@web.service/supervisor", ""},
        {"/machine.slice/machine-my\\x2dweb.scope/payload", "my-web"},
        {"/machine.slice/web.scope/payload", "web"},
        {"/machine.slice/machine-web.scope/payload/docker/" + id, id},
        {"/machine.slice/machine-qemu\\x2d1\\x2dguest.scope/libvirt/vcpu0", ""},
        {"/lxc.payload.web/init.scope", "web"},
        {"/system.slice/docker.service", ""},
        {"/docker", ""},
        {"/", ""},
    };
    for (const auto& [path, wanted] : paths)
        EXPECT_EQ(container_id_of(path), wanted) << path;
}

} // namespace
} // namespace op
