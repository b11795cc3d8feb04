// A server in the test's own process, with no network, whose traffic can be watched and altered.
#pragma once

#include <functional>
#include <mutex>

#include "client/core/lookup.h"
#include "server/database_registry.h"
#include "tests/support/connection.h"
#include "tests/support/databases.h"

namespace blindfetch::testing {

// The tuned CPU, without the self-test.
DeviceChoice plain_cpu();

// Watches and alters the frames of streams.
class Tap {
 public:
  void note(std::string event);
  // All that an eavesdropper could tell since the last call: each call and frame, in order, with
  // its size and without its data.
  std::vector<std::string> take_transcript();

  std::function<void(v1::Frame&)> on_request;
  std::function<void()> before_read;
  std::function<void(v1::Frame&)> on_response;

 private:
  std::mutex mutex_;
  std::vector<std::string> transcript_;
};

class LocalServer final : public Connection, public Tap {
 public:
  explicit LocalServer(const DeviceChoice& device = plain_cpu(), const Batcher::Events& events = {},
                       const HostLimits& limits = {}, OtherRanks* shards = nullptr)
      : batcher(device, events, limits, shards), registry(batcher), second_party(batcher) {}

  // Under the name "test". `schemes` is as for --scheme. Where they need a party's number and the
  // options give none, this is party 1 of 2. Pools and moduli are small by default.
  void publish(const Snapshot& database, const std::vector<std::string>& schemes,
               SchemeOptions options = {});

  std::string name() const override { return label; }
  v1::DescribeResponse describe(const v1::DescribeRequest& request) override;
  Bytes catalog(const v1::CatalogRequest& request) override;
  std::unique_ptr<Transport> fetch(const v1::Open& open) override;
  v1::EvaluateResponse evaluate(const v1::EvaluateRequest& request) override;

  void close() override { note("close"); }

  // Itself, and where its first offer needs a second party, one that no hook alters or notes.
  Connections parties();

  Batcher batcher;
  DatabaseRegistry registry;
  DatabaseRegistry second_party;
  std::atomic<bool> is_weak = false;  // whether it offers a small modulus
  std::string scheme_to_name;         // its first, if a client takes that only by name
  std::atomic<size_t> batches_opened = 0;
  std::string label = "the server";

  std::filesystem::path cache_folder;
  std::function<void(v1::DescribeResponse&)> on_describe;
  std::function<void(Bytes&)> on_catalog;
  std::function<void(const v1::EvaluateRequest&, v1::EvaluateResponse&)> on_evaluate;

 private:
  class Stream;
  class Twin;

  std::atomic<bool> is_numbered_ = false;
};

// Alters the parameters of the first offer, which are a Message.
template <class Message>
void change_parameters(v1::DescribeResponse& description,
                       const std::function<void(Message&)>& change) {
  v1::Offer& offer = *description.mutable_databases(0)->mutable_offers(0);
  Message parameters;
  if (!parameters.ParseFromString(offer.parameters())) throw std::logic_error("another scheme's");
  change(parameters);
  offer.set_parameters(parameters.SerializeAsString());
}

// Waits for another thread to bring it about, and throws after a minute.
void await(const std::function<bool()>& condition);

struct Fetched {
  std::vector<KeptAnswer> answers;
  LookupStats stats;
};

Fetched get(Driver& driver, const std::vector<std::string>& keys, LookupOptions options = {});

inline Fetched get(const Connections& servers, const std::vector<std::string>& keys,
                   const LookupOptions& options = {}) {
  LocalDriver driver(servers);
  return get(driver, keys, options);
}

inline Fetched get(Connection& server, const std::vector<std::string>& keys,
                   const LookupOptions& options = {}) {
  return get({borrowed(server)}, keys, options);
}

inline Fetched get(LocalServer& server, const std::vector<std::string>& keys,
                   LookupOptions options = {}) {
  if (server.is_weak) options.security = 0;
  if (options.scheme.empty()) options.scheme = server.scheme_to_name;
  return get(server.parties(), keys, options);
}

}  // namespace blindfetch::testing
