// Reads the stacks of real threads.
#include "daemon/track/sleeping_stack.h"
#include "libutil++/proc/maps.h"
#include "tests/fixtures.h"

#include <thread>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/utsname.h>
#include <sys/wait.h>

namespace op {
namespace {

std::string this_machine()
{
    utsname names{};
    uname(&names);
    return names.machine;
}

/// A program of tests/workloads, which runs until this is destroyed.
class running_workload {
public:
    running_workload(const std::string& name, const std::string& flags) : path_(folder_.path() + "/" + name)
    {
        const std::string source = strf("{}/../workloads/{}.c", FIXTURES_FOLDER, name);
        output_of(strf("cc -pthread {} -c {} -o {}.o && cc -pthread {} {}.o -o {}", flags, source, path_,
                       flags, path_, path_));
        read_own_functions();
        start();
    }
    running_workload(const running_workload&) = delete;
    running_workload& operator=(const running_workload&) = delete;
    ~running_workload()
    {
        if (pid_ <= 0)
            return;
        kill(pid_, SIGKILL);
        waitpid(pid_, nullptr, 0);
    }

    i32 pid() const { return pid_; }

    /// The function of the program's own source that holds the place; empty if there is none.
    std::string own_function_at(const code_place& place) const
    {
        if (place.image->described.name != path_)
            return "";
        const auto* found = functions_.find(to_link_address(segments_, place.where.as_offset())->value);
        return found ? found->value : "";
    }

private:
    void read_own_functions()
    {
        const unique_fd file = open_regular(path_);
        segments_ = elf_file::read(file.get()).value().segments();
        const strings own = split_list(output_of(strf("nm -j --defined-only {}.o", path_)), '\n');
        for (const std::string& text : split_list(output_of("nm -P " + path_), '\n')) {
            std::string_view line = text;
            const std::string name(take_word(line));
            take_word(line); // its type
            const u64 start = parse_number(take_word(line), 16).value_or(0);
            if (std::ranges::find(own, name) != own.end())
                functions_.assign(start, start + parse_number(take_word(line), 16).value_or(0), name);
        }
    }

    void start()
    {
        int input[2], output[2];
        ASSERT_EQ(pipe2(input, O_CLOEXEC) | pipe2(output, O_CLOEXEC), 0);
        pid_ = fork();
        if (pid_ == 0) {
            dup2(input[0], STDIN_FILENO);
            dup2(output[1], STDOUT_FILENO);
            execl(path_.c_str(), path_.c_str(), nullptr);
            _exit(1);
        }
        input_ = unique_fd(input[1]);
        close(input[0]);
        close(output[1]);
        char ready = 0;
        ASSERT_EQ(read(unique_fd(output[0]).get(), &ready, 1), 1);
    }

    scratch folder_;
    std::string path_;
    load_segments segments_;
    range_map<std::string> functions_;
    i32 pid_ = 0;
    unique_fd input_;
};

struct real_sleepers : testing::Test {
    system_view system;
    scratch session;
    running_binaries binaries{system, session.path(), false};
    image_registry images{binaries, {.unwinds = true}};
    process_table processes{system, images, false};
    user_space user{system, images, processes, nullptr, 1 << 24};
    kernel_space kernel{"kernel", "its symbols are not needed"};
    sleeping_stack_reader reader{system, this_machine(), kernel, user};

    const process& scan(i32 pid)
    {
        processes.scan(pid);
        return *processes.find(pid);
    }

    /// Waits until no thread of the process runs. One that sleeps on its way would be woken by another.
    void wait_until_all_sleep(i32 pid) const
    {
        const auto states = [&] {
            strings all;
            for (const std::string& tid : list_folder(system.task_path(pid, "task"))) {
                const std::string status = system.task_text(std::stoi(tid), "status");
                all.emplace_back(find_field(status, "State"));
                all.emplace_back(find_field(status, "voluntary_ctxt_switches"));
            }
            return join(all, " ");
        };
        const i64 deadline = monotonic_now() + 60 * second;
        for (std::string earlier; monotonic_now() < deadline; sleep_for(20 * millisecond)) {
            const std::string now = states();
            const bool all_sleep = now.find_first_of("RD") == std::string::npos;
            if (all_sleep && std::exchange(earlier, now) == now)
                return;
        }
    }

