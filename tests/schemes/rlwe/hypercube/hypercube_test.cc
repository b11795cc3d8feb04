// What `xpir` and `seal` promise beyond the conformance suite: their parameters, secrets and keys.
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "blindfetch/v1/hypercube.pb.h"
#include "crypto/rlwe/cipher.h"
#include "kernels/cpu/cpu_device.h"
#include "schemes/api/elements.h"
#include "schemes/api/scheme_client.h"
#include "schemes/rlwe/hypercube/params.h"
#include "schemes/rlwe/seal/params.h"
#include "schemes/rlwe/xpir/params.h"
#include "tests/schemes/samples.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::hypercube {
namespace {

using namespace blindfetch::testing;

class Hypercube : public ::testing::TestWithParam<const Variant*> {
 protected:
  static const Variant& variant() { return *GetParam(); }

  Params publish(const SharedDatabase& database, const SchemeOptions& options = {}) {
    server_.publish(database, {std::string(variant().name)}, options);
    return Params::choose(variant(), database->manifest(), options);
  }

  LocalServer server_;
};

INSTANTIATE_TEST_SUITE_P(Scheme, Hypercube, ::testing::Values(&xpir::kVariant, &seal::kVariant),
                         [](const auto& info) { return std::string(info.param->name); });

TEST_P(Hypercube, EveryChoiceIsOneThatAClientAccepts) {
  for (const uint32_t level : kSecurityLevels) {
    for (const uint64_t slot_size : {9UL, 264UL, 16 * kKiB, kMiB, kGiB + 8}) {
      for (const uint64_t size : {1UL, kMiB, kGiB, 256 * kGiB}) {
        const v1::Manifest manifest = shaped(divide_up(size, slot_size), slot_size);
        const Params chosen = Params::choose(variant(), manifest, {.security = level});
        EXPECT_GE(chosen.rlwe_params().chain().security(), level);
        EXPECT_EQ(Params::parse(variant(), manifest, chosen.serialize()).shape(), chosen.shape());
      }
    }
  }
}

TEST_P(Hypercube, AShapeThatCannotWorkIsRefusedWithTheReason) {
  const SchemeOptions options{.given = {{kDimensionsOption, 1}, {kAggregationOption, 1}}};
  EXPECT_THAT([&] { Params::choose(variant(), shaped(1 << 20, 256), options); },
              fails(ErrorKind::kInput, "a query would"));
}

TEST_P(Hypercube, BadParametersAreRefusedBeforeAnythingIsSent) {
  publish(build_array(random_bytes(30000), 300),
          {.given = {{kDimensionsOption, 2}, {kAggregationOption, 1}}});
  using Change = std::function<void(v1::HypercubeParameters&)>;
  const std::vector<std::pair<Change, const char*>> changes{
      {[](auto& p) { p.set_degree(1024); }, "weaker than 128-bit"},
      {[](auto& p) {
         for (int i = 0; i < 3; ++i) p.add_primes(1073479681);
       },
       "weaker than 128-bit"},
      {[](auto& p) { p.set_primes(1, 12289); }, "ring"},
      {[](auto& p) { p.set_aggregation(0); }, "aggregation"},
      {[](auto& p) { p.set_aggregation(UINT64_MAX); }, "aggregation"},
      {[](auto& p) { p.clear_dimensions(); }, "dimensions"},
      {[](auto& p) { p.set_dimensions(1, 0); }, "dimensions"},
      {[](auto& p) { p.set_dimensions(0, 1); }, "do not cover"},
      {[](auto& p) { p.set_dimensions(0, UINT32_MAX); }, "past the limit"},
      {[](auto& p) { p.set_plaintext_bits(0); }, "bits"},
      {[](auto& p) { p.set_mask_bits(33); }, "bits"},
      {[](auto& p) { p.set_mask_bits(p.mask_bits() - 2); }, "may not decode"},
      {[](auto& p) { p.set_body_bits(p.plaintext_bits()); }, "may not decode"}};
  for (const auto& change : changes) {
    server_.on_describe = [&](v1::DescribeResponse& description) {
      change_parameters(description, change.first);
    };
    EXPECT_THAT([&] { get(server_, {"1"}); }, fails(ErrorKind::kVerification, change.second));
    EXPECT_THAT(server_.take_transcript(), ::testing::ElementsAre("describe"));
  }
}

TEST_P(Hypercube, NoSeedIsUsedTwice) {
  const Params params =
      publish(build_array(random_bytes(30000), 300), {.given = {{kAggregationOption, 1}}});
  std::map<v1::Kind, std::string> sent;
  server_.on_request = [&](const v1::Frame& frame) { sent[frame.kind()] += frame.data(); };
  get(server_, {"1", "1"});
  get(server_, {"1"});
  std::multiset<std::string> seeds;
  for (const auto& [kind, bytes] : sent) {
    const size_t each = kind == v1::KIND_KEYS ? params.rlwe_params().chain().key_bytes() / 2
                                              : params.rlwe_params().chain().seeded_bytes();
    for (size_t at = 0; at < bytes.size(); at += each) {
      seeds.insert(bytes.substr(at, rlwe::kSeedBytes));
    }
  }
  EXPECT_GE(seeds.size(), 3 * params.packing().ciphertexts);
  EXPECT_EQ(std::set(seeds.begin(), seeds.end()).size(), seeds.size());
}

// All of a batch is computed together, so garbage must stay in its own rows.
TEST_P(Hypercube, GarbageInTheSameScanSpoilsNoOtherReply) {
  const Sample sample = array_sample(random_bytes(30000), 300, {42});
  const Params params =
      publish(sample.database, {.given = {{kDimensionsOption, 2}, {kAggregationOption, 1}}});
  const v1::Database database = server_.describe({}).databases(0);
  const auto stream = server_.fetch(open_message(database, database.offers(0)));
  std::optional<Batcher::DeviceLock> hold = server_.batcher.lock_devices();
  if (const size_t size = params.packing().key_bytes) {
    stream->send({0, v1::KIND_KEYS}, Bytes(size, 0xFF));
  }
  stream->send({0, v1::KIND_QUERY}, Bytes(params.query_bytes(), 0xFF));
  server_.before_read = [&] { hold.reset(); };
  EXPECT_EQ(get(server_, sample.keys).answers[0].bytes, sample.answers[0].bytes);
}

TEST_P(Hypercube, RecordsAroundAPlaintextsCapacityComeBack) {
  for (const size_t degree : {2048U, 4096U}) {
    for (const size_t slot_size : {(2 * degree) - 1, 2 * degree, (2 * degree) + 1}) {
      const Sample sample = every_record(5, slot_size - kSlotCheckBytes);
      publish(sample.database, {.given = {{kDimensionsOption, 2},
                                          {kAggregationOption, 1},
                                          {hypercube::kPlaintextBitsOption, 16}}});
      const Fetched fetched = get(server_, sample.keys);
      for (size_t i = 0; i < 5; ++i) EXPECT_EQ(fetched.answers[i].bytes, sample.answers[i].bytes);
    }
  }
}

// Every size of tree, with its last level anywhere from nearly empty to full.
TEST_P(Hypercube, EveryElementOfEverySmallShapeComesBack) {
  for (size_t dimensions = 1; dimensions <= 3; ++dimensions) {
    for (const size_t count : {1U, 2U, 3U, 4U, 5U, 7U, 8U, 9U, 17U, 28U}) {
      const Sample sample = every_record(count, 300);
      publish(sample.database,
              {.given = {{kDimensionsOption, dimensions}, {kAggregationOption, 1}}});
      const Fetched fetched = get(server_, sample.keys);
      for (size_t i = 0; i < count; ++i) {
        ASSERT_EQ(fetched.answers[i].bytes, sample.answers[i].bytes);
      }
    }
  }
}

TEST_P(Hypercube, ADynamicServerReadsTheFileInEveryScanAndAStaticOneNever) {
  const Folder folder;
  const std::string path = folder / "db";
  for (const bool dynamic : {false, true}) {
    OutputFile output(path);
    build_database(Input::open(folder.write("in", random_bytes(30000))), {.record_size = 300},
                   {output.file()}, std::cerr);
    output.publish();
    publish(std::make_shared<const Database>(File::open(path)), {.dynamic = dynamic});
    EXPECT_TRUE(get(server_, {"1"}).answers[0].found);
    flip_bit(path, 20000);
    if (dynamic) {
      EXPECT_THAT([&] { get(server_, {"1"}); }, fails(ErrorKind::kVerification, "damaged"));
    } else {
      EXPECT_TRUE(get(server_, {"1"}).answers[0].found);
    }
  }
}

TEST(Seal, KeysComeOnceAStreamAndServeNoOther) {
  LocalServer server;
  const auto database = build_array(random_bytes(30000), 300);
  server.publish(database, {"seal"}, {.given = {{kAggregationOption, 1}}});
  size_t key_messages = 0;
  server.on_request = [&](const v1::Frame& frame) {
    key_messages += frame.kind() == v1::KIND_KEYS && frame.last() ? 1 : 0;
  };
  get(server, {"1", "2", "3"});
  EXPECT_EQ(key_messages, 1);

  const Params params =
      Params::choose(seal::kVariant, database->manifest(), {.given = {{kAggregationOption, 1}}});
  const v1::Database described = server.describe({}).databases(0);
  const auto send = [&](const std::vector<v1::Kind>& kinds) {
    return [&, kinds] {
      const auto stream = server.fetch(open_message(described, described.offers(0)));
      for (const v1::Kind kind : kinds) {
        const size_t size =
            kind == v1::KIND_KEYS ? params.packing().key_bytes : params.query_bytes();
        stream->send({0, kind}, Bytes(size));
      }
    };
  };
  EXPECT_THAT(send({v1::KIND_QUERY}), fails(ErrorKind::kInput, "keys come once"));
  EXPECT_THAT(send({v1::KIND_KEYS, v1::KIND_KEYS}), fails(ErrorKind::kInput, "keys come once"));
}

TEST(Seal, AShapePastTheFailureBoundIsRefused) {
  EXPECT_THAT(
      [] {
        Params::choose(seal::kVariant, shaped(1 << 20, 256),
                       {.given = {{kAggregationOption, 1}, {hypercube::kPlaintextBitsOption, 19}}});
      },
      fails(ErrorKind::kInput, "fail to decode"));
}

TEST(Seal, AQueryHasAtMostOneCiphertextADimension) {
  for (size_t dimensions = 1; dimensions <= 3; ++dimensions) {
    const Params params = Params::choose(seal::kVariant, shaped(1 << 20, 256),
                                         {.given = {{kDimensionsOption, dimensions}}});
    EXPECT_LE(params.packing().ciphertexts, dimensions);
  }
}

// With no error term, the secret would follow from a ciphertext by linear algebra.
TEST(Rlwe, CiphertextsCarryErrorsOfTheRightSizeUnderFreshSecrets) {
  const rlwe::RlweParams rlwe_params = xpir::kRlweParams[0];
  const rlwe::Cipher cipher(rlwe_params.chain());
  rlwe::SecretKey key = cipher.make_key();
  EXPECT_NE(cipher.make_key().ternary, key.ternary);
  Bytes seeded;
  cipher.encrypt(key, {0}, seeded);

  const Ring ring(rlwe_params.degree, rlwe_params.primes);
  const auto cpu = make_cpu_device(1);
  std::vector<uint32_t> seed(kSeedWords);
  std::memcpy(seed.data(), seeded.data(), rlwe::kSeedBytes);
  std::vector<uint32_t> masked(ring.poly_words());
  cpu->uniform(ring.view(), {masked.data()}, {seed.data()});
  cpu->multiply(ring.view(), {masked.data()}, {masked.data()}, {key.negated.data()},
                Output::kAssign);
  std::vector<uint32_t> body(ring.poly_words());
  cpu->unpack({1, body.size(), 26, 0}, {body.data(), 0}, {&seeded[rlwe::kSeedBytes], 0});
  cpu->inverse_ntt(ring.view(), {masked.data()});
  cpu->inverse_ntt(ring.view(), {body.data()});
  double squares = 0;
  for (size_t i = 0; i < rlwe_params.degree; ++i) {
    squares += std::pow(
        std::remainder(static_cast<double>(body[i]) - masked[i], rlwe_params.primes[0]), 2);
  }
  EXPECT_NEAR(std::sqrt(squares / rlwe_params.degree), kErrorDeviation, 0.35);
}

}  // namespace
}  // namespace blindfetch::hypercube
