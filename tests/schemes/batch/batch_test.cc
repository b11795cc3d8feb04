// Many keys by one query to each bucket: under every scheme that offers it, through the whole
// client.
#include <gtest/gtest.h>

#include <deque>

#include "blindfetch/v1/lwe.pb.h"
#include "kernels/cpu/cpu_device.h"
#include "layouts/batch/bound.h"
#include "planner/batches.h"
#include "schemes/api/client_stream.h"
#include "schemes/batch/client.h"
#include "schemes/batch/server.h"
#include "tests/support/batches.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_parties.h"

namespace blindfetch::testing {
namespace {

constexpr size_t kBatchKeys = 200;
constexpr size_t kBatchRows = 60000;

std::vector<std::string> spread_keys(size_t count) {
  std::vector<std::string> keys;
  while (keys.size() < count) keys.push_back(concat("key", keys.size() * 7919 % kBatchRows));
  return keys;
}

class Batches : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override { server_.publish(database_, {GetParam()}); }

  // Checks the answers, and returns all that the server saw.
  std::vector<std::string> ask(const std::vector<std::string>& keys) {
    server_.take_transcript();
    const Fetched fetched = get(server_, keys);
    traffic_ = fetched.stats.traffic;
    EXPECT_EQ(fetched.answers.size(), keys.size());
    for (size_t i = 0; i < fetched.answers.size(); ++i) {
      std::vector<Record> expected;
      if (keys[i].starts_with("key")) expected = {{keys[i], "value" + keys[i].substr(3)}};
      EXPECT_EQ(fetched.answers[i].records, expected) << keys[i];
    }
    return server_.take_transcript();
  }

  static size_t streams(const std::vector<std::string>& transcript) {
    return static_cast<size_t>(std::ranges::count(transcript, "end"));
  }

  SharedDatabase database_ =
      build("t.csv", numbered_csv(kBatchRows), {.slot_size = 256, .batch = kBatchKeys});
  LocalServer server_;
  Traffic traffic_;
};

TEST_P(Batches, AnswerRightlyWithTrafficThatTheNumberOfKeysFixes) {
  const std::vector<std::string> full = ask(spread_keys(kBatchKeys));
  const Traffic batch = traffic_;
  EXPECT_EQ(streams(full), 1);
  EXPECT_EQ(ask(std::vector<std::string>(kBatchKeys, "key7")), full);
  std::vector<std::string> mixed = spread_keys(kBatchKeys);
  for (size_t i = 0; i < kBatchKeys; i += 2) mixed[i] = i % 4 == 0 ? concat("absent", i) : mixed[1];
  EXPECT_EQ(ask(mixed), full);
  EXPECT_EQ(ask(spread_keys(kBatchKeys - 1)), full);

  ask(spread_keys(1));
  const Traffic single = traffic_;
  EXPECT_LT(batch.total(), kBatchKeys * single.total());
  const std::vector<std::string> one_more = ask(spread_keys(kBatchKeys + 1));
  EXPECT_EQ(traffic_.total(), batch.total() + single.total());
  EXPECT_EQ(ask(std::vector<std::string>(kBatchKeys + 1, "absent")), one_more);
  EXPECT_EQ(streams(ask(spread_keys(2 * kBatchKeys))), 2);
  EXPECT_EQ(traffic_.total(), 2 * batch.total());

  // Damage to a bucket that no key needs fails the batch too, and changes nothing that is sent.
  for (const size_t third : {0U, 1U, 2U}) {
    server_.on_response = [third](v1::Frame& frame) {
      if (frame.kind() != v1::KIND_REPLY) return;
      frame.mutable_data()->replace((frame.data().size() / 3 * third) + 4000, 2000,
                                    random_bytes(2000));
    };
    EXPECT_THAT([&] { get(server_, std::vector<std::string>(kBatchKeys, "key7")); },
                fails(ErrorKind::kVerification, "not retry"));
    EXPECT_EQ(server_.take_transcript(), full);
  }

  server_.on_response = nullptr;
  const v1::Database described = server_.describe({}).databases(0);
  v1::Open open = open_message(described, described.batch_offers(0));
  open.set_batch(true);
  for (const size_t size :
       {size_t{0}, size_t{7}, described.manifest().batch().buckets(), kMaxMessageBytes}) {
    EXPECT_THAT([&] { server_.fetch(open)->send({0, v1::KIND_QUERY}, Bytes(size)); },
                fails(ErrorKind::kInput, " query"));
  }
}

INSTANTIATE_TEST_SUITE_P(Schemes, Batches, ::testing::Values("lwe", "goldberg"),
                         [](const auto& test) { return test.param; });

// Asks the servers of a scheme for one batch, whether or not a client would choose to.
class BucketRound {
 public:
  BucketRound(const std::string& scheme, const SharedDatabase& database, size_t devices = 1)
      : manifest_(database->manifest()),
        batcher_({[] { return make_cpu_device(1); }, nullptr,
                  std::vector<DeviceFactory>(devices - 1, [] { return make_cpu_device(1); })}) {
    const ServerScheme& named = server_scheme_named(scheme);
    const uint32_t parties = named.several_parties ? 2 : 1;
    for (uint32_t party = 1; party <= parties; ++party) {
      const SchemeOptions options{.party = party, .parties = parties};
      offer_ = batch::batch_offer(named, manifest_, options);
      servers_.push_back(
          batch::prepare_buckets(named, {database, batcher_, options}, offer_.parameters()));
    }
    client_ = batch::open_batch_offer(manifest_, offer_, ThreatModel::among(parties));
  }

