#pragma once

/// Each record that a sample_hook's program writes starts with these 32 bits. C includes this too.
#define SAMPLE_HOOK_MARK 0xffffffffU
