#pragma once

#include <curl/curl.h>

namespace op {

// The functions of libcurl that we call, without their prefix.
#define OPSUITE_CURL_FUNCTIONS(each)                                                                         \
    each(easy_init) each(easy_cleanup) each(easy_reset) each(easy_setopt) each(easy_perform)                 \
        each(easy_getinfo) each(easy_strerror) each(easy_escape) each(free) each(slist_append)               \
            each(slist_free_all) each(mime_init) each(mime_free) each(mime_addpart) each(mime_name)          \
                each(mime_filename) each(mime_data)

struct curl_functions {
#define OPSUITE_CURL_MEMBER(name) decltype(&curl_##name) name; // NOLINT(bugprone-macro-parentheses): a name
    OPSUITE_CURL_FUNCTIONS(OPSUITE_CURL_MEMBER)
};

/// Loads libcurl at the first call, since linking it would double the time that every report takes to start.
/// Throws if it cannot. A static oppush has a definition of its own, in utils/linked_curl.cpp.
const curl_functions& libcurl();

} // namespace op
