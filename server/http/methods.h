// The methods of blindfetch.v1.Pir over HTTP.
#pragma once

#include <span>

#include "server/http/service_call.h"

namespace blindfetch::http {

struct Method {
  const char* name;
  bool is_stream;
  uint64_t most_body_bytes;
  std::unique_ptr<Call> (*make)(const ServiceCall::Context& context);
};

std::span<const Method> methods();

}  // namespace blindfetch::http
