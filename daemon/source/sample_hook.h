#pragma once

#include "daemon/source/stream.h"

#include <map>

namespace op {

/// Runs an eBPF program at the instant of each sample. What the program writes goes into the sample's own
/// perf ring, just before the sample.
///
/// A task inherits an event's program only when it is created, and a program cannot be exchanged. So the
/// events get a stub of a few instructions, which calls the real program once there is one.
class sample_hook {
public:
    /// Null, with errno set, if the kernel has no eBPF or does not let us use it.
    static std::unique_ptr<sample_hook> make(u32 events, i32 highest_cpu);

    /// The kernel runs another type of program for tracepoints and probes.
    static bool suits(const encoded_event& sampled);
    /// Does nothing if the stream has the stub already. False if the kernel refuses.
    bool attach_to(event_stream& stream, perf_kernel& kernel);
    /// For a further perf event of a stream that has the stub.
    bool attach_to(int descriptor, const event_stream& stream);
    /// Whether a record from the ring of such a stream is the program's, and not the sampled event's.
    static bool has_written(const record& r, const record_layout& layout);
    /// For such a record. The result has its task and time, and the program's bytes as `raw`.
    static sample_record parse(const record& r, const record_layout& layout);

    /// The program must return 1, or the sample is dropped. It writes to outputs(), at the index which is its
    /// CPU plus the one entry of first_output().
    bool set_program(int program);
    int outputs() const { return outputs_.get(); }
    int first_output() const { return first_output_.get(); }

private:
    const unique_fd& stub_for(u32 event);

    u32 cpus_ = 0;
    unique_fd program_, outputs_, first_output_; ///< eBPF maps
    std::map<u32, unique_fd> stubs_;             ///< by event
};

} // namespace op
