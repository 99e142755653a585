#include "libpp/output/html_functions.h"

namespace op {
namespace {

/// GCC gives the inlined copies of a lambda no other name than this.
bool is_bare_call_operator(const function& subject)
{
    return subject.inlined_into != no_index && subject.system_name.starts_with("operator()");
}

/// For each function that has the bare name operator(), a line that tells it from others in its file. Copies
/// whose lines overlap get the same one.
std::map<u32, u32> lines_of_call_operators(const profile& side, const std::vector<function_lines>& lines)
{
    std::vector<u32> copies;
    for (u32 number = 0; number < side.functions.size(); ++number)
        if (is_bare_call_operator(side.functions[number]) && lines[number].source != no_index)
            copies.push_back(number);
    const auto file_of = [&](u32 number) -> const std::string& {
        return side.source_files[lines[number].source].shown;
    };
    std::ranges::sort(copies, {}, [&](u32 copy) { return std::tie(file_of(copy), lines[copy].first); });

    std::map<u32, u32> first_lines;
    std::string file;
    function_lines run;
    for (const u32 copy : copies) {
        if (file_of(copy) != file || lines[copy].first > run.last)
            run = lines[copy];
        file = file_of(copy);
        run.last = std::max(run.last, lines[copy].last);
        first_lines[copy] = run.first;
    }
    return first_lines;
}

/// "work" for "{anonymous}::work(int)", which is all that GCC calls the inlined copies of a local function.
std::string bare_name_of(const function& subject)
{
    const std::string name = demangle(subject.system_name, demangling::normal, /*with_parameters=*/false);
    const size_t scope_end = name.rfind("::", name.find('<'));
    return printable(scope_end == std::string::npos ? name : name.substr(scope_end + 2));
}

const char* name_of(code_kind kind)
{
    static constexpr const char* names[] = {"own", "library", "kernel", "jit", "other"};
    return names[static_cast<size_t>(kind)];
}

} // namespace

html_functions::html_functions(const std::vector<const profile*>& sides, bool long_names)
    : long_names_(long_names)
{
    if (sides.size() > 1)
        pairing_.emplace(*sides[1], *sides[0]);
    images_.add(""); // of headings
    why_no_lines_.emplace_back();

    std::vector<std::vector<function_lines>> lines;
    bare_names symbols;
    for (const profile* side : sides) {
        lines.push_back(lines_of_functions(*side));
        for (u32 number = 0; number < side->functions.size(); ++number) {
            const function& subject = side->functions[number];
            if (subject.inlined_into != no_index || !subject.system_name.starts_with("_Z"))
                continue;
            const identity whole = identity_of(*side, number, lines.back()[number]);
            const identity bare{whole.image, bare_name_of(subject), whole.file};
            std::optional<identity>& known = symbols.try_emplace(bare, whole).first->second;
            if (known != whole)
                known.reset();
        }
    }
    for (size_t side = 0; side < sides.size(); ++side)
        add_side(*sides[side], lines[side], symbols);
}

html_functions::identity html_functions::identity_of(const profile& side, u32 function_number,
                                                     const function_lines& lines) const
{
    const function& subject = side.functions[function_number];
    const std::string& path = side.binary_of(function_number).path;
    identity made{path, subject.found ? side.whole_name(function_number) : side.frame_name(function_number)};
    if (pairing_) {
        made.image = (*pairing_)(path);
        made.whole_name = subject.found ? pairing_->of_function(made.whole_name) : "";
    }
    // Between two builds, a function may have moved to another file.
    const bool goes_by_file = !pairing_ || is_bare_call_operator(subject);
    if (goes_by_file && subject.found && lines.source != no_index)
        made.file = printable(base_name(side.source_files[lines.source].shown));
    return made;
}

void html_functions::add_side(const profile& side, const std::vector<function_lines>& lines,
                              const bare_names& symbols)
{
    const std::vector<code_kind> kinds = kinds_of_functions(side, lines);
    const std::map<u32, u32> call_operators = lines_of_call_operators(side, lines);
    std::map<identity, u32> namesakes;
    std::vector<u32>& numbers = numbers_.emplace_back();
    for (u32 number = 0; number < side.functions.size(); ++number) {
        const function& subject = side.functions[number];
        const bool is_inlined = subject.inlined_into != no_index;
        identity wanted = identity_of(side, number, lines[number]);
        std::string name = side.frame_name(number);
        if (pairing_ && subject.found && wanted.whole_name != side.whole_name(number))
            name = origin_of_part(name.substr(0, name.find(" [clone "))); // it is one with its other parts
        if (const auto lambda = call_operators.find(number); lambda != call_operators.end()) {
            name = pairing_ ? strf("operator() in {}", wanted.file)
                            : strf("operator() at {}:{}", wanted.file, lambda->second);
            wanted.whole_name = name;
        } else if (const auto own_code = symbols.find(wanted); is_inlined && own_code != symbols.end()) {
            wanted = own_code->second.value_or(wanted);
        } else if (!is_inlined && !pairing_) {
            wanted.namesakes_before = namesakes[wanted]++;
        }

        const u32 page_number = identities_.add(wanted);
        if (page_number == functions_.size())
            functions_.push_back({name, add_image(side.binary_of(number)), kinds[number]});
        page_function& described = functions_[page_number];
        described.is_listed = described.is_listed || (subject.selected && !side.is_marker(number));
        numbers.push_back(page_number);
    }
}

u32 html_functions::add_image(const binary& holder)
{
    const std::string& name =
        pairing_ && holder.kind == image_kind::anonymous ? (*pairing_)(holder.path) : holder.name;
    const u32 number = images_.add(long_names_ ? holder.path : name);
    if (number == why_no_lines_.size())
        why_no_lines_.push_back(holder.opened ? printable(holder.opened->why_no_lines) : "");
    return number;
}

u32 html_functions::add_heading(const std::string& name)
{
    const u32 number = identities_.add({.whole_name = name});
    if (number == functions_.size())
        functions_.push_back({name});
    return number;
}

std::string html_functions::process_name(const profile& side, const stack_row& row) const
{
    const std::string_view executable = side.data.samples.contexts[row.context].app();
    return pairing_ && !executable.empty() ? (*pairing_)(printable(executable)) : side.process_name(row);
}

void html_functions::describe(nlohmann::json& page) const
{
    for (u32 number = 0; number < functions_.size(); ++number) {
        const page_function& one = functions_[number];
        const std::string& whole_name = identities_[number].whole_name;
        page["functions"].push_back({one.name, whole_name == one.name ? "" : whole_name, one.image,
                                     name_of(one.kind), one.is_listed ? 1 : 0});
    }
    for (u32 number = 0; number < images_.size(); ++number)
        page["images"].push_back(nlohmann::json::array({images_[number], why_no_lines_[number]}));
}

} // namespace op
