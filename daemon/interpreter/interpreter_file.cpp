#include "daemon/interpreter/interpreter_file.h"

#include "libutil++/base/error.h"

namespace op {
namespace {

/// Reading every library's symbols would cost too much. A large executable may embed an interpreter.
bool may_hold_interpreter(const image& described, const program_file& file, const process& owner)
{
    constexpr off_t smallest_embedding = 3 << 20;
    if (described.name == owner.app && file.status().st_size >= smallest_embedding)
        return true;
    const std::string name = lower(base_name(described.name));
    return std::ranges::any_of(script_runtimes, [&](const script_runtime* runtime) {
        return name.find(runtime->file_name_part) != std::string::npos;
    });
}

std::shared_ptr<const interpreter_file> read_interpreter_file(const program_file& file)
{
    try {
        const std::optional<elf_file> elf = elf_file::read(file.fd(), file.part());
        return elf ? examine_interpreter_file(*elf) : nullptr;
    } catch (const error&) { // its samples keep their native frames
        return nullptr;
    }
}

} // namespace

std::shared_ptr<const interpreter_file> examine_interpreter_file(const elf_file& elf)
{
    const exported_symbols symbols(elf);
    for (const script_runtime* runtime : script_runtimes) {
        const std::optional<exported_symbols::definition> loop = symbols.find(runtime->loop_symbol);
        const auto offset = loop ? to_file_offset(elf.segments(), loop->address) : std::nullopt;
        if (!offset)
            continue;
        const u16 machine = elf.header().e_machine;
        const bool suits =
            elf.is_64_bit() && !elf.big_endian() && (machine == EM_X86_64 || machine == EM_AARCH64);
        return std::make_shared<interpreter_file>(interpreter_file{
            suits ? runtime->examine(symbols) : std::nullopt, suits, loop->address, *offset, loop->size});
    }
    return nullptr;
}

std::shared_ptr<const interpreter_file> interpreter_files::find(const live_image& image, const process& owner)
{
    const u64 address = reinterpret_cast<uintptr_t>(&image);
    auto entry = images_.find(address);
    if (entry == images_.end()) {
        const shared_file file = image.file ? image.file->opened() : nullptr;
        if (!file)
            return nullptr;
        examined_image added{image.weak_from_this()};
        if (may_hold_interpreter(image.described, *file, owner)) {
            auto call = start_file_call(file->device(), [file] { return read_interpreter_file(*file); });
            call.wait();
            added.call = std::make_shared<decltype(call)>(std::move(call));
        }
        entry = images_.emplace(address, std::move(added)).first;
    }
    examined_image& examined = entry.value();
    if (examined.call && examined.call->is_done())
        examined.found = std::exchange(examined.call, {})->take();
    return examined.found;
}

void interpreter_files::sweep()
{
    for (auto entry = images_.begin(); entry != images_.end();)
        entry = entry->second.image.expired() ? images_.erase(entry) : std::next(entry);
}

} // namespace op
