// What the collector reads of an interpreter: its file, its memory through the eBPF program, and its sources.
#include "daemon/interpreter/interpreter_file.h"
#include "daemon/interpreter/script_records.h"
#include "libutil++/base/error.h"
#include "tests/fuzz/targets.h"

namespace op {

void fuzz_scripts(std::string_view bytes)
{
    if (const std::optional<elf_file> elf = elf_file::from_memory(bytes))
        examine_interpreter_file(*elf);
    for (const script_runtime* runtime : script_runtimes) {
        runtime->find_definitions(bytes);
        for (const u32 version : {9, 10, 11})
            runtime->decode_lines(version, 1, bytes, /*is_cut=*/bytes.size() % 2 == 0);
    }
    try {
        sampled_frames frames;
        if (is_function_record(bytes))
            parse_function_record(bytes).line_at(0);
        else
            parse_stack_record(bytes, frames);
    } catch (const error&) { // the collector counts such a record as lost
    }
}

} // namespace op
