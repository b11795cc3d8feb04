// Hidden records: what a client gets of them, what a file shows of them, and what a server sees.
#include <gtest/gtest.h>

#include "base/text.h"
#include "client/cache/folder_cache.h"
#include "ingest/hidden_records.h"
#include "schemes/api/scheme_client.h"
#include "server/evaluation.h"
#include "server/key_quota.h"
#include "server/limits.h"
#include "tests/support/errors.h"
#include "tests/support/forgery.h"
#include "tests/support/local_parties.h"
#include "tests/support/publishers.h"

namespace blindfetch::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;
using Records = std::vector<Record>;

SharedDatabase hidden_table(const std::string& csv, const BuildOptions& options = {}) {
  return build("t.csv", csv, with_hiding(options));
}

std::string hash_line(size_t number, uint64_t count) {
  const std::string digits = to_hex(sha256({bytes_of(std::array{number})})).substr(0, 40);
  return count == 0 ? digits : concat(digits, ':', count, '\n');
}

// Every run of 12 bytes that has few zeros, and so is no padding.
std::set<std::string> runs_in(const ByteSource& source) {
  const std::string bytes(text_of(source.all()));
  std::set<std::string> runs;
  for (size_t at = 0; at + 12 <= bytes.size(); ++at) {
    const std::string run = bytes.substr(at, 12);
    if (std::ranges::count(run, '\0') < 2) runs.insert(run);
  }
  return runs;
}

bool share_a_run(const ByteSource& one, const ByteSource& other) {
  const std::set<std::string> runs = runs_in(one);
  return std::ranges::any_of(runs_in(other), [&](const auto& run) { return runs.contains(run); });
}

class Hidden : public ::testing::Test {
 protected:
  Hidden() { server_.registry.set_secret(owner_secret()); }

  LocalServer server_;
};

class HiddenUnder : public Hidden, public ::testing::WithParamInterface<std::string_view> {};

TEST_P(HiddenUnder, EveryKeyIsRightAndCostsTheSame) {
  const std::string scheme(GetParam());
  const BuildOptions options = with_hiding(with_signing());
  const Snapshot base = with_head(build("t.csv", numbered_csv(200) + "key1,again\n", options));
  server_.publish(with_head(with_changes(base, "u.csv", "key,value\nnew,x\n", "key2\n", options)),
                  {scheme});
  std::vector<std::string> usual;
  for (const auto& [key, records] :
       std::map<std::string, Records>{{"key1", {{"key1", "value1"}, {"key1", "again"}}},
                                      {"key2", {}},
                                      {"new", {{"new", "x"}}},
                                      {"none", {}}}) {
    EXPECT_EQ(get(server_, {key}, trusting({.scheme = scheme})).answers[0].records, records) << key;
    const std::vector<std::string> transcript = server_.take_transcript();
    EXPECT_THAT(transcript, Contains(StartsWith("evaluate")).Times(1));
    if (usual.empty()) usual = transcript;
    EXPECT_EQ(transcript, usual);
  }
}

INSTANTIATE_TEST_SUITE_P(Schemes, HiddenUnder, ::testing::ValuesIn(scheme_names()),
                         [](const auto& info) { return std::string(info.param); });

TEST_F(Hidden, TheWholeFileShowsNothingOfTheRecords) {
  std::string csv = "number,name,kind\n";
  std::string list;
  for (size_t i = 0; i < 300; ++i) {
    csv += concat("+41790000", i + 100, ",Caller number ", i, ",k", i % 2, '\n');
    list += hash_line(i, i + 1);
  }
  for (const auto& [input, options] : std::vector<std::pair<std::string, BuildOptions>>{
           {csv, {.partition = "kind"}}, {list, {}}}) {
    const SharedDatabase hidden = build("t", input, with_hiding(options));
    hidden->verify();
    const SharedDatabase plain = build("t", input, options);
    EXPECT_EQ(plain_form(hidden, owner_secret().get()).base->data().all(), plain->data().all());
    EXPECT_TRUE(share_a_run(plain->slots(), plain->data()))
        << "the comparison must be able to fail";
    EXPECT_FALSE(share_a_run(plain->slots(), hidden->data()));
    EXPECT_FALSE(share_a_run(plain->update_data(), hidden->data()));
    EXPECT_THAT([&] { plain_form(hidden, owner_secret(2).get()); }, fails(ErrorKind::kInput));
  }
}

