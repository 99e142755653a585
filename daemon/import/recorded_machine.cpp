#include "daemon/import/recorded_machine.h"

#include "daemon/attribute/mapped_file.h"
#include "daemon/collector.h"
#include "libutil++/hash.h"
#include "libutil++/os/process.h"

#include <fcntl.h>

namespace op {
namespace {

constexpr std::string_view kernel_mapping_name = "[kernel.kallsyms]";

bool is_same_id(std::string recorded, std::string found)
{
    recorded.resize(20);
    found.resize(20);
    return recorded == found;
}

} // namespace

recorded_machine::recorded_machine(const perf_header& header, i64 written_at, std::string root,
                                   const std::string& kallsyms_path)
    : header_(header), written_at_(written_at), root_(std::move(root)), kallsyms_path_(kallsyms_path)
{
    if (kallsyms_path.empty())
        return;
    const unique_fd file(open(kallsyms_path.c_str(), O_RDONLY | O_CLOEXEC)); // it may be a pipe from xzcat
    if (!file)
        fail("cannot read {}: {}; give a copy of the recording machine's /proc/kallsyms", kallsyms_path,
             errno_text());
    symbols_ = read_kallsyms(file.get(), kallsyms_path);
}

std::string recorded_machine::build_id_of(const mapping_record& m, std::string_view name) const
{
    const auto listed = header_.build_ids.find(name);
    return !m.build_id.empty()                 ? std::string(m.build_id)
           : listed != header_.build_ids.end() ? listed->second
                                               : "";
}

unique_fd recorded_machine::find_file(const mapping_record& m, image& described)
{
    const std::string name(without_deleted(m.name));
    const std::string id = described.content.build_id = build_id_of(m, name);
    if (name == "[vdso]" && id.empty() && is_same_boot_ && kallsyms_path_.empty())
        described.instance = 1; // this very kernel's
    unique_fd file = name.starts_with('/') ? open_regular(root_ + name) : unique_fd();
    const auto elf = file ? elf_file::read(file.get()) : std::nullopt;
    if (!elf)
        return {};
    const struct stat status = status_of(file.get());
    const bool is_same_inode =
        m.inode == status.st_ino && m.device == status.st_dev && nanoseconds(status.st_ctim) <= written_at_;
    return (id.empty() ? is_same_inode : is_same_id(id, elf->build_id())) ? std::move(file) : unique_fd();
}

void recorded_machine::add_kernel(const mapping_record& m, kernel_space& kernel)
{
    // The name ends in a symbol, and the offset is that symbol's address.
    const std::string anchor(
        m.name.size() > kernel_mapping_name.size() ? m.name.substr(kernel_mapping_name.size()) : "_text");
    const u64 address = m.offset.value != 0 ? m.offset.value : m.start.value;
    image described{image_kind::kernel, kallsyms_image_name, anchor, {build_id_of(m, kernel_mapping_name)}};
    described.instance =
        described.content.build_id.empty() ? hash_bytes(header_.machine.kernel_release, address) >> 1 : 0;
    const system_view here;
    const bool has_id = !described.content.build_id.empty();
    if (!symbols_ && (!has_id || is_same_id(described.content.build_id, kernel_build_id(here))))
        if (const unique_fd file = open_regular("/proc/kallsyms"))
            symbols_ = read_kallsyms(file.get(), "/proc/kallsyms");
    const u64 listed = symbols_ ? symbols_->landmark(anchor) : 0;
    is_same_boot_ = listed != 0 && listed == address;
    const std::string& release = header_.machine.kernel_release;
    const bool is_this_kernel =
        has_id || (is_same_boot_ && (release.empty() ? written_at_ > boot_time()
                                                     : release == describe_machine(here).kernel_release));
    if (listed != 0 && address != 0 && (!kallsyms_path_.empty() || is_this_kernel))
        return kernel.set_kernel(described, *symbols_, address - listed);
    is_same_boot_ = false;
    described.problem = address == 0             ? "perf could not see kernel addresses; record as root"
                        : kallsyms_path_.empty() ? "the recording holds no kernel names; import it with "
                                                   "--kallsyms=FILE, a copy of its machine's /proc/kallsyms"
                        : symbols_->hidden
                            ? strf("{} shows only zeros; copy /proc/kallsyms as root", kallsyms_path_)
                            : strf("{} has no {}, so it is another kernel's; give the recording machine's",
                                   kallsyms_path_, anchor);
    if (!kallsyms_path_.empty())
        warn(described.problem);
    if (address != 0)
        kernel.set_bare_kernel(described, address);
}

void recorded_machine::add_kernel_mapping(const mapping_record& m, kernel_space& kernel)
{
    if (m.name.starts_with(kernel_mapping_name))
        return add_kernel(m, kernel);
    const bool is_bracketed = m.name.starts_with('[') && m.name.ends_with(']');
    if (!is_bracketed && !is_module_file(m.name))
        return;
    const std::string name = module_name_of(is_bracketed ? m.name.substr(1, m.name.size() - 2) : m.name);
    auto module = std::make_shared<live_image>(image{image_kind::module, name, "", {build_id_of(m, m.name)}});
    if (module->described.content.build_id.empty())
        module->described.instance = hash_bytes(header_.machine.kernel_release, m.start.value) >> 1;
    if (is_same_boot_ && symbols_ && symbols_->tagged.contains(name)) {
        // Without KASLR another boot looks like this one, but for where its modules were loaded.
        if (const kallsyms_table& table = symbols_->tagged.at(name);
            table.lowest() - m.start.value < std::min<u64>(4096, m.end - m.start))
            module->name_at =
                names_between(std::make_shared<kallsyms_table>(table), m.start.value, m.end.value);
    }
    kernel.add_region(m.start.value, m.end.value, {module, m.start.value});
}

} // namespace op
