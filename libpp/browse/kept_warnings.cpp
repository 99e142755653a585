#include "libpp/browse/kept_warnings.h"

namespace op::browse {
namespace {

kept_warnings* innermost_keeper = nullptr;

} // namespace

kept_warnings::kept_warnings() : outer_(std::exchange(innermost_keeper, this))
{
    divert_warnings(this);
}

kept_warnings::~kept_warnings()
{
    innermost_keeper = outer_;
    divert_warnings(outer_);
}

void kept_warnings::receive(std::string_view line)
{
    constexpr size_t most_kept = 100;
    take_until(line, ' '); // the program's name
    const std::string text(trim(line));
    if (std::ranges::count(texts_, text) != 0)
        return;
    if (texts_.size() == most_kept)
        texts_.erase(texts_.begin());
    texts_.push_back(text);
}

strings warnings_of(const std::function<void()>& action)
{
    const kept_warnings kept;
    action();
    return kept.texts();
}

} // namespace op::browse
