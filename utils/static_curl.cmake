# Links libcurl and OpenSSL into a static oppush.
#
# A distribution's libcurl.a refers to libraries for other protocols, of which some, such as Kerberos, have no static
# form. oppush never reaches that code, so those names are all given one function, which ends it with a message.
need_library(STATIC_CURL curl/curl.h libcurl4-openssl-dev curl)
need_library(SSL openssl/ssl.h libssl-dev ssl)
need_library(CRYPTO openssl/crypto.h libssl-dev crypto)
execute_process(COMMAND ${CMAKE_NM} --undefined-only --portability ${STATIC_CURL} OUTPUT_VARIABLE wanted ERROR_QUIET)
string(REGEX MATCHALL "\n(gss_|GSS_|ldap_|ber_|RTMP_|libssh2_|nghttp2_|psl_|idn2_|Brotli)[A-Za-z0-9_]*" absent "${wanted}")
list(TRANSFORM absent STRIP)
list(REMOVE_DUPLICATES absent)
# libcurl calls these for every transfer. Zero means success for the first two, and "not there" for the last.
set(harmless libssh2_init libssh2_exit idn2_check_version)
foreach(name ${absent})
    target_link_options(oppush PRIVATE
        "LINKER:--defsym=${name}=$<IF:$<IN_LIST:${name},${harmless}>,opsuite_return_zero,opsuite_left_out_of_curl>")
endforeach()
target_sources(oppush PRIVATE linked_curl.cpp)
target_link_libraries(oppush PRIVATE ${STATIC_CURL} ${SSL} ${CRYPTO} ${ZSTD} ${ZLIB} ${CMAKE_DL_LIBS})
