#include "libpp/commands/function_names.h"

#include "libop/fleet/function_rows.h"
#include "libutil++/bfd/demangle.h"
#include "libutil++/bfd/op_bfd.h"

#include <filesystem>

namespace op {
namespace {

class name_sender {
public:
    explicit name_sender(clickhouse& server) : server_(server) {}

    /// False if it is no program or library, or has no named function.
    bool add_file(const std::string& path)
    {
        named_file file{open_regular(path), path};
        const std::optional<elf_file> elf = file.fd ? elf_file::read(file.fd.get()) : std::nullopt;
        if (!elf || (elf->header().e_type != ET_EXEC && elf->header().e_type != ET_DYN))
            return false;
        const u64 build = build_key_of(take_fingerprint(file.fd.get(), *elf));
        const std::unique_ptr<op_bfd> symbols = open_elf({.binary = std::move(file)});
        const u64 before = functions_;
        for (const elf_section& section : elf->sections())
            if (section.is_code())
                add_section(build, section, *symbols);
        files_ += functions_ != before ? 1 : 0;
        return functions_ != before;
    }

    void finish()
    {
        send();
        warn(strf("stored {} functions of {} file{} in {}", functions_, files_, files_ == 1 ? "" : "s",
                  server_.url()));
    }

private:
    void add_section(u64 build, const elf_section& section, op_bfd& symbols)
    {
        constexpr size_t most_waiting_bytes = 8 << 20;
        constexpr u64 longest_gap = 64 << 20; // a header may claim any size
        link_address named_until(section.header.sh_addr);
        for (link_address at = named_until; section.contains(at) && at - named_until < longest_gap;) {
            const symbol* const function = symbols.symbol_at(at);
            if (!function || !function->contains(at)) {
                at = at + 1;
                continue;
            }
            const std::string name = demangle(function->name, demangling::normal, /*with_parameters=*/true,
                                              symbols.mangling_of(function->name));
            put_file_function(rows_, build, *function, name);
            ++functions_;
            at = named_until = function->start + function->size;
            if (rows_.data.size() > most_waiting_bytes)
                send();
        }
    }

    void send()
    {
        if (!rows_.data.empty())
            server_.insert(functions_columns, std::exchange(rows_.data, {}));
    }

    clickhouse& server_;
    byte_writer rows_;
    u64 functions_ = 0, files_ = 0;
};

/// No symbolic link is followed, since those of a board's root folder lead out of it.
bool add_folder(name_sender& sender, const std::string& path)
{
    namespace fs = std::filesystem;
    bool has_names = false;
    for (const auto& entry :
         fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)) {
        try {
            has_names = (!entry.is_symlink() && sender.add_file(entry.path())) || has_names;
        } catch (const server_error&) {
            throw;
        } catch (const error& failure) {
            warn(strf("{}; it is passed over", failure.what()));
        }
    }
    return has_names;
}

} // namespace

void store_function_names(clickhouse& server, const strings& paths)
{
    name_sender sender(server);
    for (const std::string& path : paths) {
        if (!is_folder(path) && !open_regular(path))
            fail("cannot read {}: {}", path, errno_text());
        if (!(is_folder(path) ? add_folder(sender, path) : sender.add_file(path)))
            fail("{} holds no program or library with named functions; give the unstripped ELF files, or "
                 "their "
                 "debug files",
                 path);
    }
    sender.finish();
}

} // namespace op
