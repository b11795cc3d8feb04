// Signed databases, and servers that lie about them in every way that they can.
#include <gtest/gtest.h>

#include "base/text.h"
#include "client/core/survey.h"
#include "layouts/signing/head.h"
#include "schemes/api/scheme_client.h"
#include "tests/support/errors.h"
#include "tests/support/forgery.h"
#include "tests/support/local_parties.h"
#include "tests/support/logs.h"
#include "tests/support/publishers.h"

namespace blindfetch::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Records = std::vector<Record>;
using Lie = std::function<void(v1::Database&)>;

auto is_refused(const std::string& cause = "") { return fails(ErrorKind::kVerification, cause); }

SharedDatabase signed_table(const std::string& csv, const BuildOptions& options = {}) {
  return build("t.csv", csv, with_signing(options));
}

Snapshot signed_delta(const Snapshot& earlier, const std::string& upserts,
                      const std::string& deletes = "") {
  return with_head(with_changes(earlier, "u.csv", upserts, deletes, with_signing()));
}

void tell(LocalServer& server, const Lie& lie) {
  server.on_describe = [lie](v1::DescribeResponse& all) { lie(*all.mutable_databases(0)); };
}

class SignedUnder : public ::testing::TestWithParam<std::string_view> {};

TEST_P(SignedUnder, OnlyTheSlotsThatWereSignedAreTaken) {
  const std::string scheme(GetParam());
  const std::string csv = numbered_csv(500);
  const Snapshot honest = with_head(signed_table(csv));
  const size_t size = honest.base->manifest().slot_size();
  const size_t bytes = database_bytes(honest.base->manifest());
  ASSERT_GT(bytes, 3 * size);
  LocalServer server;
  server.publish(honest, {scheme});
  for (const LookupOptions& options : {trusting(), LookupOptions()}) {
    const Fetched fetched = get(server, {"key7", "none"}, options);
    EXPECT_EQ(fetched.answers[0].records, (Records{{"key7", "value7"}}));
    EXPECT_FALSE(fetched.answers[1].found);
  }
  std::string other_csv = csv;
  other_csv[csv.find("value7\n")] = 'V';
  const Bytes other = signed_table(other_csv)->slots().all();
  ASSERT_EQ(other.size(), bytes);
  const auto at_record = [](ByteSpan data) { return &data[text_of(data).find("\x07value7") + 1]; };
  for (const auto& [what, lie] : std::map<std::string, std::function<void(ByteSpan)>>{
           {"a changed record", [&](ByteSpan data) { *at_record(data) = 'V'; }},
           {"a removed record", [&](ByteSpan data) { *(at_record(data) - 2) = 'x'; }},
           {"other slots",
            [&](ByteSpan data) { std::ranges::rotate(data, data.subspan(size).begin()); }},
           {"another version's", [&](ByteSpan data) { std::ranges::copy(other, data.begin()); }}}) {
    Snapshot forged(with_changed_data(*honest.base, lie));
    forged.head = honest.head;
    LocalServer liar;
    liar.publish(forged, {scheme});
    EXPECT_THAT([&] { get(liar, {"key7"}, trusting()); }, is_refused("failed its check")) << what;
    EXPECT_THAT([&] { forged.base->verify(); }, is_refused("in slot")) << what;
  }
}

INSTANTIATE_TEST_SUITE_P(Schemes, SignedUnder, ::testing::ValuesIn(scheme_names()),
                         [](const auto& info) { return std::string(info.param); });

TEST(Signed, EveryLayoutIsReadAndIsReproducible) {
  const std::string hash(40, 'A');
  const std::string big = random_bytes(3 * kMiB);  // a slot of it is signed in pieces
  for (const auto& [key, make] : std::map<std::string, std::function<SharedDatabase(BuildOptions)>>{
           {"key7", [](const auto& given) { return build("t.csv", numbered_csv(90000), given); }},
           {"key8",
            [](auto given) {
              given.sorted = true;
              return build("t.csv", numbered_csv(900), given);
            }},
           {hash, [&](const auto& given) { return build("h.txt", hash + ":7\n", given); }},
           {"41",
            [&](auto given) {
              given.record_size = 24;
              return build("a", big, given);
            }},
           {"b",
            [&](const auto& given) { return build_files({{"a", big}, {"b", big + "x"}}, given); }},
           {"5", [](auto given) {
              given.layout = "ct-log";
              return build("log", base64_lines(numbered_leaves(300)), given);
            }}}) {
    SCOPED_TRACE(key);
    const SharedDatabase database = make(with_signing());
    database->verify();
    EXPECT_EQ(database->manifest().version(), make(with_signing())->manifest().version());
    EXPECT_GT(database->manifest().layout_revision(), 1) << "release 0.1 must refuse it by name";
    LocalServer server;
    server.publish(with_head(database), {"trivial"});
    const KeptAnswer got = get(server, {key}, trusting()).answers[0];
    const KeptAnswer plain = read_key(*make({}), key);
    EXPECT_TRUE(got.found);
    EXPECT_TRUE(got.records == plain.records && got.bytes == plain.bytes &&
                got.proof == plain.proof);
  }
}

