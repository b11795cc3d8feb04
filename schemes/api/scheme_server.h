// The server half of a scheme: it turns one stream's messages into replies, against Device alone.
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

// A message from the server, made a part at a time as the network takes it.
class Reply {
 public:
  virtual ~Reply() = default;

  virtual uint64_t size() const = 0;
  // Called until `size` bytes have been returned. It may wait for a pass.
  virtual Bytes next_part() = 0;
  // Withdraws its waiting work. Another thread may be in `next_part`, which then fails.
  virtual void cancel() {}
};

// One stream's state, such as its evaluation keys. It ends with the stream, after its replies.
class Session {
 public:
  virtual ~Session() = default;

  // What the server sends before it has heard anything, or null.
  virtual std::unique_ptr<Reply> preamble() { return nullptr; }

  // The longest message of this kind that a client may send; zero if it may send none.
  virtual size_t largest_message(v1::Kind /*kind*/) const { return 0; }

  // How many queries a client may have unanswered. The server reads no further ahead.
  virtual size_t window() const { return 1; }

  // How much longer than usual its client may take, on the slow link that the scheme is for.
  virtual std::chrono::seconds extra_patience() const { return {}; }
  // For work that outlasts a version: says, on any thread, whether the stream's time is up.
  virtual void watch_expiry(const std::function<bool()>& /*expired*/) {}

  // Validates a message and queues its work without waiting for it. Null if it needs no reply.
  virtual std::unique_ptr<Reply> accept(v1::Kind /*kind*/, Bytes&& /*message*/) { return nullptr; }

  // Until it ends.
  void keep(Reservation reservation) { reservation_ = std::move(reservation); }

 private:
  Reservation reservation_;
};

// Of what a server computes ahead of its queries.
struct PoolStatus {
  size_t ready = 0;
  size_t batch = 0;  // made at a time
  bool refilling = false;
  double last_refill_seconds = 0;
};

class SchemeServer {
 public:
  virtual ~SchemeServer() = default;

  // Fails with kStale if these are not parameters that it serves. Safe from several threads.
  virtual std::unique_ptr<Session> open(std::string_view parameters) const = 0;

  virtual std::optional<PoolStatus> pool() const { return std::nullopt; }
};

// The databases of one stream's queries, where each has its own.
class Blocks {
 public:
  virtual ~Blocks() = default;

  // Appends the next query's. It may wait for a pass.
  virtual void append_next(Bytes& to) = 0;
  // As Reply::cancel.
  virtual void cancel() = 0;
};

// The server half of a scheme that runs within another. It holds no data.
class BlockServer {
 public:
  virtual ~BlockServer() = default;

  // `blocks` outlives the session.
  virtual std::unique_ptr<Session> open(Blocks& blocks) const = 0;
};

// For `open`. Protobuf has several spellings of one message, so `matches` parses the parameters and
// compares their values; its refusal is a mismatch too.
void require_on_offer(std::string_view scheme, const std::function<bool()>& matches);

struct ServerContext {
  std::shared_ptr<const Database> database;
  Batcher& batcher;
  SchemeOptions options;
  std::filesystem::path cache;  // for Batcher::add
  // If so, it is dynamic, and its thread must not wait for the device.
  bool for_one_stream = false;
};

using OptionList = std::vector<const SchemeOption*>;

// A scheme's entry in the server's registry. Its folder defines `server_scheme()` to return it.
struct ServerScheme {
  std::string_view name;
  uint32_t revision;
  // Returns the serialized parameters for a database. Throws kInput, with the reason, for a shape
  // that the scheme cannot serve.
  std::string (*propose)(const v1::Manifest& manifest, const SchemeOptions& options);
  // Prepares the context's database for parameters that `propose` gave.
  std::unique_ptr<SchemeServer> (*prepare)(const ServerContext& context,
                                           std::string_view parameters);
  bool several_parties = false;
  // Whether what a party holds may depend on its number, so that a benchmark needs a server each.
  bool numbered_parties = false;
  // Null unless it can run within another. `block` is the shape of each query's database.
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

  // Returns the offer that has the parameters from `propose`.
  v1::Offer offer(const v1::Manifest& manifest, const SchemeOptions& options = {}) const;

  // Returns whether `options` lists this one.
  bool takes(const SchemeOption& option, const SchemeOptions& given = {}) const;
};

// Returns the schemes of registry.inc, in its order.
std::span<const ServerScheme> server_schemes();
std::vector<std::string_view> scheme_names();

// Returns the scheme of this name. Throws kInput, with the names that there are, if there is none.
const ServerScheme& server_scheme_named(std::string_view name);

// Returns the options that some scheme takes, each once.
OptionList all_scheme_options();

// Returns the names of the schemes that take an option.
std::vector<std::string_view> schemes_taking(const SchemeOption& option,
                                             const SchemeOptions& given = {});

// Returns the schemes of these names, each once. Throws kInput for an option that none of them
// takes.
std::vector<ServerScheme> named_schemes(const std::vector<std::string>& names,
                                        const SchemeOptions& options);

#define BLINDFETCH_SCHEME(name, folder) \
  namespace name {                      \
  ServerScheme server_scheme();         \
  }
#include "schemes/registry.inc"
#undef BLINDFETCH_SCHEME

}  // namespace blindfetch