  // Returns the wanted slots, end to end.
  Bytes fetch(const std::vector<uint64_t>& slots) {
    const std::unique_ptr<QueryBatch> batch = client_->make_batch(slots);
    std::vector<std::unique_ptr<ByteStore>> stores;
    std::deque<ClientStream> clients;
    std::deque<ServerStream> streams;
    std::vector<std::deque<Outgoing>> replies(servers_.size());
    for (size_t party = 0; party < servers_.size(); ++party) {
      clients.emplace_back(client_->schedule(slots.size()), *batch, party,
                           *stores.emplace_back(make_memory_store()));
      streams.emplace_back(servers_[party]->open(offer_.parameters()), batcher_, Flow(),
                           Secrecy::kPublic, nullptr);
      if (auto preamble = streams.back().start()) replies[party].push_back(std::move(*preamble));
    }
    for (int stage = 0; stage < 2; ++stage) {
      for (size_t party = 0; party < servers_.size(); ++party) {
        exchange(clients[party], streams[party], replies[party]);
      }
      for (ClientStream& client : clients) client.resume();
    }
    traffic = clients[0].traffic();
    std::vector<std::optional<ByteSource>> sources;
    sources.reserve(stores.size());
    for (const auto& store : stores) sources.emplace_back(store->source());
    const std::unique_ptr<ByteStore> scratch = make_memory_store();
    const Decoded decoded = batch->decoder()(sources, *scratch);
    Bytes all;
    for (size_t i = 0; i < slots.size(); ++i) {
      append(all, decoded.runs[decoded.run_of(i)].lookup_at(manifest_, slots[i]).all());
    }
    return all;
  }

  Traffic traffic;

 private:
  static void exchange(ClientStream& client, ServerStream& server, std::deque<Outgoing>& replies) {
    for (;;) {
      if (client.state() == ClientStream::State::kSending) {
        if (auto reply = server.receive(client.next_frame())) replies.push_back(std::move(*reply));
      } else if (client.state() == ClientStream::State::kReceiving) {
        const v1::Frame frame = replies.front().next_frame();
        if (frame.last()) replies.pop_front();
        client.receive(frame);
      } else {
        return;
      }
    }
  }

