#include "daemon/import/perf_input.h"

#include "libutil++/base/error.h"
#include "libutil++/os/process.h"

#include <bit>
#include <cstdlib>

#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

constexpr std::string_view perf_magic = "PERFILE2";
constexpr std::string_view perf_magic_big_endian = "2ELIFREP";
constexpr std::string_view perf_magic_of_first_format = "PERFFILE";

/// Throws unless `start` is the magic number of a recording that can be read, and names what it is instead.
void check_perf_magic(std::string_view start)
{
    constexpr std::pair<std::string_view, std::string_view> packers[] = {
        {"\x1f\x8b", "gzip"}, {"\xfd\x37zXZ", "xz"}, {"\x28\xb5\x2f\xfd", "zstd"}, {"BZh", "bzip2"}};
    for (const auto& [magic, packer] : packers)
        if (start.starts_with(magic))
            fail("it is packed with {0}; unpack it, or run {0} -dc FILE | opimport -", packer);
    if (start.starts_with(perf_magic_big_endian) || std::endian::native != std::endian::little)
        fail("it is big-endian, or this machine is, which is not supported; report it with perf");
    if (start.starts_with(perf_magic_of_first_format))
        fail(
            "it has perf's first format, from before Linux 3.4, which is not supported; report it with perf");
    if (!start.starts_with(perf_magic))
        fail("it is {}; give the perf.data that perf record wrote",
             start.empty() ? "empty" : "not a perf recording");
}

/// While this lives, the first SIGINT is ignored. In `perf record -o - | opimport -`, Ctrl-C reaches both
/// commands, and is meant to end only the recording. A second Ctrl-C ends the import.
class first_interrupt_ignored {
public:
    first_interrupt_ignored()
    {
        sigaction(SIGINT, nullptr, &before_);
        struct sigaction once {};
        once.sa_handler = [](int) {};
        once.sa_flags = static_cast<int>(SA_RESETHAND);
        if (before_.sa_handler != SIG_IGN)
            sigaction(SIGINT, &once, nullptr);
    }
    first_interrupt_ignored(const first_interrupt_ignored&) = delete;
    first_interrupt_ignored& operator=(const first_interrupt_ignored&) = delete;
    ~first_interrupt_ignored() { sigaction(SIGINT, &before_, nullptr); }

private:
    struct sigaction before_ {};
};

/// The result is shorter than `size` only at the end of the pipe.
std::string read_from_pipe(int pipe, size_t size)
{
    std::string bytes(size, '\0');
    size_t filled = 0;
    while (filled < size) {
        const ssize_t got = TEMP_FAILURE_RETRY(read(pipe, bytes.data() + filled, size - filled));
        if (got < 0)
            fail_errno("it cannot be read");
        if (got == 0)
            break;
        filled += static_cast<size_t>(got);
    }
    bytes.resize(filled);
    return bytes;
}

/// An import reads its recording several times, which a pipe does not allow.
unique_fd copy_of_pipe(int pipe)
{
    constexpr size_t piece_size = 1 << 20;
    std::string piece = read_from_pipe(pipe, perf_magic.size());
    check_perf_magic(piece);
    const first_interrupt_ignored interrupt;
    const char* const tmpdir = std::getenv("TMPDIR");
    const std::string place = tmpdir && *tmpdir != '\0' ? tmpdir : "/tmp";
    try {
        std::string name = place + "/opimport-XXXXXX";
        unique_fd copy(mkostemp(name.data(), O_CLOEXEC));
        if (!copy)
            fail_errno("cannot create a file in", place);
        unlink(name.c_str());
        for (; !piece.empty(); piece = read_from_pipe(pipe, piece_size))
            write_all(copy.get(), piece, "its copy in " + place);
        return copy;
    } catch (const error& cause) {
        fail("{}; set TMPDIR to a writable folder with room for the recording", cause.what());
    }
}

unique_fd open_in_recording(const std::string& path, const std::string& name)
{
    unique_fd file = open_regular(strf("{}/{}", path, name));
    if (!file && errno == ENOENT)
        fail("the folder has no file named {}; give the whole perf.data that perf record wrote", name);
    if (!file)
        fail("cannot read its file {}: {}; check its permissions", name, errno_text());
    return file;
}

/// One more than the highest N of a file data.N, so that a gap in the numbers is noticed.
u64 expected_data_files(const std::string& path)
{
    constexpr std::string_view prefix = "data.";
    u64 count = 0;
    for (const std::string& name : list_folder(path)) {
        if (!name.starts_with(prefix))
            continue;
        if (const auto number = parse_number(name.substr(prefix.size())))
            count = std::max(count, *number + 1);
    }
    return count;
}

void open_folder_form(perf_input& input)
{
    input.main = open_in_recording(input.path, "data");
    const u64 count = expected_data_files(input.path);
    for (u64 number = 0; number < count; ++number)
        input.data_files.push_back(open_in_recording(input.path, strf("data.{}", number)));
    const std::string kallsyms_path = input.path + "/kcore_dir/kallsyms";
    if (path_exists(kallsyms_path))
        input.kallsyms_path = kallsyms_path;
}

} // namespace

perf_input open_perf_input(const std::string& path)
{
    perf_input input{.path = path};
    input.main =
        unique_fd(path == standard_input_path ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!input.main)
        fail("{}; check its path and permissions", errno_text());
    const mode_t given_mode = status_of(input.main.get()).st_mode;
    input.is_piped = !S_ISDIR(given_mode) && !S_ISREG(given_mode);
    if (input.is_piped)
        input.main = copy_of_pipe(input.main.get());
    else if (S_ISDIR(given_mode))
        open_folder_form(input);
    check_perf_magic(read_at(input.main.get(), 0, perf_magic.size()));
    const struct stat main_status = status_of(input.main.get());
    input.written_at = input.is_piped ? wall_now() : nanoseconds(main_status.st_mtim);
    input.is_public = (given_mode & main_status.st_mode & S_IROTH) != 0;
    return input;
}

} // namespace op
