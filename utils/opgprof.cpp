#include "libpp/commands/opgprof.h"

#include "libutil++/base/error.h"

int main(int argc, const char** argv)
{
    using namespace op;
    return run_main("opgprof", [&] {
        report_request r;
        std::string file = "gmon.out";
        option_table table = report_options(r, "t");
        table.insert(table.begin(),
                     {"output-filename", 'o', "FILE", "where to write (default gmon.out)", set_text(file)});
        const auto terms =
            parse_options({"opgprof", "[OPTION...] IMAGE [PROFILE SPECIFICATION]"}, table, argc, argv);
        r.terms = terms.value_or(strings());
        return terms ? run_opgprof(std::move(r), file) : 0;
    });
}
