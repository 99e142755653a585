#include "libpp/output/html_packing.h"
#include "libpp/output/html_stacks.h"
#include "tests/libpp/labelled_samples.h"

#include <gtest/gtest.h>

namespace op {
namespace {

/// The samples of each stack in the page's tree, without its process.
std::map<std::string, u64> page_stacks_of(const html_stacks& stacks, const html_functions& functions)
{
    nlohmann::json page;
    functions.describe(page);
    std::map<std::string, u64> found;
    for (const html_sample& sample : stacks.samples) {
        strings names;
        for (u32 node = sample.node; stacks.tree[node].parent != 0; node = stacks.tree[node].parent)
            names.insert(names.begin(),
                         page["functions"][stacks.frames[stacks.tree[node].label].function][0]);
        found[join(names, ";")] += sample.row->amount.count;
    }
    return found;
}

TEST(html_stacks, shortens_only_the_rarest_stacks_once_the_tree_is_full)
{
    labelled_samples samples;
    samples.add("main;rare;deep;leaf", 10, {"thread=one"});
    samples.add("main;parse;leaf", 85, {"thread=one"});
    samples.add("main;parse;leaf", 5, {"thread=two"});
    const profile sampled = samples.build();
    html_functions functions({&sampled}, /*long_names=*/false);
    const html_stacks stacks({&sampled}, functions, /*is_flat=*/false, /*node_limit=*/4);

    const std::map<std::string, u64> expected = {{"main;parse;leaf", 90},
                                                 {"main;[frames left out];leaf", 10}};
    EXPECT_EQ(page_stacks_of(stacks, functions), expected);
    EXPECT_DOUBLE_EQ(stacks.shortened_percent, 10);
}

TEST(html_stacks, a_shortened_stack_keeps_the_users_function_that_called_the_library)
{
    labelled_samples samples;
    samples.add("main;parse;leaf", 80, {});
    samples.add("main;rare;sorter;runtime.sort;runtime.swap", 10, {});
    samples.add("main;rare;copier;runtime.copy", 7, {});
    samples.add("main;runtime.gc;runtime.mark", 3, {});
    profile sampled = samples.build();
    sampled.binaries[0].kind = image_kind::file; // a program, in which the names tell Go's runtime apart
    html_functions functions({&sampled}, /*long_names=*/false);
    const html_stacks stacks({&sampled}, functions, /*is_flat=*/false, /*node_limit=*/4);

    const std::map<std::string, u64> expected = {
        {"main;parse;leaf", 80},
        {"main;[frames left out];sorter;[frames left out];runtime.swap", 10},
        {"main;[frames left out];copier;runtime.copy", 7},
        {"main;[frames left out];runtime.mark", 3}};
    EXPECT_EQ(page_stacks_of(stacks, functions), expected);
}

TEST(html_packing, writes_five_bits_in_a_letter_with_the_lowest_first)
{
    std::string list;
    for (const u64 number : {u64{0}, u64{31}, u64{32}, u64{1} << 40})
        append_packed(list, number);
    EXPECT_EQ(list, "AfgBggggggggB");
}

} // namespace
} // namespace op
