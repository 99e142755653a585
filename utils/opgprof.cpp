#include "libpp/commands/opgprof.h"

#include "libutil++/base/error.h"

namespace {

using namespace op;

int run(int argc, const char** argv)
{
    report_request request;
    std::string output_file = "gmon.out";
    option_table table = {
        {"output-filename", 'o', "FILE", "where to write (default gmon.out)", set_text(output_file)},
    };
    for (option& shared : report_options(request, "t"))
        table.push_back(std::move(shared));
    const auto terms =
        parse_options({"opgprof", "[OPTION...] IMAGE [PROFILE SPECIFICATION]"}, table, argc, argv);
    if (!terms)
        return 0;
    request.terms = *terms;
    return run_opgprof(std::move(request), output_file);
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("opgprof", [&] { return run(argc, argv); });
}
