#include "libutil++/os/cache.h"

#include "libutil++/base/bytes.h"
#include "libutil++/base/hash.h"
#include "libutil++/os/folder.h"
#include "libutil++/os/process.h"

#include <atomic>
#include <cstdlib>

#include <unistd.h>

namespace op {
namespace {

constexpr u64 most_cache_bytes = 128 << 20, largest_cache_entry = 32 << 20;
constexpr size_t most_cache_entries = 2000;
constexpr std::string_view cache_entry_prefix = "entry-";

std::atomic<bool> was_cache_turned_off = false;

bool is_own(const struct stat& status)
{
    return status.st_uid == geteuid();
}

bool is_private(const struct stat& status)
{
    return is_own(status) && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

/// Under sudo, $HOME may be another user's, who must not find folders of root's there.
std::string own_folder_named_by(const char* variable)
{
    const char* const path = std::getenv(variable);
    struct stat status {};
    return path && *path == '/' && stat(path, &status) == 0 && is_own(status) ? path : "";
}

/// Empty if caches are off.
std::string cache_path()
{
    if (was_cache_turned_off)
        return {};
    if (const char* const chosen = std::getenv("OPSUITE_CACHE_DIR"))
        return chosen;
    if (const std::string caches = own_folder_named_by("XDG_CACHE_HOME"); !caches.empty())
        return caches + "/opsuite";
    if (const std::string home = own_folder_named_by("HOME"); !home.empty())
        return home + "/.cache/opsuite";
    return geteuid() == 0 ? "/var/cache/opsuite" : "";
}

/// Each user has a folder of its own, since the path may be shared. Throws if that cannot be used.
std::optional<folder> open_cache(bool may_create)
{
    const std::string path = cache_path(), name = strf("user-{}", geteuid());
    if (path.empty())
        return std::nullopt;
    if (may_create) // not folder::make(), which might change the owner of one that it finds
        mkdirat(folder::create(path).fd(), name.c_str(), S_IRWXU);
    const std::optional<folder> top = folder::open_if_present(path);
    std::optional<folder> own = top ? top->find(name) : std::nullopt;
    if (own && !is_private(status_of(own->fd())))
        own.reset();
    return own;
}

std::string version_in(const struct stat& status)
{
    return strf("{} {} {} {} ", status.st_dev, status.st_ino, status.st_size, nanoseconds(status.st_mtim));
}

/// Another build may work out or lay out a result in another way. Its change time is left out, since that
/// moves whenever a session makes or drops a hard link to the collector.
std::string whole_key(std::string_view key)
{
    struct stat program {};
    if (stat("/proc/self/exe", &program) != 0)
        fail_errno("cannot identify this program");
    return version_in(program).append(key);
}

std::string entry_name_of(std::string_view whole)
{
    return strf("{}{:016x}", cache_entry_prefix, hash_bytes(whole));
}

/// It ends an entry. With its own seed for the key, it also tells apart two keys that have one name.
u64 checksum_of(std::string_view whole, std::string_view result)
{
    return hash_bytes(result, hash_bytes(whole, 1));
}

/// Removes the oldest entries, until there is room for an eighth of the limits.
void trim_cache(const folder& cache)
{
    std::vector<std::tuple<i64, u64, std::string>> entries; // the time, size and name
    for (std::string& name : cache.list())
        if (const auto status = name.starts_with(cache_entry_prefix) ? cache.status(name) : std::nullopt)
            entries.emplace_back(nanoseconds(status->st_mtim), in_whole_blocks(status->st_size),
                                 std::move(name));
    std::sort(entries.rbegin(), entries.rend());
    u64 bytes = 0;
    size_t count = 0;
    for (const auto& [time, size, name] : entries) {
        bytes += size;
        if (++count > most_cache_entries / 8 * 7 || bytes > most_cache_bytes / 8 * 7)
            unlinkat(cache.fd(), name.c_str(), 0);
    }
}

/// At a process's first entry, and whenever it has used up the room that trimming leaves.
bool is_time_to_trim(size_t entry_bytes)
{
    constexpr size_t room = most_cache_bytes / 8, least_share = room / (most_cache_entries / 8);
    static std::atomic<size_t> used = room;
    if ((used += std::max(entry_bytes, least_share)) < room)
        return false;
    used = 0;
    return true;
}

} // namespace

std::optional<std::string> load_cached(std::string_view key)
{
    try {
        const std::optional<folder> cache = open_cache(/*may_create=*/false);
        if (!cache)
            return std::nullopt;
        const std::string whole = whole_key(key);
        const unique_fd file = open_regular_at(cache->fd(), entry_name_of(whole));
        if (!file || !is_own(status_of(file.get())) ||
            size_of(file.get()) > largest_cache_entry + sizeof(u64))
            return std::nullopt;
        std::string bytes = read_at(file.get(), 0, static_cast<size_t>(size_of(file.get())));
        const size_t size = bytes.size() - std::min(bytes.size(), sizeof(u64));
        byte_reader in(bytes);
        const u64 expected = checksum_of(whole, in.take(size));
        if (in.get<u64>() != expected)
            return std::nullopt;
        bytes.resize(size);
        return bytes;
    } catch (const error&) {
        return std::nullopt;
    }
}

/// A reader that meets half an entry finds the checksum wrong, so it is written in place, and never synced.
void store_cached(std::string_view key, std::string_view result)
{
    if (result.size() > largest_cache_entry)
        return;
    try {
        const std::optional<folder> cache = open_cache(/*may_create=*/true);
        if (!cache)
            return;
        const std::string whole = whole_key(key), name = entry_name_of(whole);
        const unique_fd file = cache->create_file(name, S_IRUSR | S_IWUSR);
        write_all(file.get(), result, name);
        write_all(file.get(), byte_writer().put(checksum_of(whole, result)).data, name);
        if (is_time_to_trim(result.size()))
            trim_cache(*cache);
    } catch (const error&) { // as on a read-only or a full disk
    }
}

void turn_cache_off()
{
    was_cache_turned_off = true;
}

bool is_cache_turned_off()
{
    return was_cache_turned_off;
}

bool is_cache_on()
{
    return !cache_path().empty();
}

std::optional<std::string> version_of_file(int fd)
{
    struct stat status {};
    if (!is_cache_on() || fstat(fd, &status) != 0)
        return std::nullopt;
    // Unlike the modification time, the change time cannot be set back. It moves by timer ticks, or by two
    // seconds on FAT.
    const i64 changed = nanoseconds(status.st_ctim);
    const i64 coarsest_step = status.st_ctim.tv_nsec == 0 ? 2 * second : 50 * millisecond;
    if (std::abs(wall_now() - changed) <= coarsest_step)
        return std::nullopt;
    return strf("{}{} ", version_in(status), changed);
}

} // namespace op
