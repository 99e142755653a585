#include "libpp/profile/tallies.h"

#include <algorithm>

namespace op {

tally sum_of(const tallies& counts)
{
    tally sum;
    for (const tally& one : counts)
        sum += one;
    return sum;
}

void add_to(tallies& sum, const tallies& more)
{
    sum.resize(std::max(sum.size(), more.size()));
    for (size_t klass = 0; klass < more.size(); ++klass)
        sum[klass] += more[klass];
}

void add_in_class(tallies& sum, size_t klass, const tally& amount)
{
    if (sum.size() <= klass)
        sum.resize(klass + 1);
    sum[klass] += amount;
}

double percent_of(const tally& part, const tally& whole)
{
    if (whole.value == 0)
        return 0;
    return 100.0 * static_cast<double>(part.value) / static_cast<double>(whole.value);
}

} // namespace op
