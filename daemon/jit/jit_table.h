#pragma once

#include "daemon/jit/jit_formats.h"
#include "libop/model/image.h"
#include "libutil++/base/range_map.h"

#include <functional>
#include <set>

namespace op {

/// The JIT functions of one process. Code that reuses addresses gets the next generation.
class jit_table {
public:
    /// Samples before `unsure_until` get no name if this function took another's place.
    void add(jit_function function, u64 unsure_until);
    /// The location to count. With `may_be_announced`, an unknown address can still get its name later.
    jit_address sample(runtime_address address, u64 time, bool may_be_announced);
    /// The functions that were sampled since the last call, or named late.
    std::vector<saved_symbol>
    take_symbols(const std::function<std::string(u64 offset, size_t size)>& read_code);
    /// Takes over, without their bytes, those of the parent's first `count` functions that are still in
    /// place.
    void inherit(const jit_table& parent, u64 count);
    u64 functions_so_far() const { return added_; }
    size_t size() const { return current_.size(); }

private:
    struct entry {
        jit_function function;
        u64 number = 0; ///< in the order of their announcement
        u16 generation = 0;
        u64 unsure_until = 0;
        bool replaced = false; ///< another function overlaps it, or it has moved
        bool sampled = false;  ///< it is among `sampled_`
    };
    std::optional<jit_function> take_moved(const jit_function& move);
    bool has_already(const jit_function& function) const;
    void note_sampled(const std::shared_ptr<entry>& function);

    range_map<std::shared_ptr<entry>> current_;
    std::vector<std::shared_ptr<entry>> sampled_;
    std::set<u64> unnamed_; ///< sampled addresses whose function has not been announced yet
    u64 added_ = 0;
};

} // namespace op
