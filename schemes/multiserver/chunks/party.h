// The server's side of the XOR schemes: one party's chunks, and its answers over them.
#pragma once

#include <stop_token>

#include "schemes/api/scheme_server.h"
#include "schemes/multiserver/chunks/params.h"

namespace blindfetch::chunks {

// A seed, and the XOR of the rows that it selects from the party's other chunks.
struct PrecomputedShare {
  Secret<uint8_t> seed;
  Secret<uint8_t> sum;  // empty if it is yet to be computed
};

// Safe from several threads.
class Party {
 public:
  // Loads the chunks that this party holds. `reserved_bytes` count against the memory budget.
  Party(const ServerContext& context, const Params& params, uint64_t reserved_bytes = 0);

  const Params& params() const { return params_; }
  // Fails with kStale unless these are its own.
  void require_offered(std::string_view parameters) const;

  // Each reply is the XOR of what its bits select from the party's own chunk and of its pair's sum.
  // Where the database is not cut, there are no pairs.
  std::unique_ptr<Reply> answer(Bytes selections, std::vector<PrecomputedShare> shares = {}) const;

  // Fills in their sums while no query waits. False if it was stopped first.
  bool precompute(std::span<PrecomputedShare> shares, const std::stop_token& stop) const;

 private:
  Params params_;
  v1::Manifest manifest_;
  Batcher& batcher_;
  std::vector<size_t> stripe_bytes_;
  std::shared_ptr<PreparedDatabase> others_;
  std::shared_ptr<PreparedDatabase> own_;
};

// The messages of queries that all three take.
class PartySession : public Session {
 public:
  explicit PartySession(std::shared_ptr<const Party> party) : party_(std::move(party)) {}

  size_t largest_message(v1::Kind kind) const override;
  size_t window() const final { return rows::window(party_->params().query_bytes()); }

 protected:
  const Party& party() const { return *party_; }
  // Refuses a message that is not whole queries.
  size_t count_queries(ByteView message) const;

 private:
  std::shared_ptr<const Party> party_;
};

// For a scheme whose streams share nothing else.
template <class SchemeSession>
class PlainServer final : public SchemeServer {
 public:
  PlainServer(const ServerContext& context, const Params& params)
      : party_(std::make_shared<const Party>(context, params)) {}

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    party_->require_offered(parameters);
    return std::make_unique<SchemeSession>(party_);
  }

 private:
  std::shared_ptr<const Party> party_;
};

template <const Variant& Scheme, class Server>
ServerScheme server_scheme_of() {
  return {.name = Scheme.name,
          .revision = Scheme.revision,
          .propose =
              [](const v1::Manifest& manifest, const SchemeOptions& options) {
                return Params::choose(Scheme, manifest, options).serialize();
              },
          .prepare = [](const ServerContext& context,
                        std::string_view parameters) -> std::unique_ptr<SchemeServer> {
            return std::make_unique<Server>(
                context, Params::parse(Scheme, context.database->manifest(), parameters));
          },
          .several_parties = true,
          .numbered_parties = Scheme.is_cut,
          .options =
              [](const SchemeOptions& /*given*/) {
                return Scheme.is_cut ? OptionList{&kChunksOption} : OptionList();
              }};
}

}  // namespace blindfetch::chunks
