#include "libutil++/os/output.h"

#include "libutil++/error.h"

namespace op {

output::~output()
{
    pass_on();
    if (stream_ && !path_.empty())
        std::fclose(stream_);
}

void output::write(std::string_view text)
{
    if (!stream_ && !(stream_ = path_.empty() ? stdout : std::fopen(path_.c_str(), "we")))
        fail("cannot write {}: {}; choose another output file", path_, errno_text());
    // stdio would write a page at a time, which makes the kernel's part twice as dear.
    constexpr size_t piece = 256 << 10;
    if (held_.size() + text.size() > piece)
        pass_on();
    if (text.size() > piece)
        std::fwrite(text.data(), 1, text.size(), stream_);
    else
        held_.append(text);
}

void output::pass_on()
{
    if (!held_.empty())
        std::fwrite(held_.data(), 1, held_.size(), stream_);
    held_.clear();
}

void output::flush()
{
    write("");
    pass_on();
    if (std::fflush(stream_) != 0 || std::ferror(stream_))
        fail_errno("cannot write", path_.empty() ? "to standard output" : path_);
}

} // namespace op
