#include "libutil++/net/http.h"

#include "libutil++/net/curl_functions.h"

namespace op {
namespace {

struct reception {
    const http_post& request;
    CURL* handle;
    http_reply reply;
    std::exception_ptr failure; ///< of the receiver, since no exception may pass through libcurl
};

size_t receive_piece(char* bytes, size_t /*always 1*/, size_t size, void* context)
{
    constexpr size_t longest_complaint = 4096;
    reception& state = *static_cast<reception*>(context);
    libcurl().easy_getinfo(state.handle, CURLINFO_RESPONSE_CODE, &state.reply.status);
    try {
        if (state.reply.is_success() && state.request.receive)
            state.request.receive({bytes, size});
        else if (!state.reply.is_success() && state.reply.complaint.size() < longest_complaint)
            state.reply.complaint.append(bytes, size);
        return size;
    } catch (...) {
        state.failure = std::current_exception();
        return 0;
    }
}

/// A server or proxy may repeat what it was sent.
void hide_password(std::string& text, const std::string& password)
{
    const std::string_view stars = "***";
    for (size_t at = text.find(password); !password.empty() && at != std::string::npos;
         at = text.find(password, at + stars.size()))
        text.replace(at, password.size(), stars);
}

[[noreturn]] void fail_transfer(const std::string& origin, CURLcode result, const char* detail)
{
    const std::string cause = *detail != '\0' ? detail : libcurl().easy_strerror(result);
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        throw server_error(strf("cannot trust {}: {}; check its name and this machine's clock, or name its "
                                "authority's certificate in OPSUITE_FLEET_CA_FILE",
                                origin, cause),
                           server_fault::lasting);
    const char* const hint =
        result == CURLE_SSL_CONNECT_ERROR ? "; if that port has no TLS, write http://" : "";
    throw server_error(strf("no answer from {}: {}{}", origin, cause, hint),
                       result == CURLE_URL_MALFORMAT ? server_fault::lasting : server_fault::passing);
}

} // namespace

http_client::http_client(std::string origin, std::string user, std::string password, std::string ca_file)
    : origin_(std::move(origin)), user_(std::move(user)), password_(std::move(password)),
      ca_file_(std::move(ca_file)), handle_(libcurl().easy_init(), libcurl().easy_cleanup)
{
    if (!handle_)
        fail("libcurl cannot start");
}

std::string http_client::url_of(const http_post& request) const
{
    std::string url = origin_ + request.path;
    char separator = '?';
    for (const auto& [name, value] : request.parameters) {
        const std::unique_ptr<char, void (*)(void*)> escaped(
            libcurl().easy_escape(handle_.get(), value.c_str(), static_cast<int>(value.size())),
            libcurl().free);
        url += strf("{}{}={}", std::exchange(separator, '&'), name, escaped.get());
    }
    return url;
}

http_reply http_client::post(const http_post& request)
{
    constexpr long most_seconds_to_connect = 20;
    const curl_functions& curl = libcurl();
    CURL* const handle = handle_.get();
    const auto set = [&](CURLoption option, auto value) { curl.easy_setopt(handle, option, value); };
    curl.easy_reset(handle); // it keeps the connection

    set(CURLOPT_URL, url_of(request).c_str());
    set(CURLOPT_USERAGENT, "opsuite/" OPSUITE_VERSION);
    // A static build lacks the libraries for HTTP/2 and GSS-API.
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_SOCKS5_AUTH, CURLAUTH_BASIC);
    set(CURLOPT_CONNECTTIMEOUT, most_seconds_to_connect);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, request.most_silent_seconds);
    if (!user_.empty()) {
        set(CURLOPT_USERNAME, user_.c_str());
        set(CURLOPT_PASSWORD, password_.c_str());
    }
    if (!ca_file_.empty()) {
        set(CURLOPT_CAINFO, ca_file_.c_str());
        set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }

    // An empty Expect saves a round trip.
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(curl.slist_append(nullptr, "Expect:"),
                                                                     curl.slist_free_all);
    for (const std::string& header : request.headers)
        curl.slist_append(headers.get(), header.c_str());
    const std::unique_ptr<curl_mime, void (*)(curl_mime*)> form(curl.mime_init(handle), curl.mime_free);
    for (const http_file& file : request.files) {
        curl_mimepart* const part = curl.mime_addpart(form.get());
        curl.mime_name(part, file.name.c_str());
        curl.mime_filename(part, file.name.c_str());
        curl.mime_data(part, file.bytes.empty() ? "" : file.bytes.data(), file.bytes.size());
    }
    if (request.files.empty()) {
        curl.slist_append(headers.get(), "Content-Type: application/octet-stream");
        set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
        set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
    } else {
        set(CURLOPT_MIMEPOST, form.get());
    }
    set(CURLOPT_HTTPHEADER, headers.get());

    reception state{request, handle};
    char detail[CURL_ERROR_SIZE] = "";
    set(CURLOPT_WRITEFUNCTION, &receive_piece);
    set(CURLOPT_WRITEDATA, &state);
    set(CURLOPT_ERRORBUFFER, &detail[0]);
    const CURLcode result = curl.easy_perform(handle);
    set(CURLOPT_ERRORBUFFER, static_cast<char*>(nullptr));
    if (state.failure)
        std::rethrow_exception(state.failure);
    if (result != CURLE_OK)
        fail_transfer(origin_, result, detail);
    curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &state.reply.status);
    hide_password(state.reply.complaint, password_);
    return std::move(state.reply);
}

} // namespace op
