// Decides what answers an HTTP request, and which pages may make one.
#pragma once

#include "server/http/call.h"
#include "server/http/options.h"
#include "server/pir_service.h"

namespace blindfetch::http {

// What answers one request: the call, or if that is null, the response.
struct Route {
  std::unique_ptr<Call> call;
  ResponsePart response;
  Headers headers;  // to add to either's
};

// It is safe to use from several threads.
class Router {
 public:
  // `service` must outlive it. `is_healthy` is what /healthz reports.
  Router(PirService& service, Options options, std::function<bool()> is_healthy)
      : service_(service), options_(std::move(options)), is_healthy_(std::move(is_healthy)) {}

  Route route(const RequestHead& head) const;

  // Counts a request that was slow, oversized or malformed as HTTP, and so became no call.
  void count_bad_request() const { service_.metrics().count_refusal("http_request"); }

  const ServiceLimits& limits() const { return service_.limits(); }

 private:
  Route route_method(const RequestHead& head, std::string_view name) const;
  ResponsePart get(const RequestHead& head) const;

  PirService& service_;
  Options options_;
  std::function<bool()> is_healthy_;
};

}  // namespace blindfetch::http