TEST(Signed, ItCostsUnderATenthMoreSlots) {
  for (const auto& [input, options] : std::vector<std::pair<std::string, BuildOptions>>{
           {numbered_csv(100000), {}}, {random_bytes(4 * kMiB), {.record_size = 256}}}) {
    EXPECT_LT(database_bytes(build("t.csv", input, with_signing(options))->manifest()),
              database_bytes(build("t.csv", input, options)->manifest()) * 11 / 10);
  }
}

TEST(Signed, AnotherPublishersOrAnUnsignedDatabaseIsRefusedBeforeAnyQuery) {
  const std::string csv = numbered_csv(50);
  const WallTime now = std::chrono::system_clock::now();
  const Snapshot honest = with_head(signed_table(csv));
  const auto under_its_head = [&](Snapshot snapshot) {
    snapshot.head = honest.head;
    return snapshot;
  };
  const SharedDatabase others = build("t.csv", csv, {.signing_key = publisher_key(2)});
  for (const auto& [cause, snapshot] : std::vector<std::pair<std::string, Snapshot>>{
           {"not signed", build("t.csv", csv)},
           {"not signed", honest.base},
           {"another key", with_head(others, now, 2)},
           {"signed as \"other\"", with_head(honest, now, 1, "other")},
           {"expired", with_head(honest, now - std::chrono::hours(24))},
           {"not the version", with_head(others)},
           {"not the version", under_its_head(build("t.csv", csv))},
           {"not the version", under_its_head(signed_table(numbered_csv(49)))}}) {
    LocalServer server;
    server.publish(snapshot, {"lwe"});
    EXPECT_THAT([&] { get(server, {"key1"}, trusting()); }, is_refused(cause));
    EXPECT_THAT(server.take_transcript(), ElementsAre("describe"));
  }
}

TEST(Signed, EitherOfTwoKeysWillDo) {
  LookupOptions options = trusting();
  options.publisher.keys.push_back(publisher_key(2)->public_key());
  for (const uint8_t key : {uint8_t{1}, uint8_t{2}}) {
    LocalServer server;
    server.publish(with_head(build("t.csv", numbered_csv(5), {.signing_key = publisher_key(key)}),
                             std::chrono::system_clock::now(), key),
                   {"trivial"});
    EXPECT_TRUE(get(server, {"key1"}, options).answers[0].found);
  }
}

TEST(Signed, NothingInADescriptionOrADeltaCanChange) {
  const Snapshot base = with_head(signed_table(numbered_csv(3000)));
  const Snapshot first = signed_delta(base, "key,value\nkey1,first\n");
  const Snapshot second = signed_delta(first, "key,value\nkey1,second\n", "key2\n");
  LocalServer server;
  server.publish(first, {"lwe"});
  const v1::Database earlier = server.describe({}).databases(0);
  server.publish(second, {"lwe"});
  const Fetched fetched = get(server, {"key1", "key2", "key3"}, trusting());
  EXPECT_EQ(fetched.answers[0].records, (Records{{"key1", "second"}}));
  EXPECT_FALSE(fetched.answers[1].found);
  EXPECT_TRUE(fetched.answers[2].found);
  for (const Lie& lie :
       std::vector<Lie>{[](auto& d) {
                          *d.mutable_manifest() = d.base().manifest();
                          d.clear_base();
                        },
                        [](auto& d) { d.clear_base(); },
                        [&](auto& d) { *d.mutable_manifest() = earlier.manifest(); },
                        [&](auto& d) { *d.mutable_head() = base.head.value_or(v1::SignedHead()); },
                        [](auto& d) {
                          d.mutable_base()->mutable_manifest()->mutable_table()->set_home_slots(1);
                        },
                        [](auto& d) { d.mutable_head()->mutable_head()->clear_delta_hash(); },
                        [](auto& d) { d.mutable_head()->mutable_head()->set_expires(UINT64_MAX); },
                        [](auto& d) { d.mutable_head()->mutable_head()->set_serial(UINT64_MAX); },
                        [](auto& d) { d.mutable_head()->clear_signature(); },
                        [](auto& d) { d.set_name("other"); }}) {
    tell(server, lie);
    server.take_transcript();
    EXPECT_THAT([&] { get(server, {"key1"}, trusting()); }, is_refused("--publisher-key"));
    EXPECT_THAT(server.take_transcript(), ElementsAre("describe"));
  }
  Snapshot forged(second.base, with_changed_data(*second.delta, [](ByteSpan data) {
                    data[text_of(data).find("second")] = 'S';
                  }));
  forged.head = second.head;
  LocalServer liar;
  liar.publish(forged, {"lwe"});
  EXPECT_THAT([&] { get(liar, {"key3"}, trusting()); }, is_refused("failed its check"));
}

