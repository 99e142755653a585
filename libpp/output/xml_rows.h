#pragma once

#include "libpp/output/xml_symbols.h"

namespace op {

/// Adds the body of an XML report: a <binary> for each application, or, where threads were kept apart, a
/// <process> with its <thread>s. Their images are <module>s, which hold the <symbol>s. With --by, a <group>
/// holds all that for each value. Enters the symbols in `symbols`.
void add_xml_rows(xml_node root, const profile& sampled, const layout& how, const xml_classes& classes,
                  xml_symbols& symbols);

} // namespace op
