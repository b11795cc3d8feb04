#include "schemes/multiserver/chunks/party.h"
#include "schemes/multiserver/raid/params.h"

namespace blindfetch::raid {
namespace {

class Queries final : public chunks::PartySession {
 public:
  using PartySession::PartySession;

  std::unique_ptr<Reply> accept(v1::Kind /*kind*/, Bytes&& message) override {
    const size_t each = party().params().query_bytes();
    std::vector<chunks::PrecomputedShare> shares(count_queries(message));
    Bytes selections;
    selections.reserve(message.size());
    for (size_t i = 0; i < shares.size(); ++i) {
      const ByteView query = ByteView(message).subspan(i * each, each);
      shares[i].seed.assign(query.begin(), query.begin() + chunks::kSeedBytes);
      append(selections, query.subspan(chunks::kSeedBytes));
    }
    wipe(message.data(), message.size());
    return party().answer(std::move(selections), std::move(shares));
  }
};

}  // namespace

ServerScheme server_scheme() {
  return chunks::server_scheme_of<kVariant, chunks::PlainServer<Queries>>();
}

}  // namespace blindfetch::raid
