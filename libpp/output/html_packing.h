#pragma once

#include "libutil++/base/address.h"

#include <string>

namespace op {

/// Appends a number to one of the page's long lists, which html/packed.js reads. Each letter holds five bits,
/// lowest first, and a sixth if more follow. No letter needs an escape in JSON or HTML.
inline void append_packed(std::string& list, u64 number)
{
    constexpr const char* letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    constexpr u64 base = 32;
    for (; number >= base; number /= base)
        list += letters[base + number % base];
    list += letters[number];
}

} // namespace op