TEST_F(Hidden, NoEntryCanBeFollowedIntoAnotherVersionOrPartition) {
  const SharedDatabase first = hidden_table("k,p\na,x\nb,x\n", {.partition = "p"});
  const SharedDatabase second = hidden_table("k,p\na,x\nb,x\nc,y\n", {.partition = "p"});
  EXPECT_FALSE(share_a_run(first->slots(), second->slots()));
  EXPECT_FALSE(share_a_run(first->slots(), first->partitions().at("x")->slots()));
  EXPECT_TRUE(
      share_a_run(first->slots(), hidden_table("k,p\na,x\nb,x\n", {.partition = "p"})->slots()));
}

TEST_F(Hidden, ARepeatedOrUnfitKeyCostsAnEvaluationLikeAnyOther) {
  server_.publish(build("h.txt", hash_line(1, 5) + hash_line(2, uint64_t{1} << 40U), with_hiding()),
                  {"lwe"});
  const std::string one = hash_line(1, 0);
  const Fetched distinct = get(server_, {one, hash_line(2, 0), hash_line(3, 0)});
  EXPECT_EQ(distinct.answers[0].records.at(0)[1], "5");
  EXPECT_EQ(distinct.answers[1].records.at(0)[1], "1099511627776");
  EXPECT_FALSE(distinct.answers[2].found);
  const std::vector<std::string> usual = server_.take_transcript();
  EXPECT_THAT(usual, Contains("evaluate 3 0"));
  std::set<std::string> elements;
  server_.on_evaluate = [&](const v1::EvaluateRequest& request, v1::EvaluateResponse& reply) {
    EXPECT_LT(request.ByteSizeLong() + reply.ByteSizeLong(), 400);
    for (size_t at = 0; at < 96; at += 32) elements.insert(request.blinded().substr(at, 32));
  };
  const Fetched odd = get(server_, {one, one, "no hash"});
  EXPECT_TRUE(odd.answers[1].found);
  EXPECT_THAT(odd.answers[2].unfit, Not(IsEmpty()));
  EXPECT_EQ(server_.take_transcript(), usual);
  EXPECT_EQ(elements.size(), 3);
}

TEST_F(Hidden, ManyKeysTakeSeveralEvaluations) {
  server_.publish(hidden_table(numbered_csv(1100)), {"trivial"});
  std::vector<std::string> keys(1100);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = concat("key", i);
  const Fetched fetched = get(server_, keys);
  for (size_t i = 0; i < keys.size(); ++i) {
    EXPECT_EQ(fetched.answers[i].records, (Records{{keys[i], concat("value", i)}}));
  }
  EXPECT_THAT(server_.take_transcript(),
              ::testing::IsSupersetOf({"evaluate 1024 76", "evaluate 76 0"}));
}

TEST_F(Hidden, ABatchFetchesThemSignedAndUnderADelta) {
  const BuildOptions options = with_hiding(with_signing());
  const Snapshot base =
      with_head(hidden_table(numbered_csv(3000), with_signing({.slot_size = 256, .batch = 16})));
  server_.publish(with_head(with_changes(base, "u.csv", "", "key3\n", options)), {"lwe"});
  std::vector<std::string> keys(16);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = concat("key", i);
  const Fetched fetched = get(server_, keys, trusting());
  for (size_t i = 0; i < keys.size(); ++i) EXPECT_EQ(fetched.answers[i].found, i != 3);
  EXPECT_EQ(server_.batches_opened, 1);
}

TEST_F(Hidden, KeywordsPartitionsAndJsonWorkAsEver) {
  server_.publish(
      hidden_table("id,text\n1,red fox\n2,red hen\n", {.keywords = "text", .show = {"id"}}),
      {"trivial"});
  EXPECT_EQ(get(server_, {"hen red"}).answers[0].records, (Records{{"2"}}));
  EXPECT_THAT(server_.take_transcript(), Contains("evaluate 3 0"));
  const std::string line = R"({"k": "a", "p": "x"})";
  const Snapshot base = build("t.jsonl", line, with_hiding({.key = "k", .partition = "p"}));
  server_.publish(base, {"trivial"});
  EXPECT_EQ(get(server_, {"a"}, {.partition = "x"}).answers[0].records, (Records{{line}}));
  server_.publish(with_changes(base, "u.jsonl", R"({"k": "b", "p": "y"})", "", with_hiding()),
                  {"trivial"});
  EXPECT_TRUE(get(server_, {"b"}, {.partition = "y"}).answers[0].found);
  EXPECT_FALSE(get(server_, {"a"}, {.partition = "y"}).answers[0].found);
  EXPECT_TRUE(get(server_, {"a"}, {.partition = "x"}).answers[0].found);
}

