#include "libop/session/manifest_file.h"

#include "libop/session/block.h"

#include <set>

namespace op {
namespace {

manifest rebuilt_manifest(const folder& segments)
{
    manifest result;
    std::set<u64> replaced;
    for (const std::string& name : segments.list()) {
        const auto id = parse_number(name);
        const auto segment = id ? segments.find(name) : std::nullopt;
        const unique_fd file = segment ? open_regular_at(segment->fd(), "intervals") : unique_fd();
        if (!id || !file)
            continue;
        const std::string bytes = read_all(file.get(), segment->path_of("intervals"), largest_session_file);
        segment_entry entry{.id = *id, .length = bytes.size(), .footprint = segments.footprint(name)};
        for (const block& b : split_blocks(bytes).blocks) {
            if (b.type == block_type::segment) {
                const segment_header header = decode_segment_header(b.payload());
                result.info = header.info;
                entry.signature = hash_bytes(encode(segment_header{header.info}));
                // If the originals are still there, the merge may be unfinished: they are the ones to trust.
                const auto exists = [&](u64 old) { return segments.status(std::to_string(old)).has_value(); };
                if (!header.replaces.empty() &&
                    std::all_of(header.replaces.begin(), header.replaces.end(), exists))
                    replaced.insert(*id);
                else
                    replaced.insert(header.replaces.begin(), header.replaces.end());
            } else if (b.type == block_type::interval) {
                const interval_record record = decode_interval(b.payload());
                entry.intervals = b.interval + 1;
                entry.samples += record.samples;
                entry.span.widen(record.span);
            }
        }
        result.next_id = std::max(result.next_id, *id + 1);
        result.segments.push_back(entry);
    }
    std::erase_if(result.segments, [&](auto& s) { return replaced.contains(s.id) || s.intervals == 0; });
    std::sort(result.segments.begin(), result.segments.end(),
              [](auto& a, auto& b) { return a.span.start < b.span.start; });
    return result;
}

} // namespace

std::string read_manifest_bytes(const folder& session)
{
    const unique_fd file = open_regular_at(session.fd(), "manifest");
    if (!file && errno != ENOENT)
        fail_errno("cannot read", session.path_of("manifest"));
    return file ? read_all(file.get(), session.path_of("manifest"), 64 << 20) : std::string();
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
