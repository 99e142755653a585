#include "libop/fleet/fleet_batch.h"
#include "libop/fleet/schema.h"
#include "libpp/push/destination.h"

namespace op {
namespace {

class to_clickhouse final : public push_destination {
public:
    to_clickhouse(const std::string& url, const server_login& login) : server_("--clickhouse", url, login) {}

    std::string url() const override { return server_.url(); }
    bool drops_repeats() const override { return true; }

    std::optional<u64> connect() override
    {
        const std::optional<u64> identity = find_or_create_tables();
        if (std::exchange(identity_, identity) != identity || has_unsent_rows_)
            batch_ = {};
        has_unsent_rows_ = false;
        return identity;
    }

    void add(const recording_info& info, const interval& next) override
    {
        has_unsent_rows_ = true;
        batch_.add(info, next);
    }

    bool is_full() const override
    {
        constexpr size_t most_bytes = 2 << 20;
        return batch_.bytes() >= most_bytes;
    }

    u64 flush() override
    {
        batch_.send(server_);
        has_unsent_rows_ = false;
        return 0;
    }

private:
    std::optional<u64> find_or_create_tables()
    {
        try {
            if (const std::optional<fleet_schema> found = find_schema(server_))
                return found->identity;
        } catch (const server_error& failure) {
            if (failure.fault() != server_fault::denied)
                throw;
            return std::nullopt; // an account that may only insert
        }
        create_schema(server_);
        return need_schema(server_).identity;
    }

    clickhouse server_;
    fleet_batch batch_;
    std::optional<u64> identity_;
    bool has_unsent_rows_ = false;
};

} // namespace

std::unique_ptr<push_destination> clickhouse_destination(const std::string& url, const server_login& login)
{
    return std::make_unique<to_clickhouse>(url, login);
}

} // namespace op
