// A libFuzzer target for each of our parsers. FUZZ_TARGET names the one to run.
#include "daemon/events/tracepoint.h"
#include "daemon/import/import.h"
#include "daemon/jit/jit_inlining.h"
#include "daemon/unwind/arm_walk.h"
#include "daemon/unwind/expression.h"
#include "daemon/unwind/frame_extent.h"
#include "daemon/unwind/go_rules.h"
#include "libop/bundle/bundle_reader.h"
#include "libop/config/daemonrc.h"
#include "libop/legacy/odb.h"
#include "libop/legacy/sample_file_name.h"
#include "libop/session/count_codec.h"
#include "libpp/select/specification.h"
#include "libpp/select/times.h"
#include "libutil++/arch/table.h"
#include "libutil++/base/quantity.h"
#include "libutil++/base/zstd.h"
#include "libutil++/bfd/demangle_schemes.h"
#include "libutil++/bfd/mangling_evidence.h"
#include "libutil++/bfd/plt.h"
#include "libutil++/debug/line_program.h"
#include "libutil++/elf/compressed_section.h"
#include "libutil++/elf/debug_file.h"
#include "libutil++/elf/rebuilt_sections.h"
#include "libutil++/elf/zip_archive.h"
#include "libutil++/proc/maps.h"
#include "libutil++/proc/sleeping_task.h"
#include "libutil++/symbols/go_header.h"
#include "libutil++/symbols/go_search.h"
#include "libutil++/symbols/kallsyms_names.h"
#include "tests/daemon/jit_fixture.h"
#include "tests/fixtures.h"
#include "tests/fuzz/targets.h"

