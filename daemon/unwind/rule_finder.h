#pragma once

#include "daemon/unwind/code_rules.h"
#include "daemon/unwind/file_blocks.h"
#include "daemon/unwind/return_site.h"
#include "daemon/unwind/table_loading.h"

namespace op {

/// Works out an image's unwind rules, from .eh_frame, .debug_frame or the code itself. It runs on the thread
/// that drains the rings, so it makes no system call on a file: what it lacks, it gets by file calls. The
/// work of each look-up is limited.
class rule_finder {
public:
    /// What a look-up found.
    struct finding {
        unwind_rule rule;
        row_extent row;
        /// It was found without a section that may yet be loaded.
        bool is_provisional = false;
        /// No debug file had a say in it, nor could have had.
        bool is_lasting = false;
    };

    /// `path` is used only to look for a separate debug file.
    rule_finder(shared_file file, std::string path, memory_loan::ledger lent);
    rule_finder(const rule_finder&) = delete;
    rule_finder& operator=(const rule_finder&) = delete;

    const shared_file& file() const { return file_; }
    void set_file(shared_file file) { file_ = std::move(file); }
    /// Null while the file's headers are not read.
    const image_layout* layout(bool may_read_file);

    /// These need the layout. The answer is `not_ready`, or nothing, if the file could not be read.
    finding find(file_offset offset, bool interrupted);
    unwind_rule second_opinion(file_offset offset, bool interrupted);
    return_site site_after(file_offset offset, bool may_read_file);
    /// fp - sp at the offset, from the code of a function that has an FDE. The inner value is missing if the
    /// code does not show it.
    std::optional<std::optional<u64>> distance_to_fp(file_offset offset);
    /// Empty if the file could not be read.
    std::string read_bytes(file_offset offset, size_t size);
    /// The work of the last of those, roughly in bytes read.
    u64 work() const { return work_; }

    /// These two include the layout.
    u64 memory_of_blocks() const { return blocks_.memory() + (layout_ ? layout_->memory() : 0); }
    void drop_blocks();
    void drop_sections();
    /// What failed to load, or found no memory, is tried again when it is next needed.
    void allow_retries();

private:
    void begin_look_up(bool may_read_file);
    std::string read_image(link_address address, size_t size);
    std::optional<unwind_rule> derive(frame_position frame, row_extent& row);
    bool is_over_work_limit() const;
    return_site site_at(link_address return_address);
    std::optional<function_extent> function_at(link_address address);
    std::optional<frame_description> find_in_eh_frame(link_address address);
    std::optional<frame_description> find_in_debug_frame(link_address address);
    std::optional<frame_description> find_in_section(const loaded_cfi& loaded, link_address address);

    shared_file file_; ///< null while it is closed
    std::string path_;
    memory_loan::ledger lent_;
    loaded_part<image_layout> loaded_layout_;
    const image_layout* layout_ = nullptr;
    image_code code_;
    file_blocks blocks_;
    loaded_part<loaded_cfi> eh_frame_;    ///< only if the image has no index of it
    loaded_part<loaded_cfi> debug_frame_; ///< loaded when .eh_frame first has no answer

    /// What has happened in the current look-up.
    struct look_up_state {
        bool may_read_file = true;
        u64 memory_before = 0; ///< of the blocks
        bool lacks_bytes = false;
        bool has_asked_debug_frame = false;
        bool lacks_debug_frame = false;
        memory_loan::answer memory = memory_loan::answer::granted;
    };
    look_up_state current_;
    u64 work_ = 0;
};

} // namespace op
