// The server half of a scheme: it turns one stream's messages into replies, and does no network
// I/O. scheme_client.h defines slots, parties, streams and offers.
//
// A new scheme defines `server_scheme()`. For each database, the server calls its `propose` to
// choose parameters and its `prepare` to get a SchemeServer. That opens a Session for each stream,
// and the session returns a Reply for each query.
//
// Most schemes leave the computing to the Batcher. They see the database as a matrix and cut it
// into stripes, which are ranges of columns that are answered separately. A stripe is stored as
// tiles, the pieces that a device works on one at a time. A scan goes through a stripe's tiles for
// a batch of queries at once. striped_evaluator.h and striped_session.h hold what such schemes
// share.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/reservation.h"
#include "host/scheduler/batcher.h"
#include "host/storage/database.h"
#include "rpc/framing.h"
#include "schemes/api/offers.h"

namespace blindfetch {

// A whole message from a client.
struct Request {
  SharedBytes message;  // in the batcher's pool
  Flow flow;            // of its stream
};

// A message from the server, made a part at a time as the network takes it. Destroying it withdraws
// the work that is still queued.
class Reply {
 public:
  virtual ~Reply() = default;

  // Returns the bytes of the whole message, which are known before any part is computed.
  virtual uint64_t size() const = 0;

  // Polls for the next bytes of the message; see Waker. It runs on a thread that serves many
  // streams, so it must leave any long work to the batcher or a TaskQueue. It is called until
  // `size` bytes have been returned. An Error that it throws ends the stream.
  virtual std::optional<SharedBytes> poll_part(const Waker& wake) = 0;
};

// A reply whose bytes are at hand.
class ReadyReply final : public Reply {
 public:
  explicit ReadyReply(SharedBytes bytes) : bytes_(std::move(bytes)) {}

  uint64_t size() const override { return bytes_.size(); }
  std::optional<SharedBytes> poll_part(const Waker& /*wake*/) override { return bytes_; }

 private:
  SharedBytes bytes_;
};

// The server's state for one stream, such as the client's evaluation keys. It outlives its replies,
// and is destroyed with the stream. One thread at a time uses a session and its replies.
class Session {
 public:
  virtual ~Session() = default;

  // Returns the message that the server sends unasked when the stream opens, or null for none.
  virtual std::unique_ptr<Reply> preamble() { return nullptr; }

  // Returns the most bytes that a client's message of this kind may have, or zero if the client may
  // send none. ServerStream enforces this before `accept` sees the message.
  virtual size_t largest_message(v1::Kind /*kind*/) const { return 0; }

  // Returns the same for a stream that has a single query.
  virtual size_t largest_for_one_query(v1::Kind kind) const { return largest_message(kind); }

  // Returns the most memory that answering a message of this kind and size holds at once, besides
  // the message. Both count against the limit of the batcher's queue, from before `accept` until
  // the reply has been sent, or if there is no reply, until the stream ends.
  virtual uint64_t answer_bytes(v1::Kind /*kind*/, size_t /*message_bytes*/) const { return 0; }

  // Returns how many query messages a client may have unanswered. The server reads no further
  // ahead.
  virtual size_t window() const { return 1; }

  // Returns how much longer than usual the client may stay silent, for a scheme that is meant for
  // slow links.
  virtual std::chrono::seconds extra_patience() const { return {}; }

  // Takes a whole message from the client, and queues its work without waiting for it. Returns the
  // reply, or null if the message has none. It must throw kInput for a message that is malformed or
  // out of order, since a query that reaches a scan must not fail the others there.
  virtual std::unique_ptr<Reply> accept(v1::Kind /*kind*/, const Request& /*request*/) {
    return nullptr;
  }

  // Holds a reservation until the session is destroyed, in place of any earlier one.
  void hold(Reservation reservation) { reservation_ = std::move(reservation); }

 private:
  Reservation reservation_;
};

// The state of a pool of shares that a server computes ahead of its queries.
struct PoolStatus {
  size_t ready = 0;  // shares that are waiting to be used
  size_t batch = 0;  // shares that one refill makes
  bool refilling = false;
  double last_refill_seconds = 0;
};

// One scheme's server for one version of a database and one set of parameters.
class SchemeServer {
 public:
  virtual ~SchemeServer() = default;

  // Returns the session of a new stream, whose client has named these parameters. Throws kStale if
  // they are not the ones that it serves. Several threads may call it at once. The session may
  // outlive this server, so it must share ownership of what it uses.
  virtual std::unique_ptr<Session> open(std::string_view parameters) const = 0;

  // Returns the state of the scheme's pool, or nothing if it has none.
  virtual std::optional<PoolStatus> pool() const { return std::nullopt; }
};

// The source of a small database, called a block, for each query of one stream. `hybrid` gives its
// inner scheme the outer scheme's replies in this way.
class Blocks {
 public:
  virtual ~Blocks() = default;

  // Returns the size of each block.
  virtual size_t block_bytes() const = 0;

