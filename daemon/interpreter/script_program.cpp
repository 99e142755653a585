#include "daemon/interpreter/script_program.h"

#ifdef OPSUITE_EBPF

#include "daemon/source/sampler.h"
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

    /// On failure errno is set.
    bool load(sample_hook& hook)
    {
        if (!object_ || bpf_map__reuse_fd(map("outputs"), hook.outputs()) != 0 ||
            bpf_map__reuse_fd(map("first_output"), hook.first_output()) != 0 ||
            bpf_object__load(object_) != 0)
            return false;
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

} // namespace

loaded_script_program load_script_program(sampler& source)
{
    if (!getenv("OPSUITE_DEBUG_EBPF")) // the verifier's log means nothing to a user
        libbpf_set_print(nullptr);
    sample_hook* hook = source.hook_all_samples();
    if (!hook)
        return errno == EPERM ? counter::scripts_not_permitted : counter::scripts_without_kernel_support;
    auto program = std::make_unique<libbpf_script_program>();
    const bool is_loaded = program->load(*hook);
    const bool is_denied = !is_loaded && errno == EPERM;
    trim_heap(); // libbpf has read all of the kernel's BTF
    if (is_loaded)
        return program;
    return is_denied ? counter::scripts_not_permitted : counter::scripts_without_kernel_support;
}

} // namespace op

#else

op::loaded_script_program op::load_script_program(sampler& /*source*/)
{
    return counter::scripts_without_program;
}

#endif
