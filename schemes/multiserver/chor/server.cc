#include "schemes/multiserver/chor/params.h"
#include "schemes/multiserver/chunks/party.h"

namespace blindfetch::chor {
namespace {

class Queries final : public chunks::PartySession {
 public:
  using PartySession::PartySession;

  std::unique_ptr<Reply> accept(v1::Kind /*kind*/, const Request& request) override {
    count_queries(request.message);
    return party().answer(request);
  }
};

}  // namespace

ServerScheme server_scheme() {
  return chunks::server_scheme_of<kVariant, chunks::PlainServer<Queries>>();
}

}  // namespace blindfetch::chor
