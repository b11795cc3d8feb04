// Deltas under every scheme, and what a client makes of a server that lies about one.
#include <gtest/gtest.h>

#include "base/text.h"
#include "ingest/update.h"
#include "schemes/api/scheme_client.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/forgery.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using Records = std::vector<Record>;

// Its delta is too large to prefer a download. For `fold` that takes one of over 1 MiB, which only
// a large base allows.
Snapshot with_large_delta(bool is_for_fold = false) {
  std::string upserts = "key,value\nkey1,changed\n";
  for (size_t i = 0; i < (is_for_fold ? 8000 : 5000); ++i)
    upserts += concat("new", i, ',', std::string(190, 'x'), '\n');
  return with_changes(build("t.csv", numbered_csv(is_for_fold ? 600000 : 500)), "u.csv", upserts,
                      "key2\n");
}

Snapshot with_small_delta(const BuildOptions& options = {}) {
  return with_changes(build("t.csv", numbered_csv(3000), options), "u.csv",
                      "key,value\nkey1,changed\n", "key2\n");
}

class DeltaUnder : public ::testing::TestWithParam<std::string_view> {};

TEST_P(DeltaUnder, EveryKeyIsRightAndCostsTheSame) {
  const std::string scheme(GetParam());
  LocalServer server;
  server.publish(with_large_delta(scheme == "fold"), {scheme});
  std::vector<std::string> usual;
  for (const auto& [key, records] : std::map<std::string, Records>{
           {"key1", {{"key1", "changed"}}}, {"key2", {}}, {"key3", {{"key3", "value3"}}}}) {
    EXPECT_EQ(get(server, {key}, {.scheme = scheme}).answers[0].records, records) << key;
    const std::vector<std::string> transcript = server.take_transcript();
    EXPECT_THAT(transcript, Contains(StartsWith(concat("open ", scheme, ' '))).Times(2));
    if (usual.empty()) usual = transcript;
    EXPECT_EQ(transcript, usual);
  }
}

INSTANTIATE_TEST_SUITE_P(Schemes, DeltaUnder, ::testing::ValuesIn(scheme_names()),
                         [](const auto& info) { return std::string(info.param); });

TEST(Delta, ManyKeysUseTheBasesBatchesAndShareOneDownloadOfTheDelta) {
  LocalServer server;
  server.publish(with_small_delta({.batch = 8}), {"lwe"});
  bool is_batched = false;
  server.on_request = [&](const v1::Frame& frame) { is_batched = frame.query() == 0; };
  const Fetched fetched = get(
      server, {"key1", "key2", "key3", "key4", "key5", "key6", "key7", "none"}, {.scheme = "lwe"});
  EXPECT_EQ(fetched.answers[0].records, (Records{{"key1", "changed"}}));
  EXPECT_FALSE(fetched.answers[1].found);
  EXPECT_TRUE(fetched.answers[2].found);
  EXPECT_TRUE(is_batched);
  EXPECT_LT(fetched.stats.traffic.total(), 8 * get(server, {"key1"}).stats.traffic.total());
  EXPECT_THAT(server.take_transcript(), Contains(StartsWith("open trivial")).Times(2));
}

TEST(Delta, AClientThatKnowsNoneIsRefusedAndNeverGetsTheBase) {
  const Snapshot snapshot = with_small_delta();
  LocalServer server;
  server.registry.set_retention({std::chrono::hours(1), std::chrono::hours(1)});
  server.publish(snapshot.base, {"trivial"});
  const v1::Database before = server.describe({}).databases(0);
  v1::Open open = open_message(before, before.offers(0));
  open.clear_accepts_replaced();
  EXPECT_NE(server.fetch(open), nullptr);
  server.publish(snapshot, {"trivial"});
  EXPECT_THAT([&] { server.fetch(open); }, fails(ErrorKind::kStale));
  EXPECT_GT(server.describe({}).databases(0).manifest().layout_revision(), 2);
  for (const SharedDatabase& base :
       {build("h.txt", std::string(40, 'A') + ":1\n" + std::string(40, 'B') + ":1\n"),
        build("t.csv", "key\n" + std::string(40, 'A') + "\nb\n", {.sorted = true})}) {
    EXPECT_EQ(base->manifest().layout_revision(), 1);
    const Snapshot next = with_changes(base, "u.csv", "", std::string(40, 'A'));
    EXPECT_EQ(next.top().manifest().layout_revision(), 2);
  }
}