  v1::Manifest manifest_;
  Batcher batcher_;
  v1::Offer offer_;
  std::vector<std::unique_ptr<SchemeServer>> servers_;
  std::unique_ptr<SchemeClient> client_;
};

class BucketsUnder : public ::testing::TestWithParam<std::tuple<const char*, size_t>> {};

TEST_P(BucketsUnder, KeysWithNoMatchingSendTheSameAndThenFail) {
  const auto [scheme, devices] = GetParam();
  constexpr size_t kRecord = 150;
  const SharedDatabase database =
      build("a.bin", random_bytes(32000 * kRecord), {.batch = 4, .record_size = kRecord});
  const uint64_t size = database->manifest().slot_size();
  BucketRound round(scheme, database, devices);
  const std::vector<uint64_t> slots{31999, 0, 12345, 0};
  Bytes expected;
  for (const uint64_t slot : slots)
    append(expected, database->slots().slice(slot * size, size).all());
  EXPECT_EQ(round.fetch(slots), expected);

  const Traffic usual = std::exchange(round.traffic, {});
  EXPECT_THAT([&] { round.fetch(unmatchable_slots(database->manifest())); },
              fails(ErrorKind::kVerification, "could not be matched"));
  EXPECT_EQ(round.traffic, usual);
}

INSTANTIATE_TEST_SUITE_P(Schemes, BucketsUnder,
                         ::testing::Values(std::tuple("lwe", 1), std::tuple("lwe", 3),
                                           std::tuple("goldberg", 1), std::tuple("goldberg", 2),
                                           std::tuple("chor", 1), std::tuple("dpf", 1),
                                           std::tuple("raid", 1), std::tuple("cip", 1)),
                         [](const auto& test) {
                           return concat(std::get<0>(test.param), "_on_", std::get<1>(test.param));
                         });

TEST(BatchOffers, ALiarIsNamedAndAPartyWithoutThemStopsTheirUse) {
  LocalParties parties;
  parties.database =
      build("t.csv", numbered_csv(kBatchRows), {.slot_size = 256, .batch = kBatchKeys});
  parties.options.threshold = 1;
  parties.start(4, {"goldberg"});
  const uint64_t batched = parties.expect_right(kBatchKeys).traffic.total();
  parties.lie(2, 1);
  EXPECT_THAT(parties.expect_right(kBatchKeys).liars, ::testing::ElementsAre("2"));
  parties.servers[2].on_response = nullptr;
  parties.servers[1].on_describe = [](v1::DescribeResponse& description) {
    description.mutable_databases(0)->clear_batch_offers();
  };
  const LookupStats singly = parties.expect_right(kBatchKeys);
  EXPECT_GT(singly.traffic.total(), batched);
  EXPECT_TRUE(singly.left_out.empty());
}

TEST(BatchOffers, UnsoundOnesAreRefusedBeforeAnythingIsSent) {
  LocalServer server;
  server.publish(build("t.csv", numbered_csv(300), {.batch = 3}), {"lwe"});
  using Change = std::function<void(v1::Database&, v1::LweParameters&)>;
  const std::vector<std::pair<Change, const char*>> changes{
      {[](auto&, auto& p) { p.set_query_bits(p.query_bits() - 1); }, "may not decode"},
      {[](auto&, auto& p) { p.set_levels(1); }, "no levels"},
      {[](auto&, auto& p) { p.set_columns(64); }, "hold a slot"},
      {[](auto&, auto& p) { p.set_columns(uint64_t{1} << 24U); }, "columns"},
      {[](auto& database, auto&) { database.mutable_manifest()->clear_batch(); }, "batch code"},
      {[](auto& database, auto&) {
         database.mutable_manifest()->mutable_batch()->set_keys(4);
         database.mutable_manifest()->mutable_batch()->set_buckets(6);
       },
       "batch code"}};
  for (const auto& change : changes) {
    server.on_describe = [&](v1::DescribeResponse& description) {
      v1::Database& database = *description.mutable_databases(0);
      v1::LweParameters parameters;
      ASSERT_TRUE(parameters.ParseFromString(database.batch_offers(0).parameters()));
      change.first(database, parameters);
      database.mutable_batch_offers(0)->set_parameters(parameters.SerializeAsString());
    };
    EXPECT_THAT([&] { get(server, {"key1", "key2", "key3"}); },
                fails(ErrorKind::kVerification, change.second));
    EXPECT_THAT(server.take_transcript(), ::testing::ElementsAre("describe"));
  }
}

// Colluding parties could intersect a key's block in a bucket with its block in the database.
TEST(BatchOffers, AClientRefusesThemUnderHybrid) {
  const SharedDatabase database = build("t.csv", numbered_csv(300), {.batch = 3});
  const v1::Offer offer = batch::batch_offer(server_scheme_named("hybrid"), database->manifest(),
                                             {.party = 1, .parties = 2});
  EXPECT_THAT([&] { batch::open_batch_offer(database->manifest(), offer, ThreatModel::among(2)); },
              fails(ErrorKind::kVerification, "not for the buckets"));
}

TEST(BatchOffers, AStreamCountsInTheQueueAndTakesOneSeedABucket) {
  const SharedDatabase database = build("t.csv", numbered_csv(300), {.batch = 3});
  const ServerScheme& cip = server_scheme_named("cip");
  const SchemeOptions options{.party = 1, .parties = 2};
  const std::string parameters =
      batch::batch_offer(cip, database->manifest(), options).parameters();
  Batcher batcher(plain_cpu());
  const auto session =
      batch::prepare_buckets(cip, {database, batcher, options}, parameters)->open(parameters);
  EXPECT_GT(batcher.queued_bytes(), 0);
  const std::array<uint32_t, 3> seeds{2, 2, 2};
  const ByteView message = bytes_of(seeds);
  EXPECT_THAT(
      [&] {
        session->accept(v1::KIND_SEEDS, {SharedBytes(Bytes(message.begin(), message.end())), {}});
      },
      fails(ErrorKind::kInput, "1 to 1 seeds"));
}

TEST(BatchOffers, AServerWithoutRoomRefusesWithTheAmount) {
  const SharedDatabase database = build("t.csv", numbered_csv(kBatchRows), {.batch = kBatchKeys});
  LocalServer server(plain_cpu(), {}, {.memory = 256 * kMiB});
  v1::Database described;
  *described.mutable_manifest() = database->manifest();
  const uint64_t bytes =
      weigh_batches(server_scheme_named("lwe"), described, {}).estimate.resident_bytes;
  EXPECT_THAT([&] { server.publish(database, {"lwe"}); },
              fails(ErrorKind::kUnavailable, format_size(bytes) + " is for batches of 200 keys"));
  EXPECT_EQ(server.batcher.placement().ram, 0);
}

// Returns the candidate for a batch of a database that has only these sizes.
Candidate planned_batch(uint64_t slots, uint64_t slot_size, uint64_t keys) {
  v1::Database database;
  *database.mutable_manifest() = shaped(slots, slot_size);
  database.mutable_manifest()->mutable_batch()->set_keys(keys);
  database.mutable_manifest()->mutable_batch()->set_buckets(batch::buckets_for(keys));
  return weigh_batches(server_scheme_named("lwe"), database, {});
}

TEST(BatchOffers, AreTakenOverADownloadUnlessTheUserGivesAFastLink) {
  v1::Database database;
  *database.mutable_manifest() = shaped(300000, 512);
  const auto candidate = [&](const char* scheme) {
    return Candidate(database, server_scheme_named(scheme).offer(database.manifest()), {}, 500);
  };
  std::array candidates{candidate("trivial"), candidate("lwe")};
  candidates[1].use_batches(planned_batch(300000, 512, 500), 500);
  CostModel fast{.link = {1e12, 1e12}};
  fast.server.each = fast.server.each * 10;
  EXPECT_EQ(best_candidate(candidates, fast, false).offer.scheme(), "lwe");
  EXPECT_EQ(best_candidate(candidates, fast, true).offer.scheme(), "trivial");
}

TEST(BatchOffers, LargeBatchesMoveFewBytes) {
  const Candidate records = planned_batch(kGiB / 256, 256 + kSlotCheckBytes, 256);
  EXPECT_LT(records.traffic.total(), 12000000);
  EXPECT_LT(records.estimate.resident_bytes, 11 * kGiB);
  const Candidate passwords = planned_batch(210 * kMiB / 512, 512, 500);
  EXPECT_LT(passwords.traffic.total(), 10000000);
  EXPECT_LT(passwords.estimate.resident_bytes, 4 * kGiB);
  EXPECT_THAT([] { planned_batch(1000, 100000, 4); },
              fails(ErrorKind::kInput, "no batches under lwe"));
}

}  // namespace
}  // namespace blindfetch::testing
