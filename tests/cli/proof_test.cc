// `blindfetch proof` against real servers.
#include <gtest/gtest.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "proto/base64.h"
#include "tests/cli/expect.h"
#include "tests/support/logs.h"

namespace blindfetch::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using Key = std::shared_ptr<EVP_PKEY>;

std::string public_der(const Key& key) {
  std::string der(static_cast<size_t>(i2d_PUBKEY(key.get(), nullptr)), 0);
  uint8_t* next = writable_bytes_of(der).data();
  i2d_PUBKEY(key.get(), &next);
  return der;
}

// At the time 0x0102030405, and under 256 leaves.
json signed_head(const Key& key, uint8_t size, const Digest& root) {
  Bytes message{0, 1, 0, 0, 0, 1, 2, 3, 4, 5, 0, 0, 0, 0, 0, 0, 0, size};
  append(message, root);
  Bytes signature(1024);
  size_t length = signature.size() - 4;
  const std::shared_ptr<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get());
  EVP_DigestSign(context.get(), &signature[4], &length, message.data(), message.size());
  signature.resize(4 + length);
  signature[0] = 4;
  signature[1] = EVP_PKEY_is_a(key.get(), "RSA") == 1 ? 1 : 3;
  signature[2] = static_cast<uint8_t>(length / 256);
  signature[3] = static_cast<uint8_t>(length);
  return {{"tree_size", size},
          {"timestamp", 0x0102030405},
          {"sha256_root_hash", to_base64(root)},
          {"tree_head_signature", to_base64(signature)}};
}

class ProofProgram : public ::testing::Test {
 protected:
  std::span<const std::string> first(size_t size) const { return std::span(leaves_).first(size); }

  Finished proof(Command words, size_t size) const {
    words.insert(words.begin(), {"proof", "--tree-size", concat(size), "--root",
                                 to_base64(plain_root(first(size)))});
    return server_.client(words);
  }

  void expect_proof(const Finished& finished, size_t size, size_t index) const {
    ASSERT_EQ(finished.code, 0) << finished.err;
    const merkle::Proof expected = plain_proof(first(size), index);
    json path = json::array();
    for (const Digest& node : expected.path) path.push_back(to_hex(node));
    json got = json::parse(finished.out);
    got.erase("key");
    EXPECT_EQ(got, (json{{"found", true},
                         {"verified", true},
                         {"leaf_index", index},
                         {"tree_size", size},
                         {"leaf_hash", to_hex(expected.leaf)},
                         {"root_hash", to_hex(plain_root(first(size)))},
                         {"path", path}}));
  }

  Folder folder_;
  Leaves leaves_ = numbered_leaves(200);
  Command serve_{folder_.write("log.txt", base64_lines(leaves_)), "--layout", "ct-log", "--scheme",
                 "lwe,xpir,seal,goldberg,trivial"};
  Served server_{serve_ + Command{"--party", "1/2"}};
};

TEST_F(ProofProgram, FetchesByHashOrIndexWithEveryScheme) {
  const Digest leaf = plain_proof(leaves_, 77).leaf;
  for (const char* scheme : {"lwe", "xpir", "seal", "trivial"}) {
    expect_proof(proof({to_hex(leaf), "--json", "--scheme", scheme}, 200), 200, 77);
  }
  const Served other(serve_ + Command{"--party", "2/2"});
  expect_proof(proof({to_base64(leaf), "--json", "--server", other.address}, 200), 200, 77);
  expect_proof(proof({"199", "--json"}, 200), 200, 199);
  EXPECT_THAT(proof({"5"}, 200).out, HasSubstr("leaf 5 of 200: verified\n"));
  EXPECT_THAT(server_.client({"get", "5"}).out, HasSubstr("not verified"));
  const Finished absent = proof({to_hex(Digest{}), "200"}, 200);
  EXPECT_EQ(absent.code, 1);
  EXPECT_THAT(absent.out, HasSubstr("\n200: not found\n"));
}

TEST_F(ProofProgram, AnEarlierHeadHasItsOwnProofs) {
  for (const size_t size : {1U, 64U, 131U}) {
    expect_proof(proof({concat(size / 3), "--json"}, size), size, size / 3);
    EXPECT_EQ(proof({concat(size)}, size).code, 1);
  }
  EXPECT_EQ(proof({"0"}, 0).code, 1);
}

TEST_F(ProofProgram, AnotherRootOrSizeVerifiesNothing) {
  const auto against = [&](const Digest& root, const char* size, const char* key = "3") {
    return server_.client({"proof", key, "--root", to_hex(root), "--tree-size", size});
  };
  for (const char* size : {"0", "100", "200"}) {
    expect_error(against(Digest{}, size), 4, "does not have the root");
    expect_error(against(Digest{}, size, "999"), 4, "does not have the root");
  }
  expect_error(against(plain_root(leaves_), "199"), 4, "does not have the root");
  expect_error(against(plain_root(leaves_), "201"), 4, "does not have the root");
  expect_error(against(Digest{}, "201"), 3, "has 200 leaves");
  expect_error(against(Digest{}, "-1"), 2, "--tree-size");
  expect_error(server_.client({"proof", "3", "--root", "abc", "--tree-size", "5"}), 2, "--root");
  expect_error(server_.client({"proof", "3"}), 2, "give one pair");
  expect_error(proof({"leaf3"}, 200), 2, "neither");
  const Served table({folder_.write("t.csv", numbered_csv(3))});
  expect_error(table.client({"proof", "0", "--root", to_hex(Digest{}), "--tree-size", "1"}), 2,
               "only ct-log");
}

TEST_F(ProofProgram, ASignedHeadNeedsItsLogsKey) {
  const auto with = [&](const json& head, const std::string& key) {
    return server_.client({"proof", "9", "--json", "--sth", folder_.write("sth", head.dump()),
                           "--log-key", folder_.write("key", key)});
  };
  const Key stranger(EVP_EC_gen("P-256"), EVP_PKEY_free);
  for (const Key& key :
       {Key(EVP_EC_gen("P-256"), EVP_PKEY_free),
        Key(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", size_t{2048}), EVP_PKEY_free)}) {
    const json head = signed_head(key, 150, plain_root(first(150)));
    const std::string der = public_der(key);
    const std::string line = to_base64(bytes_of(der)) + '\n';
    for (const std::string& form :
         {der, line, concat("-----BEGIN PUBLIC KEY-----\n", line, "-----END PUBLIC KEY-----\n")}) {
      expect_proof(with(head, form), 150, 9);
    }
    expect_error(with(head, public_der(stranger)), 4, "not signed");
    expect_error(with(head, "junk"), 2, "--log-key");
    for (const char* name : {"tree_size", "timestamp"}) {
      json changed = head;
      changed[name] = 151;
      expect_error(with(changed, der), 4, "not signed");
      changed.erase(name);
      expect_error(with(changed, der), 2, name);
    }
  }
}

}  // namespace
}  // namespace blindfetch::testing
