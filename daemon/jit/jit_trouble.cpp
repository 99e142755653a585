#include "daemon/jit/jit_trouble.h"

namespace op {
namespace {

const char* text_of_jit_trouble(jit_trouble trouble)
{
    switch (trouble) {
    case jit_trouble::slow_file:
        return "its perf map or jitdump was not read in time: its file system did not answer, or the file is "
               "very large";
    case jit_trouble::replaced:
        return "new functions took the place of sampled code, and a perf map does not say when; a jitdump "
               "does";
    case jit_trouble::unmatched_clock:
        return "new functions took the place of sampled code, and its jitdump's timestamps are from a clock "
               "that cannot be matched; have the JIT use CLOCK_MONOTONIC";
    case jit_trouble::announced_late:
        return "several functions took turns at sampled addresses before its perf map or jitdump was "
               "written; the JIT must flush that file sooner";
    case jit_trouble::forgotten:
        return "its perf map or jitdump is past the limit of what the collector reads again to find old "
               "functions";
    case jit_trouble::moved:
        return "its jitdump has more functions than the limit within which moved ones are followed";
    case jit_trouble::too_many_names:
        return "the names of its sampled functions passed the limit for one interval; shorten "
               "--flush-interval";
    case jit_trouble::too_many_generations:
        return "more functions were sampled at one address than the limit for one interval; shorten "
               "--flush-interval";
    case jit_trouble::too_many_unnamed:
        return "more addresses were sampled before they had names than the limit; have the JIT write its "
               "names earlier";
    case jit_trouble::long_line:
        return "a line of its perf map is past the limit of 64 KB";
    case jit_trouble::no_map:
        return "its perf map does not begin like one; each line must be START SIZE NAME, with numbers in hex";
    case jit_trouble::changed_file:
        return "its perf map or jitdump was written anew, without some functions that were sampled";
    }
    return "";
}

} // namespace

strings explain(const std::set<jit_trouble>& troubles)
{
    strings texts;
    for (const jit_trouble trouble : troubles)
        texts.emplace_back(text_of_jit_trouble(trouble));
    return texts;
}

} // namespace op
