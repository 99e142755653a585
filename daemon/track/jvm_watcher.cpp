#include "daemon/track/jvm_watcher.h"

#include "daemon/track/image_registry.h"
#include "daemon/track/process.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

const unwind_rule rule_of_java_without_records{unwind_rule::kind::java_without_record};

std::optional<hotspot_frames> read_from_libjvm(const program_file& file, u64 bias, const system_view& system,
                                               i32 task)
{
    try {
        const std::optional<elf_file> elf = elf_file::read(file.fd(), file.part());
        return elf ? read_hotspot_frames(*elf, bias, system, task) : std::nullopt;
    } catch (const error&) { // its code is then treated as any other JIT's
        return std::nullopt;
    }
}

} // namespace

void jvm_watcher::start_reading(const process& owner, const system_view& system, image_registry& images)
{
    owner.code.get().overlapping(0, UINT64_MAX, [&](const auto& range) {
        const live_image* image = range.value.image.get();
        const bool is_libjvm = image && image->file && base_name(image->described.name) == "libjvm.so";
        if (reading_ || !is_libjvm)
            return;
        if (image->file->awaits_opening())
            images.open_through(*image, owner.live_task(), runtime_address(range.start),
                                runtime_address(range.end));
        if (!image->file->opened())
            return;
        const auto job = [file = image->file->opened(), bias = range.value.bias, system,
                          task = owner.live_task()] { return read_from_libjvm(*file, bias, system, task); };
        reading_ = std::make_shared<file_call<std::optional<hotspot_frames>>>(
            task_as_device(owner.live_task()), job);
        reading_->wait();
    });
}

const unwind_rule* jvm_watcher::objection_to_fp(const process& owner, const jit_visit& frame,
                                                const system_view& system, image_registry& images)
{
    // A JVM that is starting can be read a moment later. Most processes never have one.
    constexpr u64 shortest_delay = second / 100, longest_delay = 60 * second;
    if (!known_ && !reading_ && frame.time >= next_attempt_) {
        delay_ = std::clamp(2 * delay_, shortest_delay, longest_delay);
        next_attempt_ = frame.time + delay_;
        start_reading(owner, system, images);
    }
    if (reading_ && !reading_->is_done())
        return &not_ready_rule;
    if (reading_)
        known_ = std::exchange(reading_, {})->take();
    const bool lacks_record = known_ && !known_->has_frame_record_at(runtime_address(frame.address));
    return lacks_record ? &rule_of_java_without_records : nullptr;
}

} // namespace op
