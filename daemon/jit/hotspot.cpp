#include "daemon/jit/hotspot.h"

#include "daemon/source/records.h"
#include "libutil++/elf/exported_symbols.h"

#include <map>

namespace op {
namespace {

/// OpenJDK 17 has about 800 fields and 1,200 flags. The limit ends the search in a table that is damaged.
constexpr u64 most_table_entries = 8192;

/// The memory of a JVM. What cannot be read is 0, or an empty text.
class jvm_memory {
public:
    jvm_memory(const system_view& system, i32 task, bool is_64_bit)
        : system_(system), task_(task), is_64_bit_(is_64_bit)
    {
    }

    template <typename T>
    T number(u64 address)
    {
        const std::string_view bytes = from(address);
        return bytes.size() < sizeof(T) ? 0 : native_reader(bytes).get<T>();
    }
    u64 pointer(u64 address) { return is_64_bit_ ? number<u64>(address) : number<u32>(address); }
    std::string text(u64 address)
    {
        const std::string_view bytes = from(address).substr(0, longest_name);
        return std::string(bytes.substr(0, bytes.find('\0')));
    }

private:
    static constexpr size_t page_size = 4096, longest_name = 128, most_pages = 256;

    /// At least `longest_name` bytes, unless the mapping ends before.
    std::string_view from(u64 address)
    {
        const runtime_address start(address - address % page_size);
        if (!pages_.contains(start)) {
            if (pages_.size() == most_pages)
                pages_.clear();
            std::string bytes = system_.memory(task_, start, page_size + longest_name);
            pages_[start] = bytes.empty() ? system_.memory(task_, start, page_size) : std::move(bytes);
        }
        const std::string_view page = pages_[start];
        return page.empty() ? page : page.substr(address % page_size);
    }

    const system_view& system_;
    i32 task_;
    bool is_64_bit_;
    std::map<runtime_address, std::string> pages_;
};

/// HotSpot's description of its own classes: gHotSpotVMStructs has their fields, and gHotSpotVMTypes their
/// sizes. Further symbols give the layout of those two tables.
class vm_tables {
public:
    vm_tables(const elf_file& libjvm, u64 load_bias, jvm_memory& memory)
        : symbols_(libjvm), load_bias_(load_bias), memory_(memory)
    {
        const u64 type_name = layout("StructEntryTypeNameOffset");
        const u64 field_name = layout("StructEntryFieldNameOffset");
        const u64 is_static = layout("StructEntryIsStaticOffset");
        const u64 offset = layout("StructEntryOffsetOffset");
        const u64 address = layout("StructEntryAddressOffset");
        for (const u64 entry : entries("Struct", type_name)) {
            const std::string name = text_at(entry + type_name) + "::" + text_at(entry + field_name);
            fields_[name] = memory_.number<u32>(entry + is_static) != 0 ? memory_.pointer(entry + address)
                                                                        : memory_.number<u64>(entry + offset);
        }
    }

    bool has_field(const std::string& name) const { return fields_.contains(name); }
    /// The address of a static field, or the offset of any other, such as "StubQueue::_buffer_limit".
    u64 field(const std::string& name) const { return has_field(name) ? fields_.at(name) : 0; }
    u64 size_of(std::string_view type)
    {
        const u64 type_name = layout("TypeEntryTypeNameOffset");
        for (const u64 entry : entries("Type", type_name))
            if (text_at(entry + type_name) == type)
                return memory_.number<u64>(entry + layout("TypeEntrySizeOffset"));
        return 0;
    }

private:
    u64 address_of(const std::string& name_after_prefix) const
    {
        const auto found = symbols_.find("gHotSpotVM" + name_after_prefix);
        return found ? found->address.value + load_bias_ : 0;
    }
    u64 layout(const std::string& name) { return memory_.number<u64>(address_of(name)); }
    std::string text_at(u64 pointer) { return memory_.text(memory_.pointer(pointer)); }

    /// A table ends with an entry that has no type name.
    std::vector<u64> entries(const std::string& table, u64 type_name)
    {
        const u64 stride = layout(table + "EntryArrayStride");
        std::vector<u64> found;
        for (u64 entry = memory_.pointer(address_of(table + "s"));
             found.size() < most_table_entries && memory_.pointer(entry + type_name) != 0; entry += stride)
            found.push_back(entry);
        return found;
    }

    exported_symbols symbols_;
    u64 load_bias_;
    jvm_memory& memory_;
    std::map<std::string, u64> fields_;
};

std::optional<bool> read_vm_flag(vm_tables& tables, jvm_memory& memory, std::string_view name)
{
    const std::string type =
        tables.has_field("JVMFlag::flags") ? "JVMFlag" : "Flag"; // the latter before Java 11
    const u64 first = memory.pointer(tables.field(type + "::flags"));
    const u64 count = std::min(memory.pointer(tables.field(type + "::numFlags")), most_table_entries);
    const u64 size = tables.size_of(type);
    const u64 name_offset = tables.field(type + "::_name");
    for (u64 i = 0; i < count; ++i) {
        const u64 flag = first + i * size;
        if (memory.text(memory.pointer(flag + name_offset)) == name)
            return memory.number<u8>(memory.pointer(flag + tables.field(type + "::_addr"))) != 0;
    }
    return std::nullopt;
}

} // namespace

bool hotspot_frames::has_frame_record_at(runtime_address address) const
{
    const bool is_in_interpreter = address >= interpreter_start && address < interpreter_end;
    return compiled_code_has_records || is_in_interpreter || address + 1 == return_to_call_stub;
}

std::optional<hotspot_frames> read_hotspot_frames(const elf_file& libjvm, u64 bias, const system_view& system,
                                                  i32 task)
{
    const auto code = exported_symbols(libjvm).find("JNI_CreateJavaVM");
    const auto code_offset = code ? to_file_offset(libjvm.segments(), code->address) : std::nullopt;
    if (!code_offset)
        return std::nullopt;
    jvm_memory memory(system, task, libjvm.is_64_bit());
    vm_tables tables(libjvm, bias + code_offset->value - code->address.value, memory);

    const std::optional<bool> has_records = read_vm_flag(tables, memory, "PreserveFramePointer");
    const u64 interpreter = memory.pointer(tables.field("AbstractInterpreter::_code"));
    if (!has_records || interpreter == 0)
        return std::nullopt;
    const runtime_address start(memory.pointer(interpreter + tables.field("StubQueue::_stub_buffer")));
    const u32 size = memory.number<u32>(interpreter + tables.field("StubQueue::_buffer_limit"));
    const runtime_address call_stub(memory.pointer(tables.field("StubRoutines::_call_stub_return_address")));
    return hotspot_frames{*has_records, start, start + size, call_stub};
}

} // namespace op
