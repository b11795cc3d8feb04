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

// One party's chunks of one database, which all its streams share. Several threads may use it at
// once.
class Party {
 public:
  // Loads the chunks that this party holds. `reserved_bytes` count against the memory budget.
  Party(const ServerContext& context, const Params& params, uint64_t reserved_bytes = 0);

  const Params& params() const { return params_; }

  // Throws kStale unless these are the parameters that it serves.
  void require_offered(std::string_view parameters) const;

  // Queues the queries whose selections lie end to end, and returns their reply. Each answer is the
  // XOR of the rows selected from the party's own chunk and of the sum of that query's share. Sums
  // that are missing are computed too. `shares` is empty if the database is not cut.
  std::unique_ptr<Reply> answer(const Request& selections,
                                std::vector<PrecomputedShare> shares = {}) const;

  // Returns the most memory that such a reply to this many queries holds at once.
  uint64_t answer_bytes(size_t queries) const;

  // Fills in the sums of these shares, using the devices only while no query waits. Blocks until
  // that is done and returns true, or returns false once `stop` is requested.
  bool precompute(std::span<PrecomputedShare> shares, const std::stop_token& stop) const;

 private:
  Params params_;
  v1::Manifest manifest_;
  Batcher& batcher_;
  std::vector<size_t> stripe_bytes_;
  std::shared_ptr<PreparedDatabase> others_;
  std::shared_ptr<PreparedDatabase> own_;
};

// The base of the three schemes' sessions. It sets the limits on query messages, and leaves them
// `accept` to define.
class PartySession : public Session {
 public:
  explicit PartySession(std::shared_ptr<const Party> party) : party_(std::move(party)) {}

  size_t largest_message(v1::Kind kind) const override;
  size_t largest_for_one_query(v1::Kind kind) const final {
    return kind == v1::KIND_QUERY ? party_->params().query_bytes() : largest_message(kind);
  }
  uint64_t answer_bytes(v1::Kind kind, size_t message_bytes) const final;
  size_t window() const final { return rows::window(party_->params().query_bytes()); }

 protected:
  const Party& party() const { return *party_; }

  // Returns how many queries a message holds. Throws kInput unless it is whole queries.
  size_t count_queries(ByteView message) const;

 private:
  std::shared_ptr<const Party> party_;
};

// The server of a scheme whose streams share nothing but the Party.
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

// Returns the server's registry entry for one variant. `Server` is made from a context and Params.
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
