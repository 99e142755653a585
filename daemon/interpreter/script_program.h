#pragma once

#include "daemon/interpreter/bpf/abi.h"
#include "libop/model/trouble.h"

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
using loaded_script_program = std::variant<std::unique_ptr<script_program>, counter>;

/// Has the program run at each of the sampler's samples. Loading takes some 30 ms.
loaded_script_program load_script_program(sampler& source);

} // namespace op