namespace op {
namespace {

/// Bad input is meant to end in an `error`. Any other exception, like any crash, is a finding.
void attempt(const std::function<void()>& step)
{
    try {
        step();
    } catch (const error&) {
    }
}

/// The bytes are the tar file, since zstd's checksum would keep a fuzzer out.
void fuzz_bundle(std::string_view bytes)
{
    const scratch place;
    place.write("case.opz", zstd_compress(bytes));
    attempt([&] { unpack_bundle(place.path() + "/case.opz", place.open().make("tree")); });
    if (place.open().list() != strings{"case.opz", "tree"})
        std::abort();
}

void fuzz_session(std::string_view bytes)
{
    const event sampled = test_info().events[0];
    const auto resolve = [&](const count_group&) { return group_context{0, sampled}; };
    attempt([&] { split_blocks(bytes); });
    // Checksums would keep a fuzzer out, so the bytes are also decoded as each kind of payload.
    attempt([&] { decode_manifest(bytes); });
    attempt([&] { decode_file_pieces(bytes); });
    attempt([&] {
        for (const label_set& labels : decode_label_sets(bytes))
            complete_labels(labels, {});
    });
    for (u32 format = 1; format <= session_format_version; ++format) {
        sample_counts samples;
        attempt([&] { decode_segment_header(format, bytes); });
        attempt([&] { decode_interval(format, bytes); });
        attempt([&] { decode_image(format, bytes); });
        attempt([&] { decode_symbols(format, bytes); });
        attempt([&] { add_stored_counts(decode_counts(format, bytes), resolve, samples.stack_counts); });
        attempt([&] {
            add_stored_stacks(
                decode_stacks(format, bytes), resolve, [](u64) { return 0U; }, samples);
        });
    }
}

void fuzz_perf(std::string_view bytes)
{
    static const scratch place;
    place.write("perf.data", bytes);
    place.write("kallsyms", "c0000000 T _text\nc0000100 T work\nbf000000 t one\t[first]\n");
    const import_request request{.inputs = {place.path() + "/perf.data"},
                                 .session_dir = place.path() + "/session",
                                 .kallsyms = place.path() + "/kallsyms",
                                 .root = place.path()};
    attempt([&] { import_perf_data(request); });
}

void fuzz_oprofile(std::string_view bytes)
{
    parse_sample_file_name(bytes);
    attempt([&] { decode_odb(encode_odb(decode_odb(bytes))); });
}

std::vector<u64> announced_addresses(std::string_view bytes, bool is_dump)
{
    jit_log log(true);
    log.follow({.file = adopt_file(temporary_file(bytes)), .is_dump = is_dump, .size = bytes.size()});
    jit_cursor cursor;
    std::vector<u64> addresses;
    for (jit_event next; next.type != jit_event::kind::end; next = cursor.step(log, UINT64_MAX))
        if (next.function.size != 0)
            addresses.push_back(next.function.start);
    return addresses;
}

/// The bytes are read both as a jitdump and as a perf map. Each is read twice, and an index that has to
/// forget must give no other names than one that has room.
void fuzz_jit(std::string_view bytes)
{
    split_off_inlining(bytes);
    parse_inlining(bytes);
    for (const bool is_dump : {false, true}) {
        const std::vector<u64> addresses = announced_addresses(bytes, is_dump);
        const auto names_within = [&](const jit_limits& limits) {
            static const scratch place;
            laid_jit process(place, std::make_shared<jit_budget>(limits));
            process.append(is_dump, bytes);
            for (const u64 address : addresses)
                process.source.rule_at({.address = address, .time = UINT64_MAX, .cpu = x86_64_architecture});
            process.names_at({0}, UINT64_MAX); // so that it reads all before it knows what is wanted
            return process.names_at(addresses, UINT64_MAX);
        };
        const strings all = names_within({});
        const strings some = names_within(tight_jit_limits());
        for (size_t i = 0; i < all.size(); ++i)
            if (!some[i].empty() && some[i] != all[i])
                std::abort();
    }
}

void fuzz_text(std::string_view bytes)
{
    const std::string text(bytes);
    parse_maps(text);
    parse_modules(text);
    parse_task_syscall(text);
    parse_kernel_stack(text);
    printable(text);
    demangle_jvm_method(text, true);
    demangle_in_scheme("caml" + text, mangling::ocaml, true);
    constexpr u64 kernel_address = 0xc0000100; // near those of the first corpus; see tests/fuzz/run
    attempt([&] {
        const auto table =
            std::make_shared<kallsyms_table>(read_kallsyms(temporary_file(text).get(), "").kernel);
        const symbol function = table->find(kernel_address).value_or(symbol());
        kallsyms_names(table).start_of(function.name, function.size);
    });
    attempt([&] { parse_daemonrc(text, ""); });
    attempt([&] { parse_event(text); });
    attempt([&] {
        for (const trace_field& field : parse_tracepoint_format("", text).fields) {
            field.number_in(text);
            field.text_in(text);
        }
    });
    attempt([&] { parse_specification(split_list(text, ' ')); });
    attempt([&] { parse_time_range(text, "", 0); });
    attempt([&] { parse_size("", text); });
    attempt([&] {
        label_set labels;
        add_given_label(labels, "", text);
    });
}

/// The bytes are an ARM image at address 0, which starts with its .ARM.exidx. Their length also chooses the
/// size of that table and the place of the sample, so that the fuzzer can vary both.
void fuzz_arm_unwinding(std::string_view bytes)
{
    constexpr size_t largest_exidx = 32;
    const code_reader code = [&](link_address at, size_t size) {
        return at.value < bytes.size() ? std::string(bytes.substr(at.value, size)) : "";
    };
    const exidx_table index{link_address(0), bytes.size() % largest_exidx};
    const link_address even_address_halfway(bytes.size() / 4 * 2);
    walk_arm_code({code, index, [](auto) { return false; }}, even_address_halfway, true);
    run_exidx_instructions(bytes);
}

/// Each pair of bytes is a DWARF operation and its operand. The same bytes serve as the stack.
void fuzz_dwarf_expression(std::string_view bytes)
{
    expression program;
    for (size_t i = 0; i + 1 < bytes.size(); i += 2)
        program.push_back({static_cast<u8>(bytes[i]), static_cast<u8>(bytes[i + 1]), 0});
    evaluate(program, {}, 0, {0, bytes, sizeof(u64)});
}

void fuzz_code(std::string_view bytes)
{
    constexpr u64 any_address = 100;
    fuzz_arm_unwinding(bytes);
    fuzz_dwarf_expression(bytes);
    for (const frame_decoder decode : {decode_x86_64_for_frame, decode_arm64_for_frame, decode_arm_for_frame})
        distance_from_sp_to_fp(bytes, bytes.size() / 2, decode);
    line_program(byte_reader(bytes), false).find(any_address);
}

/// The bytes are a Go function table at address 0, whose offsets count from there too.
void fuzz_go_table(std::string_view bytes)
{
    const go_table::reader read = [&](link_address at, size_t size) {
        return at.value < bytes.size() ? std::string(bytes.substr(at.value, size)) : "";
    };
    const std::optional<go_layout> layout = read_go_header(read, link_address(0), std::endian::little);
    if (!layout)
        return;
    const go_table table(*layout, read);
    const link_address address = table.start_of(0).value_or(link_address()) + 1;
    row_extent row;
    rule_from_go_table(*layout, read, address, architecture_of_elf_machine(EM_AARCH64), row);
    if (const std::optional<go_function> function = table.function_before(address)) {
        table.size_of(*function);
        table.line_at(*function, address);
        table.inlined_call_at(*function, address);
    }
}

void fuzz_elf(std::string_view bytes)
{
    build_id_in_notes(bytes, false);
    const unique_fd file = temporary_file(bytes);
    elf_members_within(file.get(), {});
    fuzz_go_table(bytes);
    const auto elf = elf_file::read(file.get());
    if (!elf)
        return;
    find_go_table(*elf);
    attempt([&] { copy_with_section_headers(file.get(), *elf); });
    mangling_evidence languages;
    languages.add_file(*elf);
    languages.mangling_of("shop__add");
    take_fingerprint(file.get(), *elf);
    debug_file_candidates(*elf, {"/program"}, {""});
    is_debug_file_of(*elf, file.get());
    find_plt_stubs(*elf, [](auto) { return "ifunc"; });
    constexpr size_t largest_section = 1 << 20;
    for (const elf_section& section : elf->sections())
        expanded_contents(*elf, section, largest_section);
}

} // namespace
} // namespace op

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size)
{
    using namespace op;
    static const std::map<std::string, void (*)(std::string_view)> targets = {
        {"session", fuzz_session}, {"perf", fuzz_perf},     {"oprofile", fuzz_oprofile},
        {"jit", fuzz_jit},         {"text", fuzz_text},     {"code", fuzz_code},
        {"elf", fuzz_elf},         {"unwind", fuzz_unwind}, {"scripts", fuzz_scripts},
        {"bundle", fuzz_bundle}};
    static const char* const chosen = std::getenv("FUZZ_TARGET");
    targets.at(chosen ? chosen : "")({data, size});
    return 0;
}