TEST(Signed, ACatalogCannotChange) {
  LocalServer server;
  server.publish(with_head(build("t.csv", numbered_csv(900), with_signing({.sorted = true}))),
                 {"lwe"});
  EXPECT_TRUE(get(server, {"key7"}, trusting()).answers[0].found);
  Bytes forged;
  server.on_catalog = [&](Bytes& catalog) {
    catalog.back() ^= 1U;
    forged = catalog;
  };
  EXPECT_THAT([&] { get(server, {"key7"}, trusting()); }, is_refused());
  tell(server, [&](v1::Database& described) {
    described.mutable_manifest()->set_catalog_hash(std::string(text_of(sha256({forged}))));
  });
  EXPECT_THAT([&] { get(server, {"key7"}, trusting()); }, is_refused("not the version"));
}

TEST(Signed, EveryBucketOfABatchIsChecked) {
  const Snapshot honest =
      with_head(signed_table(numbered_csv(3000), {.slot_size = 256, .batch = 16}));
  std::vector<std::string> keys(16);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = concat("key", i);
  // Only the copies in the buckets are changed, so single look-ups still work.
  Snapshot forged(with_changed_data(*honest.base, [&](ByteSpan data) {
    for (size_t at = database_bytes(honest.base->manifest());
         (at = text_of(data).find("value", at)) < data.size();) {
      data[at] = 'V';
    }
  }));
  forged.head = honest.head;
  LocalServer server;
  server.publish(honest, {"lwe"});
  EXPECT_EQ(get(server, keys, trusting()).answers[9].records, (Records{{"key9", "value9"}}));
  EXPECT_EQ(server.batches_opened, 1);
  server.publish(forged, {"lwe"});
  EXPECT_TRUE(get(server, {"key9"}, trusting()).answers[0].found);
  EXPECT_THAT([&] { get(server, keys, trusting()); }, is_refused("failed its check"));
}

class SignedPartitions : public ::testing::Test {
 protected:
  SignedPartitions() { server_.publish(base_, {"trivial"}); }

  Records records(const std::string& partition, const std::string& key) {
    return get(server_, {key}, trusting({.partition = partition})).answers[0].records;
  }

  v1::Database described(const std::string& partition) const {
    v1::DescribeRequest request;
    request.set_partition(partition);
    return server_.registry.describe(request).databases(0);
  }

  v1::PartitionList listed() {
    LocalDriver driver({borrowed(server_)});
    return fetch_partition_list(driver, trusting()).partitions();
  }

  Snapshot base_ = with_head(signed_table("k,p\n1,b\n1,d\n2,d\n3,f\n4,\n", {.partition = "p"}));
  LocalServer server_;
};

