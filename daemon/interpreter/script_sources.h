#pragma once

#include "daemon/interpreter/script_records.h"
#include "daemon/track/process.h"

namespace op {

/// The wall-clock time by which the process is taken to have loaded its sources. A file that is newer may not
/// be the one that it runs.
i64 time_of_loading(const system_view& system, const process& owner);

/// Gives a function the classes around its name, where its interpreter does not keep those, by reading its
/// source file. Only the thread that drains the rings uses it.
class script_sources {
public:
    explicit script_sources(system_view system) : system_(std::move(system)) {}

    /// The bare name, unless the file defines a function of that name on the function's first line.
    std::string qualified_name_of(const described_function& function, const process& owner);
    /// In bytes, roughly.
    size_t memory() const { return memory_; }

private:
    struct source {
        u64 read_for = 0; ///< a process::id
        std::vector<script_definition> definitions;
    };
    void read(const described_function& function, const process& owner, source& into);

    system_view system_;
    std::map<std::string, source> sources_; ///< by path
    size_t memory_ = 0;
};

} // namespace op
