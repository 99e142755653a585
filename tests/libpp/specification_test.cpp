#include "libutil++/base/error.h"
#include "tests/libpp/labelled_samples.h"

#include <gmock/gmock.h>

namespace op {
namespace {

using testing::ElementsAre;

specification spec_of(const strings& words)
{
    return parse_specification(words).main;
}

bool label_terms_select(const strings& terms, const strings& labels)
{
    return spec_of(terms).selects_labels(labels_from(labels));
}

TEST(specification, tags_take_lists_and_ranges_in_any_letter_case)
{
    const specification spec =
        spec_of({"CPU:0,2-3", "tid:all", "count:1000", "session: a ,b", "no-such-app"});
    EXPECT_THAT(spec.cpus, ElementsAre(0, 2, 3));
    EXPECT_THAT(spec.tids, ElementsAre(specification::any_number));
    EXPECT_THAT(spec.counts, ElementsAre(1000));
    EXPECT_THAT(spec.sessions, ElementsAre("a", "b"));
    EXPECT_THAT(spec.images, ElementsAre("no-such-app"));
}

TEST(specification, terms_outside_the_braces_hold_for_both_sides)
{
    const parsed_specification parsed = parse_specification({"cpu:1", "{", "tid:5", "}", "{}"});
    const specification baseline = parsed.baseline.value_or(specification());
    EXPECT_THAT(baseline.words, ElementsAre("cpu:1", "tid:5"));
    EXPECT_THAT(parsed.main.words, ElementsAre("cpu:1"));
}

TEST(specification, malformed_terms_and_braces_are_refused)
{
    const std::vector<strings> malformed = {
        {"colour:red"},  {"cpu:"},   {"cpu:x"}, {"label:"},      {"label:thread"},      {"label:=x"},
        {"label:a b=x"}, {"{", "a"}, {"}"},     {"{", "a", "}"}, {"{}", "{", "a", "}"}, {"{", "{", "}", "}"}};
    for (const strings& words : malformed)
        EXPECT_THROW(parse_specification(words), error) << join(words, " ");
}

TEST(specification, events_are_selected_by_name_sides_and_period)
{
    event user_only = clock_at(1000);
    user_only.kernel = false;
    for (const char* term :
         {"event:CPU_CLOCK", "event:cpu-*", "event:cpu-clock:u", "count:5,1000", "unit-mask:0"})
        EXPECT_TRUE(spec_of({term}).selects_context({}, user_only)) << term;
    for (const char* term : {"event:cpu", "event:cpu-clock:uk", "count:100", "unit-mask:1"})
        EXPECT_FALSE(spec_of({term}).selects_context({}, user_only)) << term;
}

TEST(specification, a_cgroup_names_those_below_it)
{
    const loaded_context origin{.labels = labels_from({"cgroup=/system.slice/web.service"})};
    for (const char* term : {"cgroup:/system.slice", "cgroup:system.slice", "cgroup:web.*"})
        EXPECT_TRUE(spec_of({term}).selects_context(origin, {})) << term;
    EXPECT_FALSE(spec_of({"cgroup:/system"}).selects_context(origin, {}));
}

TEST(specification, image_tags_tell_the_application_from_its_library)
{
    const image library{.name = "/usr/lib/libz.so"};
    for (const char* term :
         {"server", "libz.so", "image:/opt/serv*", "lib-image:libz*", "image-exclude:other"})
        EXPECT_TRUE(spec_of({term}).selects_image("/opt/server", library)) << term;
    for (const char* term : {"other", "image:libz.so", "lib-image:server", "image-exclude:server"})
        EXPECT_FALSE(spec_of({term}).selects_image("/opt/server", library)) << term;
    EXPECT_TRUE(names_image("snd-hda.ko", "snd_hda", image_kind::module));
    EXPECT_FALSE(names_image("snd-hda.ko", "snd_hda", image_kind::file));
}

TEST(label_terms, all_must_hold_and_only_keys_ignore_letter_case)
{
    const strings labels{"thread=worker-1", "user=root"};
    EXPECT_TRUE(label_terms_select({"Label:THREAD=worker*", "label:user=root"}, labels));
    EXPECT_FALSE(label_terms_select({"label:thread=worker*", "label:user=nobody"}, labels));
    EXPECT_FALSE(label_terms_select({"label:thread=Worker*"}, labels));
}

TEST(label_terms, an_empty_glob_selects_the_samples_without_the_label)
{
    EXPECT_TRUE(label_terms_select({"label:container="}, {"thread=a"}));
    EXPECT_FALSE(label_terms_select({"label:container="}, {"container=a"}));
    EXPECT_FALSE(label_terms_select({"label:container=*"}, {"thread=a"}));
}

TEST(label_terms, commas_part_alternatives_unless_they_belong_to_the_value)
{
    EXPECT_TRUE(label_terms_select({"label:thread=io, net"}, {"thread=net"}));
    EXPECT_TRUE(label_terms_select({"label:thread=io,net"}, {"thread=io,net"}));
    EXPECT_TRUE(label_terms_select({"label:thread=io\\,net"}, {"thread=io,net"}));
    EXPECT_FALSE(label_terms_select({"label:thread=io\\,net"}, {"thread=net"}));
    EXPECT_FALSE(label_terms_select({"label:thread=io,user=root"}, {"thread=io", "user=nobody"}));
}

TEST(label_terms, any_value_can_be_named_as_it_is_or_as_it_is_printed)
{
    for (const std::string value :
         {"a=b", " padded ", "{ x }", "}", "pool[1]", "a\\b", "two\nlines", "\x1b[2J", "\xff"}) {
        EXPECT_TRUE(label_terms_select({"label:thread=" + value}, {"thread=" + value})) << value;
        EXPECT_TRUE(label_terms_select({"label:thread=" + printable(value)}, {"thread=" + value})) << value;
    }
    EXPECT_TRUE(label_terms_select({"label:thread=[other]"}, {"thread=[other]"}));
    EXPECT_FALSE(label_terms_select({"label:thread=[other]"}, {"thread=t"}));
}

} // namespace
} // namespace op
