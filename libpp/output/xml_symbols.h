#pragma once

#include "libpp/output/layout.h"
#include "libpp/output/xml_classes.h"

namespace op {

/// The tables at the end of an XML report, to which its <symbol> elements refer by id: names, counts by
/// address, and machine code.
class xml_symbols {
public:
    xml_symbols(const profile& sampled, const layout& how) : sampled_(sampled), how_(how) {}

    /// Enters the function if it is new.
    u32 id_of(u32 function_number) { return functions_.add(function_number); }
    /// Enters an address's samples in one class. A symbol's details are numbered from 0, as they arrive.
    void add_detail(u32 id, const address_row& address, size_t klass);
    size_t detail_count(u32 id) const;

    /// Adds <symboltable>, and with --details also <detailtable> and <bytestable>.
    void add_tables(xml_node root, const xml_classes& classes) const;

private:
    struct detail {
        const address_row* address;
        size_t klass;
    };

    void add_location(xml_node node, const source_line& where, const std::string& implied_file) const;
    void add_details(xml_node table, u32 id, const xml_classes& classes) const;
    void add_code(xml_node table, u32 id) const;

    const profile& sampled_;
    const layout& how_;
    interner<u32> functions_;
    std::map<u32, std::vector<detail>> details_; ///< by id
};

} // namespace op