TEST_F(Hidden, UpdatesGiveWhatAFreshBuildWould) {
  const std::string kept = hash_line(1, 1) + hash_line(2, 2);
  for (const auto& [before, upserts, deletes, after] : std::vector<std::array<std::string, 4>>{
           {"k,v\na,1\nb,2\nc,3\n", "k,v\nb,9\nd,4\n", "c", "k,v\na,1\nb,9\nd,4\n"},
           {kept + hash_line(3, 3), hash_line(4, 4), hash_line(3, 0), kept + hash_line(4, 4)}}) {
    for (const std::optional<uint64_t> batch : {std::optional<uint64_t>(), {8}}) {
      const BuildOptions options = with_hiding({.batch = batch});
      const std::string fresh = build("t", after, options)->manifest().version();
      const Snapshot first =
          with_changes(build("t", before, options), "u", upserts, "", with_hiding());
      const Snapshot second = with_changes(first, "u", upserts, deletes, with_hiding());
      ASSERT_TRUE(second.delta);
      second.delta->verify();
      EXPECT_EQ(with_changes(second, "u", upserts, "", with_hiding()).delta, second.delta);
      EXPECT_EQ(compacted(second, with_hiding())->manifest().version(), fresh);
      server_.publish(second, {"trivial"});
      EXPECT_FALSE(get(server_, {deletes}).answers[0].found);
      const Snapshot converted =
          with_changes(build("t", before, {.batch = batch}), "u", upserts, deletes, with_hiding());
      EXPECT_EQ(converted.manifest().version(), fresh);
    }
  }
}

TEST_F(Hidden, AWrongProofEndsTheLookUpBeforeAnyQuery) {
  server_.publish(hidden_table(numbered_csv(9)), {"trivial"});
  using Lie = std::function<void(const v1::EvaluateRequest&, v1::EvaluateResponse&)>;
  for (const Lie& lie : std::vector<Lie>{
           [](const auto& request, auto& reply) {
             reply = evaluate_keys(request, *owner_secret(2));
           },
           [](const auto& request, auto& reply) { reply.set_evaluated(request.blinded()); },
           [](const auto& /*request*/, auto& reply) { reply.Clear(); }}) {
    server_.on_evaluate = lie;
    EXPECT_THAT([&] { get(server_, {"key1"}); }, fails(ErrorKind::kVerification, "proof"));
    EXPECT_THAT(server_.take_transcript(), ElementsAre("describe", "evaluate 1 0"));
  }
}

TEST_F(Hidden, ASpoiltRecordIsAnErrorWithNoOtherAnswer) {
  File file = File::temporary();
  write_forged(
      *hidden_table("k,v\na,1\n"), 0, [](ByteSpan slot) { slot.back() ^= 1U; },
      [](v1::Manifest& manifest) { manifest.mutable_hiding()->clear_sealed_bytes(); }, file);
  server_.publish(std::make_shared<const Database>(std::move(file)), {"trivial"});
  LocalDriver driver({borrowed(server_)});
  const std::vector<std::string> keys{"b", "a"};
  EXPECT_THAT([&] { look_up(driver, {}, keys, [](const auto&... /*answer*/) { ADD_FAILURE(); }); },
              fails(ErrorKind::kVerification, "tampered"));
}

TEST_F(Hidden, ACachedCopyIsOfNoUseWithoutTheServer) {
  const Folder folder;
  const LookupOptions options{.cache = make_folder_cache(folder.path(), kMiB)};
  server_.publish(hidden_table(numbered_csv(9)), {"trivial"});
  get(server_, {"key1"}, options);
  server_.take_transcript();
  EXPECT_TRUE(get(server_, {"key2"}, options).answers[0].found);
  EXPECT_THAT(server_.take_transcript(), ElementsAre("describe", "evaluate 1 0", "close"));
  server_.on_evaluate = [](const auto&... /*call*/) { fail(ErrorKind::kUnavailable, "no more"); };
  EXPECT_THAT([&] { get(server_, {"key2"}, options); }, fails(ErrorKind::kUnavailable, "no more"));
}