TEST(Delta, ADescriptionWhosePartsDoNotBelongTogetherIsRefusedAtOnce) {
  LocalServer server;
  server.publish(with_small_delta(), {"trivial"});
  for (const auto& change : std::vector<std::function<void(v1::Database&)>>{
           [](auto& d) { d.clear_base(); }, [](auto& d) { d.mutable_manifest()->clear_delta(); },
           [](auto& d) { d.mutable_manifest()->mutable_delta()->set_base_version("other"); },
           [](auto& d) { d.mutable_manifest()->mutable_table()->add_columns("more"); },
           [](auto& d) { d.mutable_manifest()->mutable_table()->clear_has_stored_keys(); },
           [](auto& d) { d.mutable_manifest()->set_key_format("exact"); },
           [](auto& d) { d.mutable_manifest()->set_lookups_per_key(2); },
           [](auto& d) { *d.mutable_base()->mutable_manifest() = v1::Manifest(d.manifest()); }}) {
    server.on_describe = [&](v1::DescribeResponse& all) { change(*all.mutable_databases(0)); };
    EXPECT_THAT([&] { get(server, {"key1"}); }, fails(ErrorKind::kVerification));
    EXPECT_THAT(server.take_transcript(), ElementsAre("describe"));
  }
}

TEST(Delta, DamageInEitherPartFailsEveryKey) {
  const Snapshot honest = with_small_delta();
  const auto damaged = [](const Database& database) {
    File file = File::temporary();
    write_with_damaged_slot(database, 0, file);
    return std::make_shared<const Database>(std::move(file));
  };
  for (const Snapshot& snapshot : {Snapshot(damaged(*honest.base), honest.delta),
                                   Snapshot(honest.base, damaged(*honest.delta))}) {
    LocalServer server;
    server.publish(snapshot, {"trivial"});
    for (const char* key : {"key1", "key2", "key3"}) {
      EXPECT_THAT([&] { get(server, {key}); }, fails(ErrorKind::kVerification, "do not retry"));
    }
  }
}

TEST(Delta, UnderHybridItMustBeOneBlock) {
  LocalServer server;
  server.publish(with_large_delta(), {"hybrid"}, {.party = 1, .parties = 2});
  const v1::Database described = server.describe({}).databases(0);
  v1::Manifest as_a_base = described.manifest();
  as_a_base.clear_delta();
  const v1::Offer in_blocks =
      server_scheme_named("hybrid").offer(as_a_base, {.party = 1, .parties = 2});
  const ThreatModel lax{.parties = 2, .threshold = 1, .least_cover_bytes = 0};
  EXPECT_NE(open_offer(described.manifest(), described.offers(0), lax), nullptr);
  EXPECT_NE(open_offer(as_a_base, in_blocks, lax), nullptr);
  EXPECT_THAT([&] { open_offer(described.manifest(), in_blocks, lax); },
              fails(ErrorKind::kVerification, "one block"));
}

TEST(Delta, MayBringTheFirstNumberInNationalForm) {
  LocalServer server;
  const SharedDatabase base =
      build("t.csv", "n,v\n+41215550100,a\n,none\n", {.key_format = "phone"});
  server.publish(with_changes(base, "u.csv", "n,v\n021 555 01 01,b\n"), {"trivial"});
  const Fetched fetched = get(server, {"0215550101", "0215550102", "0041215550100"});
  EXPECT_EQ(fetched.answers[0].records, (Records{{"021 555 01 01", "b"}}));
  EXPECT_THAT(fetched.answers[1].records, IsEmpty());
  EXPECT_TRUE(fetched.answers[2].found);
}

