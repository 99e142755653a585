// Unwinds sleeping threads of cross-compiled programs, on stacks that are laid out by hand.
#include "daemon/unwind/sleeper_unwinder.h"
#include "daemon/unwind/unwind_table.h"
#include "libutil++/arch/table.h"
#include "tests/fixtures.h"

#include <gmock/gmock.h>

namespace op {
namespace {

struct cross_build {
    const architecture& cpu;
    std::string triple, flags;
};

void PrintTo(const cross_build& build, std::ostream* out)
{
    *out << build.triple << ' ' << build.flags;
}

/// tests/workloads/leaf_callers.c, linked statically. Its function outermost() has no caller.
class arm_sleeper : public testing::TestWithParam<cross_build>, public sleeper_code_map {
protected:
    static constexpr u64 stack_top = 0x7000'0000, stack_size = 2048;

    void SetUp() override
    {
        const std::string& triple = GetParam().triple;
        if (output_of(strf("command -v {}-gcc", triple)).empty())
            GTEST_SKIP() << "there is no compiler for " << triple;
        const std::string path = folder_.path() + "/program";
        output_of(strf("{}-gcc -static {} {}/../workloads/leaf_callers.c -o {}", triple, GetParam().flags,
                       FIXTURES_FOLDER, path));
        const shared_file file = adopt_file(open_regular(path));
        segments_ = elf_file::read(file->fd()).value().segments();
        table_.emplace(file, path);
        read_listing(output_of(strf("{}-objdump -d --no-show-raw-insn {}", triple, path)));
    }

    /// Writes the frames of a chain of calls, outermost first, over what earlier chains have left.
    /// Gives the copy of a thread that sleeps in the last function's first system call.
    sleeper_copy lay(const strings& chain)
    {
        const u64 pc = after(chain.back(), "svc");
        u64 sp = stack_top;
        for (size_t i = 1; i < chain.size(); ++i) {
            const bool is_last = i + 1 == chain.size();
            const file_offset place = offset_of(is_last ? pc : after(chain[i], chain[i + 1] + ">") - 1);
            const unwind_rule rule = table_->find(place, is_last, false);
            for (const register_rule& saved : rule.saved)
                if (saved.reg == rule.return_column)
                    write_word(sp + static_cast<u64>(saved.offset),
                               after(chain[i - 1], chain[i] + ">") | thumb_bit(chain[i - 1]));
            sp -= static_cast<u64>(rule.offset);
        }
        return {.call = {.sp = sp, .pc = pc}, .user_stack = stack_.substr(position_of(sp))};
    }

    /// The functions, outermost first, after "?" if the stack is cut.
    strings unwound(const sleeper_copy& copy)
    {
        const process_text text{
            [&](link_address at, size_t size) { return table_->read_bytes(offset_of(at.value), size); },
            [](u64) { return std::optional<u64>(); }};
        call_tracer::findings known_calls;
        const stack_end end = unwind_sleeper({GetParam().cpu, *this, text, known_calls}, copy, 16);
        EXPECT_THAT(end, testing::AnyOf(stack_end::whole, stack_end::unknown_registers));
        if (end != stack_end::whole)
            frames_.emplace_back("?");
        return {frames_.rbegin(), frames_.rend()};
    }

    /// The name that objdump gives the function which `caller` calls, and whose name ends so.
    std::string callee_of(const std::string& caller, const std::string& name) const
    {
        const std::string& text = find_line(caller, name + ">")->second.text;
        const size_t start = text.find('<') + 1;
        return text.substr(start, text.size() - start - 1);
    }

private:
    struct listed_line {
        std::string function, text;
    };

    void read_listing(std::string_view listing)
    {
        std::string function;
        while (!listing.empty()) {
            std::string_view line = take_line(listing);
            if (line.ends_with(">:")) {
                take_until(line, '<');
                function = take_until(line, '>');
            } else if (const std::optional<u64> address = parse_number(trim(take_until(line, ':')), 16)) {
                lines_[*address] = {function, std::string(trim(line))};
            }
        }
    }

    std::map<u64, listed_line>::const_iterator find_line(const std::string& function,
                                                         const std::string& part) const
    {
        const auto found = std::ranges::find_if(lines_, [&](const auto& line) {
            return line.second.function == function && line.second.text.find(part) != std::string::npos;
        });
        if (found == lines_.end())
            fail("{} has no {}", function, part);
        return found;
    }

    /// The address after the function's first instruction whose text has that part.
    u64 after(const std::string& function, const std::string& part) const
    {
        return std::next(find_line(function, part))->first;
    }

    u64 thumb_bit(const std::string& function) const
    {
        const bool is_in_libc = function.starts_with("_");
        return GetParam().cpu.has_thumb_bit &&
               (is_in_libc || GetParam().flags.find("-marm") == std::string::npos);
    }

    file_offset offset_of(u64 address) const
    {
        return to_file_offset(segments_, link_address(address)).value_or(file_offset(UINT32_MAX));
    }
    static size_t position_of(u64 address) { return static_cast<size_t>(stack_size - (stack_top - address)); }

    void write_word(u64 address, u64 value)
    {
        const size_t size = GetParam().cpu.word_size;
        stack_.replace(position_of(address), size, byte_writer().put(value).data, 0, size);
    }

    const unwind_rule* enter(const visit& frame) override
    {
        static const unwind_rule outermost{unwind_rule::kind::outermost};
        const auto next = lines_.upper_bound(frame.address.value);
        if (next == lines_.begin() || next == lines_.end())
            return nullptr;
        frames_.push_back(std::prev(next)->second.function);
        if (frames_.back() == "outermost")
            return &outermost;
        return &table_->find(offset_of(frame.address.value), frame.interrupted, false);
    }
    std::optional<u64> distance_to_fp() override { return std::nullopt; }
    void keep_frames(size_t count) override { frames_.resize(std::min(count, frames_.size())); }

    scratch folder_;
    load_segments segments_;
    std::optional<unwind_table> table_;
    std::map<u64, listed_line> lines_;
    std::string stack_ = std::string(stack_size, '\0');
    strings frames_;
};

TEST_P(arm_sleeper, finds_the_caller_of_a_leaf_only_where_it_is_certain)
{
    for (const strings& chain : {strings{"outermost", "calls_syscall", "syscall"},
                                 strings{"outermost", "calls_flock", callee_of("calls_flock", "flock")},
                                 strings{"outermost", "decoy", "calls_syscall", "syscall"},
                                 strings{"outermost", "has_buffer", "syscall"}})
        EXPECT_EQ(unwound(lay(chain)), chain);
    // Either of its calls may have led there.
    EXPECT_EQ(unwound(lay({"outermost", "calls_syscall_twice", "syscall"})), (strings{"?", "syscall"}));

    // The usual wrappers save the link register.
    strings in_read{"outermost", "calls_read", callee_of("calls_read", "read")};
    if (GetParam().cpu.has_thumb_bit)
        in_read.emplace_back("__libc_do_syscall");
    EXPECT_EQ(unwound(lay(in_read)), in_read);
}

INSTANTIATE_TEST_SUITE_P(builds, arm_sleeper,
                         testing::Values(cross_build{arm64_architecture, "aarch64-linux-gnu", "-O0"},
                                         cross_build{arm64_architecture, "aarch64-linux-gnu", "-O2"},
                                         cross_build{arm_architecture, "arm-linux-gnueabihf", "-O2"},
                                         cross_build{arm_architecture, "arm-linux-gnueabihf",
                                                     "-O2 -g -marm"}));

} // namespace
} // namespace op
