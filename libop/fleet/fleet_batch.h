#pragma once

#include "libop/fleet/clickhouse.h"
#include "libop/model/recording_info.h"
#include "libop/model/sample_set.h"

namespace op {

/// Turns intervals into the rows of a fleet's tables. Everything is named by a hash of its content, so any
/// number of devices agree on the names without asking the server.
class fleet_batch {
public:
    void add(const recording_info& info, const interval& next);
    /// Of the rows that wait, before compression.
    size_t bytes() const;
    /// Inserts the descriptions, and then the intervals that need them. If this throws, the batch must not be
    /// used again.
    void send(clickhouse& server);

private:
    /// False if the server has this description from us already, or will get it with this batch.
    bool is_new(u64 id);
    u64 describe_recording(const recording_info& info);
    u64 describe_context(const context& origin, const recording_info& info);
    u64 describe_image(const image_samples& sampled);
    u64 describe_place(const image& holder, u64 image_id, location where);
    count_table describe_stacks(const sample_set& samples, const std::vector<u64>& image_ids);

    byte_writer recordings_, contexts_, images_, functions_, places_, stacks_, intervals_;
    /// A cache of ids, four to a bucket. One that has been pushed out is only described again.
    std::vector<u64> described_;
    i64 day_ = 0; ///< on which `described_` was started
};

} // namespace op
