#include "libpp/annotate/source_files.h"

#include "libutil++/debug/debuginfod.h"
#include "libutil++/error.h"

namespace op {
namespace {

strings source_candidates(const std::string& recorded, const source_search& search)
{
    strings candidates;
    const auto add_tail = [&](std::string_view tail) {
        for (const std::string& place : search.search_dirs)
            candidates.push_back(strf("{}/{}", place, tail.substr(tail.starts_with('/') ? 1 : 0)));
    };
    for (const std::string& base : search.base_dirs)
        if (recorded.starts_with(base))
            add_tail(recorded.substr(base.size()));
    for (const std::string& root : search.roots)
        candidates.push_back(strf("{}{}{}", root, recorded.starts_with('/') ? "" : "/", recorded));
    // A relative path says nothing about the current folder, so the user's folders go first.
    if (recorded.starts_with('/'))
        candidates.push_back(recorded);
    for (std::string_view tail = recorded; !tail.empty(); take_until(tail, '/'))
        if (!tail.starts_with("../") && !tail.starts_with('/'))
            add_tail(tail);
    candidates.push_back(recorded);
    return candidates;
}

} // namespace

strings split_source_lines(std::string_view text)
{
    strings lines;
    while (!text.empty())
        lines.emplace_back(take_line(text));
    return lines;
}

std::optional<source_file> find_source(const std::string& recorded, const source_search& search,
                                       const std::string& build_id)
{
    constexpr u64 largest_source = 64 << 20;
    const auto load = [](const named_file& file) -> std::optional<source_file> {
        // The size is 0 for files under /proc, which may never end.
        if (!file || size_of(file.fd.get()) > largest_source || size_of(file.fd.get()) == 0)
            return std::nullopt;
        const std::string text = read_at(file.fd.get(), 0, static_cast<size_t>(size_of(file.fd.get())));
        return source_file{file.path, split_source_lines(text),
                           nanoseconds(status_of(file.fd.get()).st_mtim)};
    };
    for (const std::string& path : source_candidates(recorded, search))
        if (auto found = load({open_regular(path), absolute_path(path)}))
            return found;
    auto fetched =
        load(recorded.starts_with('/') ? fetch_source_from_debuginfod(build_id, recorded) : named_file());
    if (fetched)
        *fetched = {recorded, std::move(fetched->lines)};
    return fetched;
}

} // namespace op
