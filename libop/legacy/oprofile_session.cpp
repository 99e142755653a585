#include "libop/legacy/oprofile_session.h"

#include "libop/legacy/odb.h"
#include "libop/session/block.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/modules.h"

namespace op {
namespace {

std::optional<image> parse_image_part(std::string_view text)
{
    image result;
    if (text.starts_with("{root}/")) {
        result.name = text.substr(6);
        result.kind = result.name == kallsyms_image_name ? image_kind::kernel : image_kind::file;
    } else if (text.starts_with("{kern}/")) {
        result.name = text.substr(7);
        result.kind = result.name == no_vmlinux_image_name ? image_kind::kernel : image_kind::module;
    } else if (text.starts_with("{anon:")) {
        result.kind = image_kind::anonymous;
        result.name = take_until(text, '}').substr(6);
        take_until(text, '/');
        result.instance = hash_bytes(text);
        const auto tgid = parse_number(take_until(text, '.'));
        const auto low = parse_number(take_until(text, '.'));
        const auto high = parse_number(text);
        if (!tgid || !low || !high)
            return std::nullopt;
        result.tgid = static_cast<i32>(*tgid);
        result.low = runtime_address(*low);
        result.high = runtime_address(*high);
    } else {
        return std::nullopt;
    }
    return result;
}

bool parse_file_part(std::string_view text, sample_file_name& name)
{
    std::optional<u64> numbers[5];
    for (int i = 4; i >= 0; --i) { // from the right, since an event's name may hold dots
        const size_t dot = text.rfind('.');
        if (dot == std::string_view::npos)
            return false;
        numbers[i] =
            i >= 2 && text.substr(dot + 1) == "all" ? UINT64_MAX : parse_number(text.substr(dot + 1));
        if (!numbers[i])
            return false;
        text = text.substr(0, dot);
    }
    name.counted = {std::string(text), "recorded by OProfile", *numbers[0], static_cast<u32>(*numbers[1])};
    name.counted.unit = name.counted.count == 0 ? value_unit::events : unit_by_name(text);
    name.tgid = static_cast<i32>(*numbers[2]);
    name.tid = static_cast<i32>(*numbers[3]);
    name.cpu = static_cast<i32>(*numbers[4]);
    return true;
}

struct found_file {
    sample_file_name name;
    odb_file data;
};

/// Fills in what the header tells about an image.
void complete_image(image& i, bool is_kernel, u64 mtime)
{
    if (i.kind == image_kind::anonymous)
        return;
    if (is_kernel && i.kind == image_kind::file)
        i.kind = is_module_file(i.name) ? image_kind::module : image_kind::kernel;
    if (i.kind == image_kind::module || i.kind == image_kind::kernel)
        i.section = ".text";
    if (i.name == kallsyms_image_name)
        i.problem = "OProfile stored no kernel names; give the recording machine's kallsyms as proc/kallsyms "
                    "under --root, or its vmlinux with --image-path";
    i.mtime = static_cast<i64>(mtime & UINT32_MAX) * second;
    i.instance = oprofile_instance_bit | (mtime & UINT32_MAX);
}

void add_found_file(const found_file& file, const std::map<std::string, u64>& mtimes, u32 recording,
                    loaded_samples& samples)
{
    const auto number_of = [&](image i, bool is_kernel) {
        const auto mtime = mtimes.find(i.name);
        complete_image(i, is_kernel, mtime == mtimes.end() ? 0 : mtime->second);
        return samples.image_number(i);
    };
    const auto place = [](const image& i, u64 key) {
        return i.kind == image_kind::anonymous ? location(jit_address{i.low + key})
                                               : location(file_offset(key));
    };
    const sample_file_name& name = file.name;
    label_set labels;
    labels.set(label_key::executable, name.app.name).set_number(label_key::cpu, name.cpu);
    labels.set_number(label_key::tgid, name.tgid).set_number(label_key::tid, name.tid);
    const u32 where =
        samples.contexts.add({samples.events.add(name.counted), complete_labels(labels, {}), recording});
    const u32 holder = number_of(name.holder, file.data.is_kernel);
    const u32 callee = name.callee ? number_of(*name.callee, file.data.callee_is_kernel) : 0;
    for (const auto& [key, count] : file.data.entries) {
        // A caller's key is a return address; one byte back lies inside the call.
        const u64 call = std::max<u64>(key >> 32, 1) - 1;
        if (name.callee)
            samples.arcs.push_back({where,
                                    {holder, place(name.holder, call)},
                                    {callee, place(*name.callee, key & UINT32_MAX)},
                                    count});
        else
            samples.images[holder].counts.add(where, place(name.holder, key).bits(),
                                              name.counted.tally_of(count));
    }
}

} // namespace

std::optional<sample_file_name> parse_sample_file_name(std::string_view path)
{
    sample_file_name name;
    const size_t dep = path.find("/{dep}/");
    const size_t last = path.rfind('/');
    if (dep == std::string_view::npos || last < dep + 7 || !parse_file_part(path.substr(last + 1), name))
        return std::nullopt;
    const std::string_view images = path.substr(dep + 7, last - dep - 7);
    const size_t cg = images.find("/{cg}/");
    const auto app = parse_image_part(path.substr(0, dep));
    const auto holder = parse_image_part(images.substr(0, cg));
    if (cg != std::string_view::npos)
        name.callee = parse_image_part(images.substr(cg + 6));
    if (!app || !holder || (cg != std::string_view::npos && !name.callee))
        return std::nullopt;
    name.app = *app;
    name.holder = *holder;
    return name;
}

strings files_below(const std::string& path, int depth)
{
    constexpr int deepest = 200;
    strings found;
    for (const std::string& name : depth < deepest ? list_folder(path) : strings()) {
        const std::string inner = strf("{}/{}", path, name);
        if (!is_folder(inner))
            found.push_back(name);
        else if (link_target(inner).empty())
            for (const std::string& below : files_below(inner, depth + 1))
                found.push_back(strf("{}/{}", name, below));
    }
    return found;
}

void read_oprofile_session(const std::string& path, session_contents& into)
{
    std::vector<found_file> files;
    std::map<std::string, u64> mtimes; // an arc's file gives that of the caller only
    recording_info info{.separate_lib = true, .separate_kernel = true};
    for (const std::string& relative : files_below(path)) {
        auto name = parse_sample_file_name(relative);
        if (!name)
            continue;
        const std::string whole = strf("{}/{}", path, relative);
        try {
            const unique_fd file = open_regular(whole);
            if (!file)
                fail("{}", errno_text());
            files.push_back({std::move(*name), decode_odb(read_all(file.get(), "it", largest_session_file))});
        } catch (const error& e) {
            into.warnings.push_back(strf("{} is left out: {}", whole, e.what()));
            continue;
        }
        const found_file& file = files.back();
        if (!file.name.callee || !mtimes.contains(file.name.holder.name))
            mtimes[file.name.holder.name] = file.data.mtime;
        info.cpu_name = strf("OProfile CPU type {}", file.data.cpu_type);
        info.cpu_khz = file.data.mhz > 0 && file.data.mhz < 1e6 ? static_cast<u64>(file.data.mhz * 1000) : 0;
    }
    const u32 recording = into.recordings.add(info);
    for (const found_file& file : files)
        add_found_file(file, mtimes, recording, into.samples);
}

} // namespace op