TEST(Delta, AnUpdateThatChangesNothingWritesNothing) {
  const Snapshot once = with_small_delta();
  EXPECT_EQ(
      with_changes(once, "u.csv", "key,value\nkey1,changed\nkey3,value3\n", "key2\nnone\n").delta,
      once.delta);
}

TEST(Delta, IsCompactedOnceThatIsCheaper) {
  const SharedDatabase base = build("t.csv", numbered_csv(20000));
  Snapshot snapshot = base;
  uint64_t written = 0;
  for (size_t round = 0; !is_due_for_compaction(snapshot); ++round) {
    ASSERT_LT(written, data_bytes(base->manifest()));
    std::string upserts = "key,value\n";
    for (size_t i = 0; i < 300; ++i) upserts += concat("key", (300 * round) + i, ",new\n");
    snapshot = with_changes(snapshot, "u.csv", upserts);
    written += data_bytes(snapshot.delta->manifest());
  }
  EXPECT_GE(written, data_bytes(base->manifest()));
  // One that would make every look-up scan much more is never written.
  EXPECT_EQ(with_changes(base, "u.csv", numbered_csv(70000)).delta, nullptr);
}

TEST(Delta, ALongRunOfDeletedKeysIsCompactedAndNotPaged) {
  const SharedDatabase base = build("t.csv", numbered_csv(20000), {.sorted = true});
  std::string deletes;
  for (size_t i = 10000; i < 15000; ++i) deletes += concat("key", i, '\n');
  const Snapshot next = with_changes(base, "u.csv", "", deletes);
  EXPECT_EQ(next.manifest().record_count(), 15000);
  EXPECT_LE(lookup_bytes(next.top().manifest()), 2 * lookup_bytes(base->manifest()));
}

TEST(Delta, BadChangesNameTheirCause) {
  const auto refused = [](const SharedDatabase& base, const char* name, const std::string& upserts,
                          const std::string& deletes, const char* cause) {
    EXPECT_THAT([&] { with_changes(base, name, upserts, deletes); },
                fails(ErrorKind::kInput, cause));
  };
  const SharedDatabase hashes = build("h.txt", std::string(40, 'A') + ":7\n");
  refused(hashes, "u.txt", std::string(32, 'A') + ":1\n", "", "u.txt: line 1");
  refused(hashes, "u.txt", "key,value\n", "", "hex digits, a colon");
  refused(hashes, "u.txt", "", "\nhunter2\n", "deletes: line 2");
  refused(std::make_shared<const Database>(File::open(fixture("v1-hashes.bfdb"))), "u.txt", "", "",
          "build the list once more");
  const SharedDatabase ranges = build("r.csv", "a,b\n1.0.0.0,1.0.0.9\n", {.range = "a,b"});
  refused(ranges, "u.csv", "a,b\n2024-01-01,2024-01-02\n", "", "kind date");
  refused(ranges, "u.csv", "", "9,3\n", "deletes: line 1");
  std::string crowd = "k,p\n";
  for (size_t i = 0; i < 1024; ++i) crowd += concat('k', i, ',', i, '\n');
  refused(build("t.csv", "k,p\na,x\n", {.partition = "p"}), "u.csv", crowd, "", "over 1024 values");
}

TEST(Delta, ARangeIsDeletedByItsEndsOrAsABlock) {
  LocalServer server;
  const SharedDatabase base =
      build("r.csv", "net,v\n10.0.0.0/8,wide\n10.1.0.0/16,b\n10.1.1.0/24,c\n", {.range = "net"});
  server.publish(with_changes(base, "u.csv", "", "10.1.0.0/16\n10.1.1.0, 10.1.1.255\n"),
                 {"trivial"});
  EXPECT_EQ(get(server, {"10.1.1.1"}).answers[0].records, (Records{{"10.0.0.0/8", "wide"}}));
}

}  // namespace
}  // namespace blindfetch::testing
