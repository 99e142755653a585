// shop [ROUNDS]: an ordinary C++ program, whose static functions are inlined into main and spend their time
// in the standard library. It runs in three phases. With -DSLOWER, one does twice the work and another is
// gone.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

struct order {
    uint32_t customer;
    uint32_t cents;
};

static uint32_t next_random(uint32_t& state)
{
    state = state * 1664525 + 1013904223;
    return state >> 8;
}

static std::vector<order> make_orders(uint32_t seed)
{
    std::vector<order> orders(100000);
    for (order& one : orders)
        one = {next_random(seed) % 20000, next_random(seed)};
    return orders;
}

static size_t count_customers(const std::vector<order>& orders)
{
    std::map<std::string, int> visits;
    for (const order& one : orders) {
        const std::string name = std::to_string(one.customer);
        ++visits[name]; // the costly line
    }
    return visits.size();
}

static uint32_t median_price(std::vector<order> orders)
{
    std::sort(orders.begin(), orders.end(), [](const order& a, const order& b) { return a.cents < b.cents; });
    return orders[orders.size() / 2].cents;
}

[[maybe_unused]] static uint64_t checksum(const std::vector<order>& orders)
{
    uint64_t sum = 0;
    for (int pass = 0; pass < 12; ++pass)
        for (const order& one : orders)
            sum = (sum ^ one.cents) * 1099511628211 % 1000000007;
    return sum;
}

int main(int argc, char** argv)
{
#ifdef SLOWER
    const int counting_passes = 2;
#else
    const int counting_passes = 1;
#endif
    const int rounds = argc > 1 ? std::atoi(argv[1]) : 40;
    const std::vector<order> orders = make_orders(argc);
    uint64_t result = 0;
    for (int round = 0; round < rounds * counting_passes; ++round)
        result += count_customers(orders);
    for (int round = 0; round < 3 * rounds; ++round)
        result += median_price(orders);
#ifndef SLOWER
    for (int round = 0; round < rounds; ++round)
        result += checksum(make_orders(round));
#endif
    std::printf("%llu\n", static_cast<unsigned long long>(result));
}