TEST_F(Hidden, KeysAreEvaluatedAgainOnlyForAnotherSecret) {
  for (const uint8_t secret : {uint8_t{1}, uint8_t{2}}) {
    server_.registry.set_secret(owner_secret());
    server_.publish(hidden_table("k,v\na,1\n"), {"trivial"});
    server_.on_evaluate = [&](const auto&... /*call*/) {
      server_.registry.set_secret(owner_secret(secret));
      server_.publish(build("t.csv", "k,v\na,2\n", {.hiding_secret = owner_secret(secret)}),
                      {"trivial"});
    };
    EXPECT_EQ(get(server_, {"a"}).answers[0].records, (Records{{"a", "2"}}));
    EXPECT_THAT(server_.take_transcript(), Contains("evaluate 1 0").Times(secret));
  }
}

TEST(HiddenParties, OneEvaluatesAndAnotherStandsInForALiar) {
  LocalParties parties;
  parties.database = hidden_table(numbered_csv(100));
  parties.options.threshold = 1;
  parties.start(3, {"goldberg"});
  for (LocalServer& server : parties.servers) server.registry.set_secret(owner_secret());
  parties.expect_right();
  EXPECT_THAT(parties.servers[1].take_transcript(), Not(Contains(StartsWith("evaluate"))));
  parties.servers[0].on_evaluate = [](const auto& /*request*/, auto& reply) {
    reply.clear_proof();
  };
  EXPECT_THAT(parties.expect_right().liars, ElementsAre("0"));
  parties.servers[0].on_evaluate = [](const auto&... /*call*/) { KeyQuota(1).spend(1, 2, 0); };
  EXPECT_THAT([&] { parties.expect_right(); }, fails(ErrorKind::kUnavailable, "keys a day"));
}

TEST(Evaluation, ARequestOfAWrongSizeOrKeyIsRefused) {
  const auto secret = owner_secret();
  v1::EvaluateRequest request;
  EXPECT_THAT([&] { count_keys(request, secret.get()); }, fails(ErrorKind::kStale));
  request.set_public_key(std::string(text_of(secret->oprf().public_key())));
  EXPECT_THAT([&] { count_keys(request, nullptr); }, fails(ErrorKind::kStale));
  for (const size_t size : {0U, 33U, 1025U * 32}) {
    request.set_blinded(std::string(size, '\0'));
    EXPECT_THAT([&] { count_keys(request, secret.get()); }, fails(ErrorKind::kInput));
  }
  request.set_blinded(std::string(32, '\0'));
  EXPECT_THAT([&] { evaluate_keys(request, *secret); }, fails(ErrorKind::kInput, "identity"));
}

TEST(KeyQuotas, EachClientHasItsOwnForADay) {
  using std::chrono::hours;
  KeyQuota quota(10);
  const KeyQuota::Clock::time_point start;
  EXPECT_THAT([&] { quota.spend(1, 2, UINT64_MAX, start); },
              fails(ErrorKind::kUnavailable, "fewer"));
  quota.spend(1, 7, 3, start);
  EXPECT_THAT([&] { quota.spend(1, 2, 2, start + hours(1)); },
              fails(ErrorKind::kUnavailable, "has 3 left; its day ends in 23 h 0 min"));
  quota.spend(1, 3, 0, start + hours(1));
  quota.spend(1 + (1U << 16U), 10, 0, start + hours(2));
  EXPECT_THROW(quota.spend(1, 1, 0, start + hours(23)), OverLimit);
  quota.spend(1, 10, 0, start + hours(24));
  EXPECT_THROW(quota.spend(1 + (1U << 16U), 1, 0, start + hours(25)), OverLimit);
}

TEST(KeyQuotas, PastTheBoundOnClientsNobodyGoesUncounted) {
  KeyQuota quota(1, 32);
  size_t taken = 0;
  for (uint64_t client = 1000; client < 2000; ++client) {
    try {
      quota.spend(client, 1, 0);
      ++taken;
    } catch (const OverLimit&) {
      continue;
    }
  }
  EXPECT_EQ(taken, 34);
}

}  // namespace
}  // namespace blindfetch::testing
