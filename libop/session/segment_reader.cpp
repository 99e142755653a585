#include "libop/session/segment_reader.h"

#include "libop/session/count_codec.h"

namespace op {

segment_reader::segment_reader(const folder& session, const segment_entry& entry,
                               const recording_info& fallback, strings& damage)
    : entry_(entry), damage_(damage)
{
    if (const auto segments = session.find("segments"))
        segment_ = segments->find(std::to_string(entry.id));
    if (!segment_) {
        damage_.push_back(
            strf("{}/segments/{} is missing, with its {} samples", session.path(), entry.id, entry.samples));
        return;
    }
    if (hash_bytes(encode(segment_header{fallback})) == entry.signature)
        header_.info = fallback;
    for_each_block(segment_->path_of("intervals"), load(*segment_, "intervals", entry.length),
                   [&](const block& b) {
                       if (b.type == block_type::segment)
                           header_ = decode_segment_header(b.payload());
                       else if (b.type == block_type::interval && b.interval < entry_.intervals)
                           intervals_.emplace(b.interval, decode_interval(b.payload()));
                   });
    for (const auto& [number, record] : intervals_)
        for (const auto& [path, length] : record.lengths)
            lengths_[path] = length;
}

std::string segment_reader::load(const folder& place, const std::string& name, std::optional<u64> committed)
{
    const unique_fd file = open_regular_at(place.fd(), name);
    if (!file) {
        damage_.push_back(strf("{} cannot be read: {}", place.path_of(name), errno_text()));
        return {};
    }
    const u64 size = size_of(file.get());
    const u64 wanted = std::min(size, committed.value_or(size));
    if (wanted > largest_session_file) {
        damage_.push_back(
            strf("{} is larger than the limit of {} MB", place.path_of(name), largest_session_file >> 20));
        return {};
    }
    std::string bytes = read_at(file.get(), 0, static_cast<size_t>(wanted));
    if (bytes.size() < committed.value_or(size))
        damage_.push_back(strf("{} is damaged: it is cut short, at {} of {} bytes", place.path_of(name),
                               bytes.size(), committed.value_or(size)));
    return bytes;
}

void segment_reader::for_each_block(const std::string& path, std::string_view bytes,
                                    const std::function<void(const block&)>& use)
{
    const block_list list = split_blocks(bytes);
    if (list.bad_bytes != 0)
        damage_.push_back(strf("{} is damaged: {} bytes fail their checksum", path, list.bad_bytes));
    std::string cause;
    for (const block& b : list.blocks) {
        try {
            use(b);
        } catch (const error& e) {
            cause = e.what();
        }
    }
    if (!cause.empty())
        damage_.push_back(strf("{} is damaged: {}", path, cause));
}

/// Nothing while interval records are missing, since one of those may have raised it.
std::optional<u64> segment_reader::committed_length(const std::string& path) const
{
    if (intervals_.size() != entry_.intervals)
        return std::nullopt;
    const auto found = lengths_.find(path);
    return found == lengths_.end() ? 0 : found->second;
}

const segment_reader::destination& segment_reader::destination_of(u32 interval) const
{
    const auto found = destinations_.find(interval);
    return found != destinations_.end() ? found->second : interval < entry_.intervals ? timeless_ : none_;
}

u32 segment_reader::context_number(const destination& to, context stored) const
{
    if (stored.event >= header_.info.events.size())
        fail("its samples belong to an event whose description is lost");
    stored.event = to.samples->events.add(header_.info.events[stored.event]);
    stored.recording = to.recording;
    stored.period = to.period;
    return to.samples->contexts.add(stored);
}

u64 segment_reader::read_image(const folder& images, const std::string& name)
{
    const auto number = parse_number(name.substr(0, name.find('-')));
    if (!number || name.find('/') != std::string::npos)
        return 0;
    // Counts whose description is damaged still stand in a row of their own.
    image& described = images_[*number] = image{image_kind::unknown, "(damaged)"};
    described.problem = "the session's description of this image is damaged";
    bool is_described = false;
    u64 samples = 0;
    for_each_block(
        images.path_of(name), load(images, name, committed_length("images/" + name)), [&](const block& b) {
            const destination& to = destination_of(b.interval);
            if (b.type == block_type::image) {
                const image next = decode_image(b.payload());
                if (std::exchange(is_described, true))
                    described.update(next);
                else
                    described = next;
            } else if (b.type == block_type::symbols && is_described) {
                auto& symbols = first_set_->images[first_set_->image_number(described)].symbols;
                for (saved_symbol& saved : decode_symbols(b.payload()))
                    symbols.try_emplace(saved.function.start.value, std::move(saved));
            } else if (b.type == block_type::counts && to.samples) {
                count_table& counts = to.samples->images[to.samples->image_number(described)].counts;
                samples += decode_counts(
                    b.payload(), [&](context c) { return context_number(to, std::move(c)); }, counts);
            }
        });
    return samples;
}

void segment_reader::read_stacks()
{
    const auto length = committed_length("stacks");
    if (length ? *length == 0 : !segment_->status("stacks"))
        return;
    for_each_block(segment_->path_of("stacks"), load(*segment_, "stacks", length), [&](const block& b) {
        const destination& to = destination_of(b.interval);
        if (b.type != block_type::stacks || !to.samples)
            return;
        std::optional<std::pair<u64, u32>> last;
        const auto image_of = [&](u64 file) {
            if (!last || last->first != file)
                last = {
                    file,
                    to.samples->image_number(
                        images_.try_emplace(file, image{image_kind::unknown, "(damaged)"}).first->second)};
            return last->second;
        };
        decode_stacks(
            b.payload(), [&](context c) { return context_number(to, std::move(c)); }, image_of, *to.samples);
    });
}

void segment_reader::read(const std::function<destination(const interval_record*)>& choose)
{
    if (!segment_)
        return;
    u64 expected = 0;
    const auto prepare = [&](const destination& to) {
        first_set_ = first_set_ ? first_set_ : to.samples;
        for (const event& e : header_.info.events)
            to.samples->events.add(e);
    };
    for (const auto& [number, record] : intervals_) {
        if (const destination& to = destinations_[number] = choose(&record); to.samples) {
            prepare(to);
            to.samples->trouble += record.trouble;
            expected += record.samples;
        }
    }
    if (intervals_.size() != entry_.intervals && (timeless_ = choose(nullptr)).samples) {
        prepare(timeless_);
        expected = std::max(expected, entry_.samples);
    }
    if (!first_set_)
        return;

    u64 found = 0;
    if (const auto images = segment_->find("images")) {
        strings names = intervals_.size() != entry_.intervals ? images->list() : strings();
        for (const auto& [path, length] : lengths_)
            if (path.starts_with("images/") && intervals_.size() == entry_.intervals)
                names.emplace_back(base_name(path));
        for (const std::string& name : names)
            found += read_image(*images, name);
    }
    read_stacks();
    if (found < expected)
        damage_.push_back(strf("{} is damaged: {} of {} samples are missing from the report",
                               segment_->path(), expected - found, expected));
}

} // namespace op
