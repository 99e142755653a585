#include "libop/fleet/schema.h"
#include "libpp/commands/function_names.h"
#include "libutil++/base/quantity.h"
#include "libutil++/os/options.h"

namespace op {
namespace {

struct fleet_flags {
    server_login login;
    std::string cluster;
    std::optional<u32> kept_days;
};

void create_tables(clickhouse& server, const std::string& cluster)
{
    const auto is_plain = [](char letter) {
        return std::isalnum(static_cast<u8>(letter)) != 0 || letter == '_' || letter == '-';
    };
    if (!std::ranges::all_of(cluster, is_plain))
        fail_usage("--cluster: a name has only letters, digits, '_' and '-'");
    create_schema(server, cluster);
}

void expire(clickhouse& server, u32 kept_days)
{
    const std::vector<u32> days = expire_samples(server, kept_days);
    const auto date = [](u32 day) { return strf("{}-{:02}-{:02}", day / 10000, day / 100 % 100, day % 100); };
    if (days.empty())
        warn(strf("{} has no samples that are older than {} days", server.url(), kept_days));
    else
        warn(strf("dropped the samples that {} received up to {}", server.url(), date(days.back())));
}

int run_opfleet(int argc, const char** argv)
{
    constexpr u32 usual_days = 30, most_days = 3650;
    fleet_flags flags;
    const option_table table = {
        {"cluster", 0, "NAME", "for create: make this server a shard of that cluster",
         set_text(flags.cluster)},
        {"keep-days", 0, "N", "for expire: how many days stay (default 30)",
         [&](auto& text) { flags.kept_days = parse_in_range("--keep-days", text, 1, most_days); }},
        {"password-file", 0, "FILE", "holds the user's password", set_text(flags.login.password_file)},
        {"ca-file", 0, "FILE", "trust only the certificates in this PEM file", set_text(flags.login.ca_file)},
    };
    const char* const forms = "create URL | names URL FILE... | expire URL";
    const std::optional<strings> words = parse_options({"opfleet", forms}, table, argc, argv);
    if (!words) // --help or --version was answered
        return 0;
    const std::string action = words->empty() ? "" : lower(words->front());
    const bool is_well_formed = action == "names"
                                    ? words->size() > 2
                                    : (action == "create" || action == "expire") && words->size() == 2;
    if (!is_well_formed)
        fail_usage("write opfleet {}", forms);
    if ((!flags.cluster.empty() && action != "create") || (flags.kept_days && action != "expire"))
        fail_usage("--cluster is only for create, and --keep-days only for expire");

    clickhouse server(action, (*words)[1], flags.login);
    if (action == "create") {
        create_tables(server, flags.cluster);
    } else if (action == "expire") {
        expire(server, flags.kept_days.value_or(usual_days));
    } else {
        need_schema(server);
        store_function_names(server, {words->begin() + 2, words->end()});
    }
    return 0;
}

} // namespace
} // namespace op

int main(int argc, const char** argv)
{
    return op::run_main("opfleet", [&] { return op::run_opfleet(argc, argv); });
}
