#pragma once

#include "libutil++/arch/architecture.h"

/// The table of architectures. Each is defined in the file of this folder that has its name. Only the
/// look-ups and the per-architecture files of other folders should include this.
namespace op {

extern const architecture arm64_architecture;
extern const architecture arm_architecture;
extern const architecture x86_64_architecture, x86_architecture;
extern const architecture powerpc64_architecture, powerpc_architecture;
extern const architecture riscv_architecture;
extern const architecture s390_architecture;

/// A look-up takes the first that fits, so "arm64" is found before the glob "arm*".
inline constexpr const architecture* all_architectures[] = {
    &arm64_architecture,     &arm_architecture,     &x86_64_architecture, &x86_architecture,
    &powerpc64_architecture, &powerpc_architecture, &riscv_architecture,  &s390_architecture,
};

} // namespace op
