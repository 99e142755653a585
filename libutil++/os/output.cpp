#include "libutil++/os/output.h"

#include "libutil++/error.h"

namespace op {

output::~output()
{
    if (stream_ && !path_.empty())
        std::fclose(stream_);
}

void output::write(std::string_view text)
{
    if (!stream_)
        stream_ = path_.empty() ? stdout : std::fopen(path_.c_str(), "we");
    if (!stream_)
        fail("cannot write {}: {}; choose another output file", path_, errno_text());
    if (!text.empty())
        std::fwrite(text.data(), 1, text.size(), stream_);
}

void output::flush()
{
    write("");
    if (std::fflush(stream_) != 0 || std::ferror(stream_))
        fail_errno("cannot write", path_.empty() ? "to standard output" : path_);
}

} // namespace op
