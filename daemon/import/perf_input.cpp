#include "daemon/import/perf_input.h"

#include "libutil++/base/error.h"
#include "libutil++/os/process.h"

#include <bit>
#include <cstdlib>

#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

constexpr size_t perf_magic_size = 8;

void check_perf_magic(std::string_view start)
{
    constexpr std::pair<std::string_view, std::string_view> packers[] = {
        {"\x1f\x8b", "gzip"}, {"\xfd\x37zXZ", "xz"}, {"\x28\xb5\x2f\xfd", "zstd"}, {"BZh", "bzip2"}};
    for (const auto& [magic, packer] : packers)
        if (start.starts_with(magic))
            fail("it is packed with {0}; unpack it, or run {0} -dc FILE | opimport -", packer);
    if (start.starts_with("2ELIFREP") || std::endian::native != std::endian::little)
        fail("it is big-endian, or this machine is, which is not supported; report it with perf");
    if (start.starts_with("PERFFILE"))
        fail(
            "it has perf's first format, from before Linux 3.4, which is not supported; report it with perf");
    if (!start.starts_with("PERFILE2"))
        fail("it is {}; give the perf.data that perf record wrote",
             start.empty() ? "empty" : "not a perf recording");
}

/// Ctrl-C ends the perf record that writes the pipe, and all that it recorded is still wanted. A second one
/// ends us.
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

/// Shorter than `size` only at the end.
std::string read_from_pipe(int pipe, size_t size)
{
    std::string bytes(size, '\0');
    size_t filled = 0;
    for (ssize_t got = 1; filled < size && got != 0; filled += static_cast<size_t>(got))
        if ((got = TEMP_FAILURE_RETRY(read(pipe, bytes.data() + filled, size - filled))) < 0)
            fail_errno("it cannot be read");
    bytes.resize(filled);
    return bytes;
}

unique_fd copy_of_pipe(int pipe)
{
    std::string piece = read_from_pipe(pipe, perf_magic_size);
    check_perf_magic(piece);
    const first_interrupt_ignored interrupt;
    const char* const chosen = std::getenv("TMPDIR");
    const std::string place = chosen && *chosen != '\0' ? chosen : "/tmp";
    try {
        std::string name = place + "/opimport-XXXXXX";
        unique_fd copy(mkostemp(name.data(), O_CLOEXEC));
        if (!copy)
            fail_errno("cannot create a file in", place);
        unlink(name.c_str());
        for (; !piece.empty(); piece = read_from_pipe(pipe, 1 << 20))
            write_all(copy.get(), piece, "its copy in " + place);
        return copy;
    } catch (const error& e) {
        fail("{}; set TMPDIR to a writable folder with room for the recording", e.what());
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

void open_folder_form(const std::string& path, perf_input& input)
{
    input.main = open_in_recording(path, "data");
    u64 files = 0;
    for (const std::string& name : list_folder(path))
        if (const auto number = name.starts_with("data.") ? parse_number(name.substr(5)) : std::nullopt)
            files = std::max(files, *number + 1);
    for (u64 number = 0; number < files; ++number)
        input.data_files.push_back(open_in_recording(path, strf("data.{}", number)));
    if (path_exists(path + "/kcore_dir/kallsyms"))
        input.kallsyms_path = path + "/kcore_dir/kallsyms";
}

} // namespace

perf_input open_perf_input(const std::string& path)
{
    perf_input input;
    input.main = unique_fd(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!input.main)
        fail("{}; check its path and permissions", errno_text());
    const mode_t mode = status_of(input.main.get()).st_mode;
    input.is_piped = !S_ISDIR(mode) && !S_ISREG(mode);
    if (input.is_piped)
        input.main = copy_of_pipe(input.main.get());
    else if (S_ISDIR(mode))
        open_folder_form(path, input);
    check_perf_magic(read_at(input.main.get(), 0, perf_magic_size));
    const struct stat status = status_of(input.main.get());
    input.written_at = input.is_piped ? wall_now() : nanoseconds(status.st_mtim);
    input.is_public = (mode & status.st_mode & S_IROTH) != 0;
    return input;
}

} // namespace op
