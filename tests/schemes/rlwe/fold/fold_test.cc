// What `fold` promises beyond the conformance suite: its tree, parameters, seeds and keys.
#include <gtest/gtest.h>

#include <set>

#include "blindfetch/v1/fold.pb.h"
#include "schemes/api/elements.h"
#include "schemes/api/scheme_client.h"
#include "schemes/rlwe/fold/params.h"
#include "tests/schemes/samples.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::fold {
namespace {

using namespace blindfetch::testing;
using ::testing::ElementsAre;

std::vector<size_t> lengths(const Tree& tree, size_t level) {
  std::vector<size_t> all;
  for (const Tree::Node& node : tree.level(level)) all.push_back(node.length());
  return all;
}

TEST(FoldingTree, IsThatOfThePapersFigures) {
  EXPECT_THAT(Tree(4, 1).fold(9), ElementsAre(2, 4 + 1));  // 0010 and 0100
  const Tree whole(15, kMostDepth);
  EXPECT_THAT(lengths(whole, 1), ElementsAre(256, 128));
  EXPECT_THAT(lengths(whole, 2), ElementsAre(16, 16, 16, 8));
  ASSERT_EQ(whole.depth(), 4);
  EXPECT_EQ(lengths(whole, 4), std::vector<size_t>(15, 2));
  EXPECT_EQ(Tree(15, 1).length(1), 384);
}

// The paper's algorithm 3, in the clear.
std::vector<int> unfolded(const Tree& tree, const std::vector<int>& folded, size_t level = 0,
                          size_t index = 0) {
  const Tree::Node& node = tree.level(level)[index];
  if (level == tree.depth()) return {&folded[node.offset], &folded[node.offset] + node.length()};
  std::vector<int> left = unfolded(tree, folded, level + 1, node.first_child);
  if (!node.splits) return left;
  const std::vector<int> right = unfolded(tree, folded, level + 1, node.first_child + 1);
  std::vector<int> string;
  for (const int a : left) {
    for (const int b : right) string.push_back(a * b);
  }
  return string;
}

TEST(FoldingTree, UnfoldingUndoesFoldingAtEveryDepth) {
  for (uint32_t bits = 0; bits <= 9; ++bits) {
    for (size_t depth = 0; depth <= 4; ++depth) {
      const Tree tree(bits, depth);
      for (size_t wanted = 0; wanted < size_t{1} << bits; ++wanted) {
        std::vector<int> folded(tree.length(tree.depth()));
        for (const uint32_t one : tree.fold(wanted)) folded.at(one) = 1;
        std::vector<int> expected(size_t{1} << bits);
        expected[wanted] = 1;
        ASSERT_EQ(unfolded(tree, folded), expected);
      }
    }
  }
}

TEST(Fold, EveryChoiceIsOneThatAClientAccepts) {
  for (const uint32_t level : kSecurityLevels) {
    for (const uint64_t slot_size : {9UL, 264UL, 16 * kKiB, kMiB}) {
      for (const uint64_t size : {1UL, kMiB, kGiB, 64 * kGiB}) {
        const v1::Manifest manifest = shaped(divide_up(size, slot_size), slot_size);
        const Params chosen = Params::choose(manifest, {.security = level});
        EXPECT_GE(chosen.chain().security(), level);
        EXPECT_EQ(Params::parse(manifest, chosen.serialize()).shape(), chosen.shape());
      }
    }
  }
}

TEST(Fold, AQueryAndItsReplyAreWithinThePapersBytes) {
  const Params params =
      Params::choose(shaped(128 * kMiB / 256, 256), {.given = {{fold::kDepthOption, 2}}});
  EXPECT_EQ(params.tree().level(2).size(), 4);
  EXPECT_LE(params.sizes().query + params.sizes().reply, 423000);
}

TEST(Fold, AShapeThatCannotWorkIsRefusedWithTheReason) {
  EXPECT_THAT(
      [] {
        Params::choose(shaped(1 << 26, 256),
                       {.given = {{kAggregationOption, 1}, {fold::kDepthOption, 0}}});
      },
      fails(ErrorKind::kInput, "--depth"));
  EXPECT_THAT([] { Params::choose(shaped(100, 16 * kGiB), {}); },
              fails(ErrorKind::kInput, "a reply would take"));
  EXPECT_THAT([] { named_schemes({"lwe"}, {.given = {{fold::kDepthOption, 1}}}); },
              fails(ErrorKind::kInput, "--depth applies to fold"));
}

class FoldServer : public ::testing::Test {
 protected:
  FoldServer() { server_.publish(sample_.database, {"fold"}, kOptions); }

