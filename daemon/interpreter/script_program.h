#pragma once

#include "daemon/interpreter/bpf/abi.h"
#include "libop/model/trouble.h"

#include <functional>
#include <variant>

namespace op {

class sampler;

/// The eBPF program that reads scripts' frames, while it runs at each sample. Tests pass a fake.
class script_program {
public:
    virtual ~script_program() = default;

    /// From now on the samples of those processes come with their frames. False if there are too many.
    virtual bool watch(const interpreter_key& processes, const watched_interpreter& interpreter) = 0;
    virtual void stop_watching(const interpreter_key& processes) = 0;
    /// The next stack with that function comes with its description.
    virtual void describe_again(u64 function) = 0;
    virtual void describe_all_again() = 0;
};

/// Without a program, the counter of the samples that lack their frames for that cause.
using loaded_script_program = std::variant<std::shared_ptr<script_program>, counter>;

/// The first call starts the loading. It gives nothing while that goes on, and is not called after its
/// result.
using script_program_loader = std::function<std::optional<loaded_script_program>()>;

/// Has the program run at each of the sampler's samples. The kernel takes some 30 ms to verify it, in which a
/// ring may overflow, so that is a file call. `source` must outlive the loader.
script_program_loader loader_of_script_program(sampler& source);

} // namespace op
