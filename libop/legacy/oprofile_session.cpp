#include "libop/legacy/oprofile_session.h"

#include "libop/legacy/odb.h"
#include "libop/legacy/sample_file_name.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/modules.h"

namespace op {
namespace {

struct oprofile_file {
    sample_file_name name;
    odb_file data;
};

/// The binaries' modification times in seconds, by image name.
using mtimes_by_image = std::map<std::string, u64>;

/// Without a build-id or a hash, only the modification time tells the versions of a binary apart.
u64 oprofile_instance(u64 mtime_in_seconds)
{
    return oprofile_instance_bit | mtime_in_seconds;
}

/// A call graph file states only the caller's time, so the times are gathered from all files first.
mtimes_by_image gather_mtimes(const std::vector<oprofile_file>& files)
{
    mtimes_by_image mtimes;
    for (const oprofile_file& file : files) {
        const std::string& image_name = file.name.sampled.name;
        if (!file.name.callee || !mtimes.contains(image_name))
            mtimes[image_name] = file.data.mtime & UINT32_MAX;
    }
    return mtimes;
}

/// Adds what the sample files' headers tell to an image that was parsed from a file's name.
image completed_image(image named, bool is_kernel_code, const mtimes_by_image& mtimes)
{
    if (named.kind == image_kind::anonymous)
        return named;
    if (is_kernel_code && named.kind == image_kind::file)
        named.kind = is_module_file(named.name) ? image_kind::module : image_kind::kernel;
    if (named.kind == image_kind::module || named.kind == image_kind::kernel)
        named.section = ".text";
    if (named.name == kallsyms_image_name)
        named.problem = "OProfile stored no kernel names; give the recording machine's kallsyms as "
                        "proc/kallsyms under --root, or its vmlinux with --image-path";
    const auto known = mtimes.find(named.name);
    const u64 mtime = known != mtimes.end() ? known->second : 0;
    named.mtime = static_cast<i64>(mtime) * second;
    named.instance = oprofile_instance(mtime);
    return named;
}

/// In anonymous code, OProfile's offsets count from the start of the mapping.
location location_of_offset(const image& holder, u64 offset)
{
    if (holder.kind == image_kind::anonymous)
        return location(jit_address{holder.low + offset});
    return location(file_offset(offset));
}

u32 add_context_of(const sample_file_name& name, u32 recording, loaded_samples& samples)
{
    label_set labels;
    labels.set(label_key::executable, name.app.name).set_number(label_key::cpu, name.cpu);
    labels.set_number(label_key::tgid, name.tgid).set_number(label_key::tid, name.tid);
    return samples.contexts.add({samples.events.add(name.counted), complete_labels(labels, {}), recording});
}

void add_oprofile_file(const oprofile_file& file, const mtimes_by_image& mtimes, u32 recording,
                       loaded_samples& samples)
{
    const sample_file_name& name = file.name;
    const u32 context_number = add_context_of(name, recording, samples);
    const u32 sampled = samples.image_number(completed_image(name.sampled, file.data.is_kernel, mtimes));
    if (!name.callee) {
        for (const auto& [offset, count] : file.data.entries)
            samples.images[sampled].counts.add(context_number,
                                               location_of_offset(name.sampled, offset).bits(),
                                               name.counted.tally_of(count));
        return;
    }
    const u32 callee =
        samples.image_number(completed_image(*name.callee, file.data.callee_is_kernel, mtimes));
    for (const auto& [key, count] : file.data.entries) {
        const u64 return_offset = key >> 32;
        const u64 callee_offset = key & UINT32_MAX;
        const u64 call_offset = return_offset != 0 ? return_offset - 1 : 0; // inside the call instruction
        samples.arcs.push_back({context_number,
                                {sampled, location_of_offset(name.sampled, call_offset)},
                                {callee, location_of_offset(*name.callee, callee_offset)},
                                count});
    }
}

/// Every sample file describes the CPU.
recording_info describe_oprofile_recording(const std::vector<oprofile_file>& files)
{
    constexpr double highest_plausible_mhz = 1e6;
    recording_info info{.separate_lib = true, .separate_kernel = true, .predates_labels = true};
    if (files.empty())
        return info;
    const odb_file& last = files.back().data;
    info.cpu_name = strf("OProfile CPU type {}", last.cpu_type);
    if (last.mhz > 0 && last.mhz < highest_plausible_mhz)
        info.cpu_khz = static_cast<u64>(last.mhz * 1000);
    return info;
}

/// `prefix` is the folder's own relative path, with a slash at its end.
void add_files_below(const std::string& path, const std::string& prefix, int levels_left, strings& found)
{
    if (levels_left == 0)
        return;
    for (const std::string& name : list_folder(path)) {
        const std::string inner = strf("{}/{}", path, name);
        if (!is_folder(inner))
            found.push_back(prefix + name);
        else if (link_target(inner).empty())
            add_files_below(inner, prefix + name + "/", levels_left - 1, found);
    }
}

} // namespace

strings files_below(const std::string& path)
{
    constexpr int most_levels = 200;
    strings found;
    add_files_below(path, "", most_levels, found);
    return found;
}

bool is_from_oprofile(const image& described)
{
    const bool has_no_fingerprint = described.content == fingerprint();
    return described.kind != image_kind::anonymous && has_no_fingerprint &&
           described.instance == oprofile_instance(static_cast<u64>(described.mtime / second));
}

void read_oprofile_session(const std::string& path, session_contents& into)
{
    std::vector<oprofile_file> files;
    for (const std::string& relative : files_below(path)) {
        std::optional<sample_file_name> name = parse_sample_file_name(relative);
        if (!name)
            continue;
        const std::string whole_path = strf("{}/{}", path, relative);
        try {
            files.push_back({std::move(*name), read_odb(whole_path)});
        } catch (const error& cause) {
            into.warnings.push_back(strf("{} is left out: {}", whole_path, cause.what()));
        }
    }
    const u32 recording = into.recordings.add(describe_oprofile_recording(files));
    const mtimes_by_image mtimes = gather_mtimes(files);
    for (const oprofile_file& file : files)
        add_oprofile_file(file, mtimes, recording, into.samples);
}

} // namespace op