  static inline const SchemeOptions kOptions{
      .given = {{kAggregationOption, 1}, {fold::kDepthOption, 2}}};
  Sample sample_ = array_sample(random_bytes(size_t{300} * 248), 248, {42});
  Params params_ = Params::choose(sample_.database->manifest(), kOptions);
  LocalServer server_;
};

TEST_F(FoldServer, BadParametersAreRefusedBeforeAnythingIsSent) {
  using Change = std::function<void(v1::FoldParameters&)>;
  const std::vector<std::pair<Change, const char*>> changes{
      {[](auto& p) { p.set_degree(4096); }, "weaker than 128-bit"},
      {[](auto& p) { p.add_primes(kPrimes[6]); }, "weaker than 128-bit"},
      {[](auto& p) { p.set_primes(1, 65537); }, "ring"},
      {[](auto& p) { p.set_special_prime(0); }, "ring"},
      {[](auto& p) { p.mutable_primes()->RemoveLast(); }, "may not decode"},
      {[](auto& p) { p.clear_primes(); }, "may not decode"},
      {[](auto& p) { p.set_aggregation(0); }, "aggregation"},
      {[](auto& p) { p.set_aggregation(UINT64_MAX); }, "aggregation"},
      {[](auto& p) { p.set_period(0); }, "period"},
      {[](auto& p) { p.set_period(48); }, "period"},
      {[](auto& p) { p.set_period(8192); }, "period"},
      {[](auto& p) { p.set_period(2); }, "longer than its period"},
      {[](auto& p) { p.set_depth(4); }, "depth"},
      {[](auto& p) { p.set_depth(UINT32_MAX); }, "depth"}};
  for (const auto& change : changes) {
    server_.on_describe = [&](v1::DescribeResponse& description) {
      change_parameters(description, change.first);
    };
    EXPECT_THAT([&] { get(server_, {"1"}); }, fails(ErrorKind::kVerification, change.second));
    EXPECT_THAT(server_.take_transcript(), ElementsAre("describe"));
  }
}

TEST_F(FoldServer, AQueryIsOneCiphertextAndNoSeedIsUsedTwice) {
  std::map<v1::Kind, std::string> sent;
  server_.on_request = [&](const v1::Frame& frame) { sent[frame.kind()] += frame.data(); };
  get(server_, {"1", "1"});
  std::set<std::string> seeds;
  size_t at = 0;
  const auto take = [&](v1::Kind kind, size_t count, size_t each) {
    for (; count > 0; --count, at += each) seeds.insert(sent[kind].substr(at, rlwe::kSeedBytes));
  };
  const size_t primes = params_.shape().primes;
  take(v1::KIND_KEYS, primes, params_.rotation_key_bytes() / primes);
  take(v1::KIND_KEYS, primes - 1, params_.square_key_bytes() / (primes - 1));
  EXPECT_EQ(std::exchange(at, 0), sent[v1::KIND_KEYS].size());
  take(v1::KIND_QUERY, 2, params_.chain().seeded_bytes());
  EXPECT_EQ(at, sent[v1::KIND_QUERY].size());
  EXPECT_EQ(seeds.size(), (2 * primes) + 1);
}

TEST_F(FoldServer, GarbageInTheSameScanSpoilsNoOtherReply) {
  const v1::Database database = server_.describe({}).databases(0);
  const auto stream = server_.fetch(open_message(database, database.offers(0)));
  std::optional<Batcher::DeviceLock> hold = server_.batcher.lock_devices();
  stream->send({0, v1::KIND_KEYS}, Bytes(params_.sizes().keys, 0xFF));
  stream->send({0, v1::KIND_QUERY}, Bytes(params_.sizes().query, 0xFF));
  server_.before_read = [&] { hold.reset(); };
  EXPECT_EQ(get(server_, sample_.keys).answers[0].bytes, sample_.answers[0].bytes);
}

// Tiles then hold a few rows of a group, and are read from disk.
TEST(Fold, ServesFromLessMemoryThanItsImportedForm) {
  const Sample sample = array_sample(random_bytes(size_t{1 << 16} * 248), 248, {0, 40000, 65535});
  LocalServer server(plain_cpu(), {}, {.memory = 120 * kMiB});
  server.publish(sample.database, {"fold"}, {.given = {{fold::kDepthOption, 2}}});
  EXPECT_GT(server.batcher.placement().disk, 0);
  const Fetched fetched = get(server, sample.keys);
  for (size_t i = 0; i < 3; ++i) EXPECT_EQ(fetched.answers[i].bytes, sample.answers[i].bytes);
}

}  // namespace
}  // namespace blindfetch::fold
