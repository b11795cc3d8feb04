#include "schemes/multiserver/chunks/party.h"
#include "schemes/multiserver/raid/params.h"

namespace blindfetch::raid {
namespace {

class Queries final : public chunks::PartySession {
 public:
  using PartySession::PartySession;

  // The selections move up over the seeds, to lie end to end.
  std::unique_ptr<Reply> accept(v1::Kind /*kind*/, const Request& request) override {
    const size_t each = party().params().query_bytes();
    const size_t selection_bytes = each - chunks::kSeedBytes;
    const SharedBytes& message = request.message;
    std::vector<chunks::PrecomputedShare> shares(count_queries(message));
    for (size_t i = 0; i < shares.size(); ++i) {
      const uint8_t* query = message.data() + (i * each);
      shares[i].seed.assign(query, query + chunks::kSeedBytes);
      std::memmove(message.data() + (i * selection_bytes), query + chunks::kSeedBytes,
                   selection_bytes);
    }
    const Request selections{message.slice(0, shares.size() * selection_bytes), request.flow};
    return party().answer(selections, std::move(shares));
  }
};

}  // namespace

ServerScheme server_scheme() {
  return chunks::server_scheme_of<kVariant, chunks::PlainServer<Queries>>();
}

}  // namespace blindfetch::raid
