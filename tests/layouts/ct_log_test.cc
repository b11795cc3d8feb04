// A log's proofs are RFC 6962's, at every size, by hash and by index.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "layouts/registry.h"
#include "proto/base64.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/logs.h"

namespace blindfetch::testing {
namespace {

using nlohmann::json;

std::string unhexed(const std::string& hex) {
  return std::string(text_of(from_hex(hex).value_or(Bytes())));
}
Digest hash_of(const std::string& hex) { return merkle::parse_hash(hex).value_or(Digest{}); }

merkle::Proof published(const json& vector) {
  merkle::Proof proof{vector["leaf_index"], vector["tree_size"], hash_of(vector["leaf_hash"])};
  for (const std::string node : vector["path"]) proof.path.push_back(hash_of(node));
  return proof;
}

void expect_proof(const Database& log, const merkle::Proof& proof) {
  EXPECT_EQ(read_key(log, concat(proof.index)).proof, proof);
  EXPECT_EQ(read_key(log, to_hex(proof.leaf)).proof, proof);
}

TEST(CtLog, GivesThePublishedRootsAndProofs) {
  const auto folder = public_data("rfc6962");
  if (!exists(folder)) GTEST_SKIP() << "rfc6962 is not in $BLINDFETCH_TEST_DATA";
  const json tree = json::parse(read_file(folder / "small_tree.json"));
  std::vector<SharedDatabase> logs;
  for (json entries = json::array(); const std::string root : tree["roots_by_tree_size"]) {
    logs.push_back(build("log.json", json{{"entries", entries}}.dump()));
    EXPECT_EQ(logs.back()->manifest().ct_log().root_hash(), unhexed(root));
    if (entries.size() == tree["leaves"].size()) break;
    entries.push_back(
        {{"leaf_input", to_base64(bytes_of(unhexed(tree["leaves"][entries.size()])))}});
  }
  ASSERT_EQ(logs.size(), 9);
  ASSERT_FALSE(tree["inclusion_proofs"].empty());
  for (const json& vector : tree["inclusion_proofs"]) {
    expect_proof(*logs[vector["tree_size"]], published(vector));
  }

  const json large = json::parse(read_file(folder / "large_tree_proof.json"));
  EXPECT_EQ(merkle::leaf_hash(bytes_of(unhexed(large["leaf"]))), hash_of(large["leaf_hash"]));
  EXPECT_EQ(merkle::root_of(published(large)), hash_of(large["root"]));
}

// The hashes are those of RFC 6962's definitions, computed with Python's hashlib.
TEST(CtLog, GivesKnownRootsAndProofs) {
  const SharedDatabase log = build_log(numbered_leaves(7));
  EXPECT_EQ(to_hex(bytes_of(log->manifest().ct_log().root_hash())),
            "4b6939132387c5bf27ebaf5ac122810ce866eb0c7bf44082364b35c06f713aa6");
  const merkle::Proof proof = read_key(*log, "6").proof.value_or(merkle::Proof());
  std::vector<std::string> path(proof.path.size());
  std::ranges::transform(proof.path, path.begin(), [](const Digest& node) { return to_hex(node); });
  EXPECT_THAT(path, ::testing::ElementsAre(
                        "04dce8407036aee2c73aa6527387ae71a36257934b17a77b006b95a42a5be0e1",
                        "86f9ec25a8a2b32a4bd733e04c213de63c8b0655bcb887b75cfd8b02691be0e5"));
}

TEST(CtLog, EveryLeafOfEverySmallLogHasItsProof) {
  for (size_t size = 0; size <= 70; ++size) {
    const Leaves leaves = numbered_leaves(size);
    const SharedDatabase log = build_log(leaves, size % 2 == 0 ? std::optional(200) : std::nullopt);
    EXPECT_EQ(log->manifest().ct_log().root_hash(), text_of(plain_root(leaves)));
    for (size_t i = 0; i < size; ++i) expect_proof(*log, plain_proof(leaves, i));
    EXPECT_FALSE(read_key(*log, concat(size)).found);
    EXPECT_FALSE(read_key(*log, "99999999999999999999999").found);
    EXPECT_FALSE(read_key(*log, to_hex(Digest{})).found);
  }
}

TEST(CtLog, ALargerLogFindsEveryLeafInAFewSlots) {
  const Leaves leaves = numbered_leaves(9001);
  const SharedDatabase log = build_log(leaves);
  EXPECT_LE(log->manifest().slots_per_lookup(), 6);
  for (const size_t i : {0U, 4095U, 4096U, 8191U, 8192U, 9000U}) {
    expect_proof(*log, plain_proof(leaves, i));
  }
  for (const std::string& leaf : leaves) {
    ASSERT_TRUE(read_key(*log, to_base64(merkle::leaf_hash(bytes_of(leaf)))).found);
  }
}

TEST(CtLog, ARepeatedLeafHasTheProofOfItsFirstIndex) {
  Leaves leaves(500, "again");
  leaves[0] = "once";
  const SharedDatabase log = build_log(leaves);
  expect_proof(*log, plain_proof(leaves, 1));
  EXPECT_EQ(read_key(*log, "499").proof, plain_proof(leaves, 499));
  EXPECT_EQ(log->manifest().slots_per_lookup(), 1);
}

TEST(CtLog, AProofShrinksToEveryEarlierTree) {
  const Leaves leaves = numbered_leaves(37);
  for (size_t size = 1; size <= leaves.size(); ++size) {
    for (size_t i = 0; i < size; ++i) {
      ASSERT_EQ(merkle::shrink(plain_proof(leaves, i), plain_proof(leaves, size - 1)),
                plain_proof(std::span(leaves).first(size), i));
    }
  }
}

TEST(CtLog, APathOfTheWrongLengthHasNoRoot) {
  merkle::Proof proof = plain_proof(numbered_leaves(6), 4);
  proof.path.emplace_back();
  EXPECT_EQ(merkle::root_of(proof), std::nullopt);
  proof.path.resize(1);
  EXPECT_EQ(merkle::root_of(proof), std::nullopt);
  EXPECT_EQ(merkle::root_of({1, 1}), std::nullopt);
}

TEST(CtLog, AManifestCatalogOrSlotThatContradictsTheRootIsRefused) {
  const SharedDatabase log = build_log(numbered_leaves(45));
  for (const auto& change : std::vector<std::function<void(v1::Manifest&)>>{
           [](auto& m) { m.set_record_count(UINT64_MAX); }, [](auto& m) { m.set_record_count(49); },
           [](auto& m) { m.set_slot_size(40); }, [](auto& m) { m.set_slot_size(kGiB); },
           [](auto& m) { m.mutable_ct_log()->set_home_slots(0); },
           [](auto& m) { m.mutable_ct_log()->set_hash_slots(UINT64_MAX); },
           [](auto& m) { m.mutable_ct_log()->mutable_root_hash()->pop_back(); },
           [](auto& m) { m.mutable_ct_log()->mutable_root_hash()->back() ^= 1; },
           [](auto& m) { m.mutable_catalog_hash()->back() ^= 1; }}) {
    v1::Manifest manifest = log->manifest();
    change(manifest);
    EXPECT_THAT([&] { open_layout(manifest)->set_catalog(log->catalog().all()); },
                fails(ErrorKind::kVerification));
  }
  const auto layout = open_layout(log->manifest());
  layout->set_catalog(log->catalog().all());
  const ByteSource zeros =
      ByteSource::holding(Bytes(log->manifest().slot_size() - kSlotCheckBytes));
  EXPECT_THAT([&] { layout->check_slots(layout->locate("3"), zeros); },
              fails(ErrorKind::kVerification, "root"));
}

}  // namespace
}  // namespace blindfetch::testing
