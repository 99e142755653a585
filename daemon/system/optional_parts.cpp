#include "daemon/system/optional_parts.h"

#include "libutil++/base/format.h"

namespace op {
namespace {

struct part_facts {
    const char* name;
    const char* option;
    bool is_built_in;
};

/// In the order of optional_part. The build defines each macro as 0 or 1.
constexpr part_facts optional_part_table[] = {
    {"eBPF", "OPSUITE_EBPF", OPSUITE_EBPF != 0},
    {"seccomp", "OPSUITE_SECCOMP", OPSUITE_SECCOMP != 0},
    {"tracepoints", "OPSUITE_TRACEPOINTS", OPSUITE_TRACEPOINTS != 0},
    {"libpfm4", "OPSUITE_LIBPFM", OPSUITE_LIBPFM != 0},
};

} // namespace

bool is_built_in(optional_part part)
{
    return optional_part_table[static_cast<size_t>(part)].is_built_in;
}

std::string why_left_out(optional_part part)
{
    const part_facts& facts = optional_part_table[static_cast<size_t>(part)];
    return strf("opsuite was built without {}; build it with -D{}=ON", facts.name, facts.option);
}

} // namespace op
