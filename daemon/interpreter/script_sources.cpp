#include "daemon/interpreter/script_sources.h"

#include "daemon/system/file_call.h"
#include "daemon/system/program_root.h"
#include "libutil++/proc/task_stat.h"

namespace op {
namespace {

/// A script can name any file as its source. It must not learn of one that it could not read itself.
bool may_read_source_for(const system_view& system, i32 task, const struct stat& source)
{
    struct stat of_task {};
    const bool is_its_own =
        stat(system.task_path(task, "").c_str(), &of_task) == 0 && of_task.st_uid == source.st_uid;
    return is_its_own || (source.st_mode & S_IROTH) != 0;
}

std::vector<script_definition> read_script_definitions(const system_view& system, i32 task,
                                                       const std::string& path, const script_runtime& runtime,
                                                       i64 loaded_at)
{
    constexpr size_t largest_source = 2 << 20;
    const bool has_ended = !path_exists(system.task_path(task, "root/."));
    const shared_file file = (has_ended ? program_root(system) : program_root(system, task)).open(path).file;
    if (!file || nanoseconds(file->status().st_mtim) > loaded_at ||
        !may_read_source_for(system, task, file->status()))
        return {};
    const auto size = static_cast<size_t>(std::min<u64>(file->status().st_size, largest_source));
    return runtime.find_definitions(read_at(file->fd(), 0, size));
}

const script_definition* definition_of(const described_function& function,
                                       const std::vector<script_definition>& definitions)
{
    const auto found =
        std::ranges::lower_bound(definitions, function.first_line, {}, &script_definition::first_line);
    const bool is_it = found != definitions.end() && found->first_line == function.first_line &&
                       found->name == function.name;
    return is_it ? &*found : nullptr;
}

} // namespace

i64 time_of_loading(const system_view& system, const process& owner)
{
    constexpr i64 start_up = 2 * second; // a wrapper may write the script, and then run exec
    const std::optional<task_stat> status = parse_task_stat(system.task_text(owner.pid, "stat"));
    return status ? std::min(wall_now(), boot_time() + status->start_time + start_up) : wall_now();
}

void script_sources::read(const described_function& function, const process& owner, source& into)
{
    const i32 task = owner.live_task();
    const auto job = [system = system_, task, path = function.path, runtime = function.runtime,
                      loaded_at = time_of_loading(system_, owner)] {
        return read_script_definitions(system, task, path, *runtime, loaded_at);
    };
    into = {owner.id, try_file_call(task_as_device(task), job).value_or(std::vector<script_definition>())};
    memory_ += sizeof into + function.path.size();
    for (const script_definition& one : into.definitions)
        memory_ += sizeof one + one.name.size() + one.qualified_name.size();
}

std::string script_sources::qualified_name_of(const described_function& function, const process& owner)
{
    const bool is_anonymous = function.name.starts_with('<'); // such as <module> and <lambda>
    if (!function.runtime->has_bare_names(function.version) || is_anonymous ||
        !function.path.starts_with('/'))
        return function.name;
    source& known = sources_[function.path];
    // Another process may have another file at that path.
    if (!definition_of(function, known.definitions) && known.read_for != owner.id)
        read(function, owner, known);
    const script_definition* found = definition_of(function, known.definitions);
    return found ? found->qualified_name : function.name;
}

} // namespace op
