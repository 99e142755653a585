#include "daemon/interpreter/script_program.h"

#include "daemon/source/sampler.h"
#include "daemon/system/file_call.h"
#include "libutil++/os/heap.h"

#include <bpf/libbpf.h>
#include <sys/mman.h>

namespace op {
namespace {

/// The object file that clang made of bpf/scripts.c.
alignas(u64) constexpr unsigned char script_object_file[] = {
#include "scripts_object.inc"
};

class libbpf_script_program final : public script_program {
public:
    libbpf_script_program()
        : object_(bpf_object__open_mem(script_object_file, sizeof script_object_file, nullptr))
    {
    }
    libbpf_script_program(const libbpf_script_program&) = delete;
    libbpf_script_program& operator=(const libbpf_script_program&) = delete;
    ~libbpf_script_program() override
    {
        if (!described_.empty())
            munmap(described_.data(), described_.size_bytes());
        bpf_object__close(object_);
    }

    // The three steps of loading. On failure errno is set.

    bool use_maps_of(const sample_hook& hook)
    {
        return object_ && bpf_map__reuse_fd(map("outputs"), hook.outputs()) == 0 &&
               bpf_map__reuse_fd(map("first_output"), hook.first_output()) == 0;
    }
    bool verify() { return bpf_object__load(object_) == 0; }
    bool attach_to(sample_hook& hook)
    {
        interpreters_ = map("interpreters");
        void* slots = mmap(nullptr, described_function_slots * sizeof(u64), PROT_READ | PROT_WRITE,
                           MAP_SHARED, bpf_map__fd(map("described")), 0);
        if (slots == MAP_FAILED)
            return false;
        described_ = {static_cast<u64*>(slots), described_function_slots};
        return hook.set_program(bpf_program__fd(bpf_object__find_program_by_name(object_, "read_script")));
    }

    bool watch(const interpreter_key& processes, const watched_interpreter& interpreter) override
    {
        return bpf_map__update_elem(interpreters_, &processes, sizeof processes, &interpreter,
                                    sizeof interpreter, BPF_ANY) == 0;
    }
    void stop_watching(const interpreter_key& processes) override
    {
        bpf_map__delete_elem(interpreters_, &processes, sizeof processes, 0);
    }
    void describe_again(u64 function) override { described_[function % described_.size()] = 0; }
    void describe_all_again() override { std::ranges::fill(described_, 0); }

private:
    bpf_map* map(const char* name) const { return bpf_object__find_map_by_name(object_, name); }

    bpf_object* object_;
    bpf_map* interpreters_ = nullptr;
    std::span<u64> described_;
};

counter counter_of_refusal(int cause)
{
    return cause == EPERM ? counter::scripts_not_permitted : counter::scripts_without_kernel_support;
}

class script_program_loading {
public:
    explicit script_program_loading(sampler& source) : source_(source) {}

    std::optional<loaded_script_program> advance()
    {
        if (!verifying_ && !start())
            return counter_of_refusal(errno);
        if (!verifying_->is_done())
            return std::nullopt;
        if (const int refusal = verifying_->take())
            return counter_of_refusal(refusal);
        if (!program_->attach_to(*hook_))
            return counter_of_refusal(errno);
        return program_;
    }

private:
    /// On failure errno is set.
    bool start()
    {
        if (!getenv("OPSUITE_DEBUG_EBPF")) // the verifier's log means nothing to a user
            libbpf_set_print(nullptr);
        hook_ = source_.hook_all_samples();
        if (!hook_)
            return false;
        program_ = std::make_shared<libbpf_script_program>();
        if (!program_->use_maps_of(*hook_))
            return false;
        verifying_ = start_file_call(task_as_device(getpid()), [program = program_] {
            const int refusal = program->verify() ? 0 : errno;
            trim_heap(); // libbpf has read all of the kernel's BTF
            return refusal;
        });
        // It takes some 30 ms, which may be half of what a ring holds.
        if (!source_.is_enabled())
            verifying_->wait();
        return true;
    }

    sampler& source_;
    sample_hook* hook_ = nullptr;
    std::shared_ptr<libbpf_script_program> program_;
    std::optional<file_call<int>> verifying_; ///< gives 0, or errno
};

} // namespace

script_program_loader loader_of_script_program(sampler& source)
{
    return [loading = std::make_shared<script_program_loading>(source)] { return loading->advance(); };
}

} // namespace op
