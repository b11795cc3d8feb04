// The functions of blindfetch_client, in blindfetch/blindfetch.h.
#include <cstring>

#include "client/api/c_types.h"
#include "client/api/session.h"

struct blindfetch_client : blindfetch::api::Session {
  using Session::Session;
};

namespace c = blindfetch::api::c;

blindfetch_error* blindfetch_client_new(const blindfetch_options* options,
                                        blindfetch_client** client) {
  return c::guarded([&] {
    c::given(client, "client") = nullptr;
    *client =
        new blindfetch_client(c::given(options, "options"), blindfetch::api::Session::Use::kMany);
  });
}

blindfetch_error* blindfetch_client_ask(blindfetch_client* client,
                                        const blindfetch_request* request,
                                        blindfetch_results** results) {
  return c::guarded([&] {
    c::given(results, "results") = nullptr;
    c::give(c::given(client, "client").run(c::request_of(c::given(request, "request"))), *results);
  });
}

blindfetch_error* blindfetch_client_get(blindfetch_client* client, const char* key,
                                        blindfetch_results** results) {
  const blindfetch_bytes only{key, key == nullptr ? 1 : std::strlen(key)};
  const blindfetch_request request{BLINDFETCH_KEYS, &only, 1};
  return blindfetch_client_ask(client, &request, results);
}

void blindfetch_client_close(blindfetch_client* client) {
  if (client != nullptr) client->close();
}

void blindfetch_client_free(blindfetch_client* client) { delete client; }
