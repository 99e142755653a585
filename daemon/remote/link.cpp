#include "daemon/remote/link.h"

#include "libop/session/tagged.h"
#include "libutil++/base/bytes.h"

namespace op {
namespace tagged {

void fields(auto& field, maybe_const<message> auto& one)
{
    field(1, one.kind);
    field(2, one.number);
    field(3, one.name);
    field(4, one.bytes);
    field(5, one.words);
}

} // namespace tagged

/// A message is its length in four bytes, and tagged fields.
void message_link::send(const message& sent)
{
    const std::string payload = tagged::encode(sent);
    output_.add(byte_writer().put(static_cast<u32>(payload.size())).raw(payload).data);
    last_sent_ = monotonic_now();
}

std::optional<message> message_link::receive()
{
    constexpr u32 largest_message = 16 << 20;
    if (received_.size() < sizeof(u32))
        return std::nullopt;
    byte_reader in(received_);
    const u32 size = in.get<u32>();
    if (size > largest_message)
        fail("the link carries text that is not operf's; keep the board's login scripts from writing in the "
             "background");
    if (in.left() < size)
        return std::nullopt;
    auto next = tagged::decode<message>(in.take(size));
    received_.erase(0, sizeof size + size);
    return next;
}

void message_link::wait(std::span<pollfd> others, bool wants_messages)
{
    constexpr int longest_wait_in_ms = 500, heartbeats_per_timeout = 6;
    if (output_.backlog() == 0 && monotonic_now() - last_sent_ >= timeout_ / heartbeats_per_timeout)
        send({message_kind::heartbeat});

    std::vector<pollfd> all(others.begin(), others.end());
    all.push_back({wants_messages ? input_ : -1, POLLIN, 0});
    all.push_back(output_.interest());
    poll(all.data(), all.size(), longest_wait_in_ms);
    std::copy_n(all.begin(), others.size(), others.begin());
    output_.write_if_ready(all.back());

    const bool has_input = all[others.size()].revents != 0;
    if (has_input) {
        const std::string bytes = read_available(input_);
        is_closed_ = bytes.empty();
        received_ += bytes;
    }
    if (has_input || !wants_messages)
        last_heard_ = monotonic_now();
    is_silent_ = monotonic_now() - last_heard_ > timeout_;
}

} // namespace op
