#include "server/http/router.h"

#include <algorithm>

#include "base/text.h"
#include "server/http/methods.h"

namespace blindfetch::http {
namespace {

constexpr std::string_view kServicePath = "/blindfetch.v1.Pir/";

// A page may load and call only what this server has, and no other page may frame it.
constexpr const char* kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

ResponsePart refusal(unsigned status, grpc::StatusCode code, const std::string& message) {
  return error_response({code, message}, status);
}

ResponsePart wrong_method(const char* allowed) {
  ResponsePart response =
      refusal(405, grpc::StatusCode::UNIMPLEMENTED, concat("this path takes ", allowed));
  response.headers.emplace_back("Allow", allowed);
  return response;
}

ResponsePart preflight() {
  return {.status = 204,
          .headers = {{"Access-Control-Allow-Methods", "POST"},
                      {"Access-Control-Allow-Headers",
                       "Authorization, Connect-Protocol-Version, Connect-Timeout-Ms, Content-Type, "
                       "X-User-Agent"},
                      {"Access-Control-Max-Age", "7200"}}};
}

std::optional<Codec> codec_of(const RequestHead& head, const Method& method) {
  const std::string_view header = head.header("content-type");
  const std::string type = ascii_lower(trim_ascii(header.substr(0, header.find(';'))));
  if (method.is_stream) return type == kStreamType ? std::optional(Codec::kStream) : std::nullopt;
  if (type == kJsonType) return Codec::kUnaryJson;
  return type == kProtoType ? std::optional(Codec::kUnaryProto) : std::nullopt;
}

}  // namespace

// The server refuses another origin itself, and does not leave that to the browser, which would let
// a page through whose name had been made to resolve to this machine. Browsers send Sec-Fetch-Site
// only to loopback or over TLS, so such a page lacks it.
Route Router::route(const RequestHead& head) const {
  if (!head.path.starts_with(kServicePath)) return {.response = get(head)};
  const std::string_view origin = head.header("origin");
  const auto allowed = std::ranges::find_if(options_.allowed_origins, [&](const std::string& one) {
    return one == origin || one == "*";
  });
  const bool is_named = allowed != options_.allowed_origins.end();
  if (!origin.empty() && !is_named && head.header("sec-fetch-site") != "same-origin") {
    service_.metrics().count_refusal("origin");
    return {.response = refusal(403, grpc::StatusCode::PERMISSION_DENIED,
                                concat("pages of ", quote(origin),
                                       " may not ask; the server needs --allow-origin for that"))};
  }
  Route route = route_method(head, head.path.substr(kServicePath.size()));
  if (is_named) route.headers = {{"Access-Control-Allow-Origin", *allowed}, {"Vary", "Origin"}};
  return route;
}

Route Router::route_method(const RequestHead& head, std::string_view name) const {
  const auto method = std::ranges::find(methods(), name, &Method::name);
  if (method == methods().end()) {
    return {.response =
                refusal(404, grpc::StatusCode::UNIMPLEMENTED, "HTTP has no such method here")};
  }
  if (head.method == "OPTIONS") return {.response = preflight()};
  if (head.method != "POST") return {.response = wrong_method("POST")};
  const std::optional<Codec> codec = codec_of(head, *method);
  if (!codec) {
    count_bad_request();
    const std::string types =
        method->is_stream ? kStreamType : concat(kJsonType, " or ", kProtoType);
    return {.response = refusal(415, grpc::StatusCode::INVALID_ARGUMENT,
                                concat(method->name, " takes the Content-Type ", types))};
  }
  if (head.content_length.value_or(0) > method->most_body_bytes) {
    count_bad_request();
    return {.response = error_response(oversized_body(method->most_body_bytes), 413)};
  }
  return {.call = method->make({service_, head, method->name, *codec, method->most_body_bytes})};
}

ResponsePart Router::get(const RequestHead& head) const {
  const auto file = std::ranges::find(options_.files, head.path, &StaticFile::path);
  if (file == options_.files.end() && head.path != "/healthz") {
    return refusal(404, grpc::StatusCode::NOT_FOUND,
                   concat("there is no such path; the service is under ", kServicePath));
  }
  if (head.method != "GET" && head.method != "HEAD") return wrong_method("GET, HEAD");
  if (file != options_.files.end()) {
    return {.headers = {{"Content-Type", std::string(file->content_type)},
                        {"Content-Security-Policy", kPagePolicy},
                        {"Referrer-Policy", "no-referrer"}},
            .data = {shared_text(file->contents)}};
  }
  const bool is_healthy = is_healthy_();
  return {.status = is_healthy ? 200U : 503U,
          .headers = {{"Content-Type", "text/plain"}},
          .data = {shared_text(is_healthy ? "SERVING\n" : "NOT_SERVING\n")}};
}

}  // namespace blindfetch::http
