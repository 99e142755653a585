// Folded stacks, the input of flame graph tools: a line "process;outer;...;leaf NUMBER" for each stack. The
// labels of --by come before the process.
#include "libpp/output/folded_name.h"
#include "libpp/output/function_stacks.h"
#include "libpp/output/report.h"
#include "libpp/profile/events.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// Spells stacks as ";outer;...;leaf". Successive ones mostly share their outer frames, whose text is kept.
class stack_text {
public:
    /// The tree's labels are numbers in `names`.
    stack_text(const prefix_tree& tree, const interner<std::string>& names) : tree_(tree), names_(names) {}

    /// Valid until the next call.
    std::string_view of(u32 leaf)
    {
        // A parent's number is below its children's, so climbing from the higher node finds the shared one.
        u32 old_node = std::exchange(leaf_, leaf), new_node = leaf;
        size_t shared_size = text_.size();
        while (old_node != new_node) {
            if (old_node > new_node) {
                shared_size -= 1 + name_of(old_node).size();
                old_node = tree_[old_node].parent;
            } else {
                missing_.push_back(new_node);
                new_node = tree_[new_node].parent;
            }
        }
        text_.resize(shared_size);
        for (; !missing_.empty(); missing_.pop_back())
            (text_ += ';') += name_of(missing_.back());
        return text_;
    }

private:
    const std::string& name_of(u32 node) const { return names_[tree_[node].label]; }

    const prefix_tree& tree_;
    const interner<std::string>& names_;
    u32 leaf_ = 0; ///< whose stack `text_` is
    std::string text_;
    std::vector<u32> missing_; ///< nodes, innermost first
};

/// Stacks that read alike must be one line, so frames are numbered by their folded name.
class folded_stacks {
public:
    explicit folded_stacks(const profile& sampled) : stacks_(sampled, number_function_names(sampled))
    {
        std::map<std::pair<u32, u32>, u32> roots; // by context and application
        for (const stack_row& row : sampled.stack_rows) {
            const auto [root, is_new] = roots.try_emplace({row.context, row.app});
            if (is_new)
                root->second = names_.add(start_of_line(sampled, row));
            lines_.add(root->second, stacks_.nodes[row.node], row.amount);
        }
    }

    void write(u64 tally::*figure, output& out) const
    {
        stack_text frames(stacks_.tree, names_);
        for (const count_table::entry& entry : lines_.entries()) {
            out.write(names_[entry.context]);
            out.write(frames.of(static_cast<u32>(entry.place)));
            out.write(" " + std::to_string(entry.amount.*figure) + "\n");
        }
    }

private:
    /// The labels of --by, and the process.
    static std::string start_of_line(const profile& sampled, const stack_row& row)
    {
        std::string text;
        for (const std::string& name : sampled.group_names(sampled.context_groups[row.context]))
            text += folded_name(name) + ";";
        return text + folded_name(sampled.process_name(row));
    }

    std::vector<u32> number_function_names(const profile& sampled)
    {
        std::vector<u32> numbers;
        for (u32 function_number = 0; function_number < sampled.functions.size(); ++function_number)
            numbers.push_back(names_.add(folded_name(sampled.frame_name(function_number))));
        return numbers;
    }

    interner<std::string> names_;
    function_stacks stacks_; ///< its labels are numbers in `names_`
    count_table lines_;      ///< by the text that starts the line, and the node in `stacks_`
};

} // namespace

void write_folded(const report& wanted, output& out)
{
    const profile& sampled = wanted.sampled;
    if (has_several_events(sampled))
        fail("the folded format holds one event, and there are several; choose one with {}",
             terms_for_one_event(sampled));
    const bool by_value = weighs_unequally(sampled.event_of(sampled.classes[0]));
    folded_stacks(sampled).write(by_value ? &tally::value : &tally::count, out);
}

} // namespace op
