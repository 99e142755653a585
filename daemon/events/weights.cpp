#include "daemon/events/weights.h"

#include "libutil++/base/error.h"
#include "libutil++/elf/elf_file.h"

namespace op {
namespace {

/// From 1 up. Nothing unless the text is argN.
std::optional<u64> argument_number_in(const std::string& weight)
{
    const std::string text = lower(weight);
    return text.starts_with("arg") ? parse_number(text.substr(3)) : std::nullopt;
}

/// A symbol does not tell the types of its arguments, so only well-known sizes have the unit bytes.
bool is_size_argument(std::string_view function, u64 number)
{
    const strings functions_by_argument[] = {
        {"*alloc", "*alloc_noprof", "operator new*", "_Zn[wa][mj]*"},
        {"*realloc", "aligned_alloc", "memalign", "mmap"},
        {"posix_memalign", "read", "write", "pread*", "pwrite*", "send", "recv", "vfs_read", "vfs_write"}};
    const std::string name(function);
    if (name == "calloc") // its size is the product of two arguments
        return false;
    for (u64 position = std::size(functions_by_argument); position != 0; --position)
        if (any_glob_matches(functions_by_argument[position - 1], name))
            return position == number;
    return false;
}

value_unit unit_of_field(const trace_field& field)
{
    const std::string name = lower(field.name);
    if (field.type == "size_t" || any_glob_matches({"*bytes*", "size", "len", "*_size", "*_len"}, name))
        return value_unit::bytes;
    if (any_glob_matches({"runtime", "delay", "*_ns"}, name))
        return value_unit::nanoseconds;
    return value_unit::events;
}

bool has_kernels_calling_convention(const encoded_event& probed, const architecture& kernel_cpu)
{
    if (probed.is_kernel_probe)
        return true;
    const unique_fd file = open_regular(probed.probe_target);
    const std::optional<elf_file> program = file ? elf_file::read(file.get()) : std::nullopt;
    return !program || program->header().e_machine == kernel_cpu.elf_machine;
}

void weigh_by_argument(encoded_event& probed, u64 number, const architecture& kernel_cpu)
{
    const std::string& name = probed.described.name;
    const std::span<const u8> registers = kernel_cpu.perf.arguments;
    if (registers.empty() || !has_kernels_calling_convention(probed, kernel_cpu))
        fail("cannot weigh {}: its arguments are not passed in registers; leave out --weight", name);
    if (number == 0 || number > registers.size())
        fail_usage("--weight=arg{} is not valid; give arg1 to arg{}, which {} passes in registers", number,
                   registers.size(), kernel_cpu.title);
    probed.weight.argument_register = registers[number - 1];
    probed.weight.hits_per_sample = probed.described.count;
    probed.weight.is_32_bit = kernel_cpu.word_size == sizeof(u32);
    probed.described.description = strf("calls, weighed by argument {}", number);
    const std::string_view function = std::string_view(name).substr(name.find(':') + 1);
    if (is_size_argument(function, number))
        probed.described.unit = value_unit::bytes;
}

void weigh_by_field(encoded_event& traced, const trace_field& field)
{
    if (field.kind != trace_field::shape::number)
        fail_usage("--weight={} is no number in {}; give another field", field.name, traced.described.name);
    traced.weight.field = field;
    traced.weight.hits_per_sample = traced.described.count;
    traced.described.description = strf("hits, weighed by {}", field.name);
    traced.described.unit = unit_of_field(field);
}

[[noreturn]] void refuse_weight(const std::string& weight, const std::vector<encoded_event>& events)
{
    strings fields;
    for (const encoded_event& one : events)
        for (const std::string& name : one.traced.numeric_fields())
            fields.push_back(name);
    fail_usage("--weight={} applies to none of the events; give {}", weight,
               fields.empty() ? "argN with --probe, a field with -e SUBSYSTEM:NAME, or none"
                              : "one of the fields " + join(fields, ", "));
}

} // namespace

void apply_weights(const strings& weights, const architecture& kernel_cpu, std::vector<encoded_event>& events)
{
    for (const std::string& weight : weights) {
        const std::optional<u64> argument = argument_number_in(weight);
        bool is_used = false;
        for (encoded_event& one : events) {
            if (one.weight.is_set())
                continue;
            if (one.is_probe() && argument)
                weigh_by_argument(one, *argument, kernel_cpu);
            else if (const trace_field* field = one.traced.find(weight))
                weigh_by_field(one, *field);
            is_used = is_used || one.weight.is_set();
        }
        if (!is_used)
            refuse_weight(weight, events);
    }
}

} // namespace op