  // Polls for the slots of the next query's block, and returns true once they all are in `to`.
  // Until then, every call must have the same `to`.
  virtual bool poll_block(ByteSpan to, const Waker& wake) = 0;
};

// The server half of a scheme that runs within another. It holds no data, and answers each query
// over that query's own block.
class BlockServer {
 public:
  virtual ~BlockServer() = default;

  // Returns the session of a new stream. `blocks` must outlive it.
  virtual std::unique_ptr<Session> open(Blocks& blocks) const = 0;
};

// Throws kStale unless `matches` returns true, as SchemeServer::open must. Protobuf has several
// encodings of one message, so `matches` should parse the client's parameters and compare their
// values. If it throws kVerification, that counts as a mismatch.
void require_on_offer(std::string_view scheme, const std::function<bool()>& matches);

// What a scheme is given to prepare a database.
struct ServerContext {
  // Does as Batcher::add, with this context's cache and flag.
  std::shared_ptr<PreparedDatabase> add(const Preparer& prepare, size_t stripes) const {
    return batcher.add(prepare, stripes, cache, is_replaced);
  }

  std::shared_ptr<const Database> database;
  Batcher& batcher;
  SchemeOptions options;
  std::filesystem::path cache;  // empty to cache nothing on disk
  ReplacedFlag is_replaced;
  // Whether the server is for a single stream, whose client chose the parameters. If so,
  // `options.dynamic` is set, and preparing must not wait for the device.
  bool for_one_stream = false;
  // Whether each stream has a single query, as those of a batch code's buckets do.
  bool for_one_query = false;
};

using OptionList = std::vector<const SchemeOption*>;

// A scheme's entry in the server's registry. Its folder defines `server_scheme()` to return it.
struct ServerScheme {
  std::string_view name;
  // The version of the scheme's parameters and messages, which must equal ClientScheme::revision.
  uint32_t revision;
  // Returns the serialized parameters for a database. Throws kInput, with the reason, for a shape
  // that the scheme cannot serve.
  std::string (*propose)(const v1::Manifest& manifest, const SchemeOptions& options);
  // Prepares the context's database for parameters that `propose` gave, and returns its server.
  std::unique_ptr<SchemeServer> (*prepare)(const ServerContext& context,
                                           std::string_view parameters);
  // Whether a client needs two or more parties.
  bool several_parties = false;
  // Whether what a party holds may depend on its number, so that a benchmark needs a server each.
  bool numbered_parties = false;
  // Returns a server for use within another scheme, where `block` gives the sizes of each query's
  // database. It is null if the scheme cannot be used so.
  std::unique_ptr<BlockServer> (*prepare_for_blocks)(const ServerContext& context,
                                                     const v1::Manifest& block,
                                                     std::string_view parameters) = nullptr;
  // Whether it heeds SchemeOptions::dynamic.
  bool can_be_dynamic = false;
  // Returns the options that it takes, which may depend on those that are given. With none given,
  // it returns all that it ever takes.
  OptionList (*options)(const SchemeOptions& given) = [](const SchemeOptions&) {
    return OptionList();
  };

  // Returns the parameters under which a client of the revision before is answered by the same
  // SchemeServer. It is null if there is no such revision.
  std::string (*earlier_parameters)(const v1::Manifest& manifest,
                                    std::string_view parameters) = nullptr;
  // These do as `propose` and `prepare` for all the buckets of a batch code together, and go with
  // ClientScheme::make_for_buckets. `bucket` describes any one of them, and the context's database
  // is the whole.
  std::string (*propose_for_buckets)(const v1::Manifest& bucket, uint64_t buckets,
                                     const SchemeOptions& options) = nullptr;
  std::unique_ptr<SchemeServer> (*prepare_for_buckets)(const ServerContext& context,
                                                       std::string_view parameters) = nullptr;

  // Returns the offer that has the parameters from `propose`.
  v1::Offer offer(const v1::Manifest& manifest, const SchemeOptions& options = {}) const;

  // Returns whether `options` lists this one.
  bool takes(const SchemeOption& option, const SchemeOptions& given = {}) const;
};

// Returns the schemes of registry.inc, in its order.
std::span<const ServerScheme> server_schemes();

// Returns the names of those schemes, in the same order.
std::vector<std::string_view> scheme_names();

// Returns the scheme of this name. Throws kInput, with the names that there are, if there is none.
const ServerScheme& server_scheme_named(std::string_view name);

// Returns the options that some scheme takes, each once.
OptionList all_scheme_options();

// Returns the names of the schemes that take an option.
std::vector<std::string_view> schemes_taking(const SchemeOption& option,
                                             const SchemeOptions& given = {});

// Returns the schemes of these names, each once. Throws kInput for an unknown name, or for a given
// option that none of the named schemes takes.
std::vector<ServerScheme> named_schemes(const std::vector<std::string>& names,
                                        const SchemeOptions& options);

#define BLINDFETCH_SCHEME(name, folder) \
  namespace name {                      \
  ServerScheme server_scheme();         \
  }
#include "schemes/registry.inc"
#undef BLINDFETCH_SCHEME

}  // namespace blindfetch