    /// By the threads' names: the program's own functions, outermost first, after "?" if the stack is cut.
    std::map<std::string, std::string> stacks_of(const running_workload& program)
    {
        wait_until_all_sleep(program.pid());
        const process& owner = scan(program.pid());
        std::map<std::string, std::string> stacks;
        for (const auto& [tid, name] : owner.threads) {
            std::vector<code_place> frames;
            const std::optional<stack_end> end = reader.read(owner, tid, 128, frames);
            EXPECT_THAT(end, testing::AnyOf(stack_end::whole, stack_end::unknown_registers)) << name;
            strings functions;
            for (const code_place& place : frames)
                if (std::string function = program.own_function_at(place); !function.empty())
                    functions.push_back(std::move(function));
            if (end != stack_end::whole)
                functions.emplace_back("?");
            std::ranges::reverse(functions);
            stacks[name] = join(functions, " ");
        }
        return stacks;
    }
};

struct sleepers_built_with : real_sleepers, testing::WithParamInterface<const char*> {};

TEST_P(sleepers_built_with, have_their_real_callers_and_no_stale_ones)
{
    const running_workload program("sleepers", GetParam());
    std::map<std::string, std::string> stacks = stacks_of(program);
    for (const std::string name :
         {"mutex", "condition", "join", "read", "nanosleep", "poll", "epoll", "stale"})
        EXPECT_EQ(stacks[name], "start in_" + name);
    EXPECT_EQ(stacks["sleepers"], "main");
    EXPECT_EQ(stacks["signal"], "start in_signal handler");
    EXPECT_EQ(stacks["deep"], "start " + join(strings(20, "in_deep"), " "));
    // Its callers can be found only if read() has saved the frame pointer.
    EXPECT_THAT(stacks["variable"], testing::AnyOf("? in_variable", "start in_variable"));
    // Elsewhere syscall() has its return address in the link register.
    EXPECT_EQ(stacks["futex"], this_machine() == "x86_64" ? "start in_futex" : "?");
}

INSTANTIATE_TEST_SUITE_P(flags, sleepers_built_with,
                         testing::Values("-O0", "-O2", "-O2 -fno-omit-frame-pointer", "-O0 -static",
                                         "-O2 -static", "-O2 -fno-omit-frame-pointer -static"));

TEST_F(real_sleepers, show_both_sides_of_a_deadlock)
{
    const running_workload program("deadlock", "-O0");
    using testing::Pair;
    EXPECT_THAT(stacks_of(program), testing::ElementsAre(Pair("deadlock", "main wait_for_both"),
                                                         Pair("left", "left_thread left_wants_right"),
                                                         Pair("right", "right_thread right_wants_left")));
}

TEST_F(real_sleepers, are_not_woken_and_get_no_more_frames_than_asked_for)
{
    const running_workload program("deadlock", "-O2");
    wait_until_all_sleep(program.pid());
    const process& owner = scan(program.pid());
    const std::string before = system.task_text(owner.pid, "schedstat");
    for (size_t most_frames = 1; most_frames <= 4; ++most_frames) {
        std::vector<code_place> frames(1);
        EXPECT_EQ(reader.read(owner, owner.pid, most_frames, frames), stack_end::too_deep);
        EXPECT_EQ(frames.size(), 1 + most_frames);
    }
    EXPECT_EQ(system.task_text(owner.pid, "schedstat"), before);
}

TEST_F(real_sleepers, give_nothing_for_a_thread_that_runs_or_is_not_the_processs)
{
    const running_workload program("deadlock", "-O2");
    std::atomic<i32> busy_tid = 0;
    const std::jthread busy([&](const std::stop_token& stop) {
        while (!stop.stop_requested())
            busy_tid = gettid();
    });
    while (busy_tid == 0)
        sleep_for(millisecond);
    const process& own = scan(getpid());
    std::vector<code_place> frames;
    EXPECT_EQ(reader.read(own, busy_tid, 64, frames), std::nullopt);
    EXPECT_EQ(reader.read(own, gettid(), 64, frames), std::nullopt);
    EXPECT_EQ(reader.read(own, program.pid(), 64, frames), std::nullopt);
    EXPECT_TRUE(frames.empty());
}

TEST_F(real_sleepers, have_the_kernel_frames_that_proc_names)
{
    const running_workload program("deadlock", "-O2");
    wait_until_all_sleep(program.pid());
    const std::string text = system.task_text(program.pid(), "stack");
    kernel = kernel_space(system, settings());
    if (text.empty() || !kernel.address_of("schedule"))
        GTEST_SKIP() << "the kernel's stacks or symbols are hidden from this user";
    std::vector<code_place> frames;
    ASSERT_EQ(reader.read(scan(program.pid()), program.pid(), 64, frames), stack_end::whole);
    size_t depth = 0;
    for (const kernel_stack_line& line : parse_kernel_stack(text)) {
        const code_place& place = frames.at(depth++);
        ASSERT_EQ(place.image->described.kind, image_kind::kernel) << line.function;
        symbol function = place.image->name_at(place.where.as_offset()).value();
        function.aliases.push_back(function.name);
        EXPECT_THAT(function.aliases, testing::Contains(line.function));
    }
    EXPECT_EQ(frames.at(depth).image->described.kind, image_kind::file);
}

} // namespace
} // namespace op