TEST_F(SignedPartitions, EachIsProvenAndSoIsEachAbsence) {
  base_.base->verify();
  EXPECT_EQ(records("b", "1"), (Records{{"1", "b"}}));
  EXPECT_EQ(records("", "4"), (Records{{"4", ""}}));
  EXPECT_THAT(records("f", "1"), IsEmpty());
  for (const char* absent : {"a", "c", "dd", "g"}) {
    EXPECT_THAT([&] { records(absent, "1"); }, fails(ErrorKind::kNotFound, "no such partition"));
  }
  server_.publish(signed_delta(base_, "k,p\n2,c\n", "3\n"), {"trivial"});
  EXPECT_EQ(records("c", "2"), (Records{{"2", "c"}}));
  EXPECT_THAT(records("c", "1"), IsEmpty());
  EXPECT_THAT(records("d", "2"), IsEmpty());
  EXPECT_THAT([&] { records("f", "3"); }, fails(ErrorKind::kNotFound, "no such partition"));
  EXPECT_EQ(listed().entries_size(), 4);
}

TEST_F(SignedPartitions, NoneCanBeDeniedSwappedOrMadeUp) {
  const v1::PartitionProof own = described("b").partition_proof();
  for (const Lie& lie :
       std::vector<Lie>{[&](auto& d) { d = described("a"); }, [&](auto& d) { d = described("c"); },
                        [&](auto& d) {
                          d = described("c");
                          d.mutable_partition_proof()->mutable_link()->set_value("a");
                        },
                        [&](auto& d) {
                          d = described("a");
                          d.clear_partition_proof();
                        },
                        [&](auto& d) {
                          d = described("d");
                          d.set_partition("b");
                        },
                        [&](auto& d) {
                          d = described("d");
                          d.set_partition("b");
                          *d.mutable_partition_proof() = own;
                        },
                        [&](auto& d) { *d.mutable_manifest() = base_.base->manifest(); },
                        [](auto& d) { d.mutable_partition_proof()->add_path("short"); }}) {
    tell(server_, lie);
    EXPECT_THAT([&] { records("b", "1"); }, is_refused("--publisher-key"));
  }
  tell(server_, [](v1::Database& d) { d.set_partition("c"); });
  EXPECT_THAT([&] { records("c", "1"); }, is_refused("was not signed"));
  tell(server_, [](v1::Database& d) { d.mutable_partitions()->mutable_entries()->RemoveLast(); });
  EXPECT_THAT([&] { listed(); }, is_refused("list of partitions"));
}

// Under XOR, one party can turn the answer into any other, with check bytes to match.
TEST(Signed, OneLyingPartyOfTwoCannotForgeAnAnswer) {
  for (const bool is_signed : {false, true}) {
    LocalParties parties;
    const BuildOptions options = is_signed ? with_signing() : BuildOptions();
    const SharedDatabase honest = build("h.txt", std::string(40, 'A') + ":7\n", options);
    Bytes change = build("h.txt", std::string(40, 'B') + ":7\n", options)->slots().all();
    xor_into(change, honest->slots().all());
    parties.database = is_signed ? with_head(honest) : Snapshot(honest);
    parties.start(2, {"chor"});
    parties.servers[1].on_response = [&](v1::Frame& frame) {
      xor_into(writable_bytes_of(*frame.mutable_data()).first(change.size()), change);
    };
    const auto is_found = [&](const LookupOptions& trust) {
      return get(parties.connections, {std::string(40, 'A')}, trust).answers[0].found;
    };
    if (is_signed) {
      EXPECT_THAT([&] { is_found(trusting()); }, is_refused("failed its check"));
    } else {
      EXPECT_FALSE(is_found({})) << "the lie must work where nothing is signed";
    }
  }
}

TEST(Signed, APartyWithAnUnsignedCopyIsALiarAndRenewalsMayDiffer) {
  LocalParties parties;
  parties.database = with_head(signed_table(numbered_csv(3000)));
  parties.options = trusting(parties.options);
  parties.start(2, {"goldberg"});
  const Snapshot renewed =
      with_head(parties.database, std::chrono::system_clock::now() + std::chrono::hours(1));
  parties.servers[1].registry.renew("test", renewed.head.value_or(v1::SignedHead()));
  EXPECT_THAT(parties.expect_right().left_out, IsEmpty());
  const Snapshot plain = build("t.csv", numbered_csv(3000));
  parties.servers[1].publish(plain, {"goldberg"}, {.party = 2, .parties = 2});
  EXPECT_THAT([&] { parties.expect_right(); }, is_refused("not signed"));
  parties.start(3, {"goldberg"});
  parties.options.threshold = 1;
  tell(parties.servers[0], [](v1::Database& described) { described.clear_head(); });
  EXPECT_THAT(parties.expect_right().liars, ElementsAre("0"));
}

}  // namespace
}  // namespace blindfetch::testing
