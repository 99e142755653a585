#include "libop/session/manifest_file.h"

#include "libop/session/block.h"

#include <set>

namespace op {
namespace {

constexpr size_t largest_manifest = 64 << 20;

struct found_segment {
    segment_entry entry;
    std::optional<segment_header> header;
};

/// What the manifest would say about a folder of `segments`; nothing if that is no segment.
std::optional<found_segment> survey_segment(const folder& segments, const std::string& name)
{
    const std::optional<u64> id = parse_number(name);
    const std::optional<folder> segment = id ? segments.find(name) : std::nullopt;
    const unique_fd file = segment ? open_regular_at(segment->fd(), "intervals") : unique_fd();
    if (!id || !file)
        return std::nullopt;
    const std::string bytes = read_all(file.get(), segment->path_of("intervals"), largest_session_file);
    found_segment found{{.id = *id, .length = bytes.size(), .footprint = segments.footprint(name)}};
    for (const block& next : split_blocks(bytes).blocks) {
        if (next.type == block_type::segment) {
            found.header = decode_segment_header(next.format, next.payload());
            found.entry.signature = signature_of(found.header->info);
        } else if (next.type == block_type::interval) {
            const interval_record record = decode_interval(next.format, next.payload());
            found.entry.intervals = next.interval + 1;
            found.entry.samples += record.samples;
            found.entry.span.widen(record.span);
        }
    }
    return found;
}

manifest rebuilt_manifest(const folder& segments)
{
    const auto exists = [&](u64 id) { return segments.status(std::to_string(id)).has_value(); };
    manifest result;
    std::set<u64> superseded;
    for (const std::string& name : segments.list()) {
        const std::optional<found_segment> found = survey_segment(segments, name);
        if (!found)
            continue;
        result.next_id = std::max(result.next_id, found->entry.id + 1);
        result.segments.push_back(found->entry);
        if (!found->header)
            continue;
        result.info = found->header->info;
        result.info_signature = found->entry.signature;
        const std::vector<u64>& originals = found->header->replaces;
        const bool merge_may_be_unfinished =
            !originals.empty() && std::all_of(originals.begin(), originals.end(), exists);
        if (merge_may_be_unfinished)
            superseded.insert(found->entry.id);
        else
            superseded.insert(originals.begin(), originals.end());
    }
    std::erase_if(result.segments, [&](const segment_entry& entry) {
        return superseded.contains(entry.id) || entry.intervals == 0;
    });
    std::sort(result.segments.begin(), result.segments.end(),
              [](auto& a, auto& b) { return a.span.start < b.span.start; });
    return result;
}

} // namespace

void fail_private_session(const std::string& path)
{
    fail("cannot read {}: {}; run as root, or give operf or opcontrol --group when recording", path,
         errno_text());
}

folder open_session(const std::string& path)
{
    std::optional<folder> session = folder::open_if_present(path);
    if (!session)
        fail("{} was reset or saved during the report; run it again", path);
    return std::move(*session);
}

std::string read_manifest_bytes(const folder& session)
{
    const unique_fd file = open_regular_at(session.fd(), "manifest");
    if (!file && errno == EACCES)
        fail_private_session(session.path_of("manifest"));
    if (!file && errno != ENOENT)
        fail_errno("cannot read", session.path_of("manifest"));
    return file ? read_all(file.get(), session.path_of("manifest"), largest_manifest) : std::string();
}

manifest load_manifest(const folder& session, std::string_view bytes, strings& damage)
{
    const block_list list = split_blocks(bytes);
    for (const block& b : list.blocks) {
        if (b.type != block_type::manifest)
            continue;
        const std::string payload = b.payload();
        if (const u32 version = format_version_of(payload); version > session_format_version)
            fail("{} has format version {}, and this program reads up to {}; use a newer opsuite",
                 session.path(), version, session_format_version);
        return decode_manifest(payload);
    }
    const auto segments = session.find("segments");
    if (segments || !bytes.empty())
        damage.push_back(
            strf("{} is damaged or missing; the segments are read without it", session.path_of("manifest")));
    return segments ? rebuilt_manifest(*segments) : manifest();
}

void store_manifest(const folder& session, const manifest& contents)
{
    session.replace_file("manifest", encode_block(block_type::manifest, 0, encode(contents)));
}

} // namespace op
