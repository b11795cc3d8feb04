// The kernel suite compares devices with the reference. This ties the reference to the mathematics,
// and checks how a device is chosen and tested.
#include <gtest/gtest.h>
#include <openssl/evp.h>

#include <random>

#include "kernels/cpu/cpu_device.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/open_device.h"
#include "kernels/reference/reference_device.h"
#include "kernels/self_test.h"
#include "tests/support/errors.h"

namespace blindfetch::testing {
namespace {

constexpr size_t kDegree = 1024;
constexpr uint32_t kPrime = 1073643521;
using Poly = std::vector<uint32_t>;

Poly random_poly(uint32_t seed) {
  std::mt19937 random(seed);
  Poly poly(kDegree);
  for (uint32_t& word : poly) word = static_cast<uint32_t>(random() % kPrime);
  return poly;
}

// Adds value * X^power, where X^N = -1.
void add_term(Poly& poly, size_t power, uint64_t value) {
  const uint64_t term = power / kDegree % 2 == 0 ? value % kPrime : kPrime - (value % kPrime);
  poly[power % kDegree] = static_cast<uint32_t>((poly[power % kDegree] + term) % kPrime);
}

TEST(Reference, RingProductIsTheSchoolbookOne) {
  Poly a = random_poly(1);
  Poly b = random_poly(2);
  Poly expected(kDegree);
  for (size_t i = 0; i < kDegree; ++i) {
    for (size_t j = 0; j < kDegree; ++j) add_term(expected, i + j, uint64_t{a[i]} * b[j]);
  }
  const Ring ring(kDegree, std::array{kPrime});
  const auto device = make_reference_device();
  b.resize(2 * kDegree);
  device->ntt(ring.view(), {a.data()});
  device->ntt(ring.view(), {b.data()});
  device->make_factors(ring.view(), {b.data()});
  device->multiply(ring.view(), {a.data()}, {a.data()}, {b.data()}, Output::kAssign);
  device->inverse_ntt(ring.view(), {a.data()});
  EXPECT_EQ(a, expected);
}

TEST(Reference, AutomorphismSubstitutesAPowerOfX) {
  constexpr uint32_t kExponent = 1025;
  Poly poly = random_poly(3);
  Poly expected(kDegree);
  for (size_t i = 0; i < kDegree; ++i) add_term(expected, i * kExponent, poly[i]);
  const Ring ring(kDegree, std::array{kPrime});
  const auto device = make_reference_device();
  device->ntt(ring.view(), {poly.data()});
  device->automorphism(ring.view(), {poly.data()}, {poly.data()}, &kExponent);
  device->inverse_ntt(ring.view(), {poly.data()});
  EXPECT_EQ(poly, expected);
}

TEST(Reference, WordProductTakesBytesAsSigned) {
  const auto device = make_reference_device();
  ByteMatrix matrix = device->make_matrix(2, 2);
  device->write_rows(matrix, 0, Bytes{0x7F, 0x80, 0xFF, 2});
  const std::array<uint32_t, 2> words{0x7F000000, 3};
  std::array<uint32_t, 2> sums{1, 1};
  device->word_product(matrix, 1, {words.data(), 2}, {sums.data(), 2});
  EXPECT_EQ(sums, (std::array<uint32_t, 2>{0x00FFFFFE, 0x80000007}));
  std::array<int64_t, 2> exact{};
  device->exact_word_product(matrix, 1, {words.data(), 2}, {exact.data(), 2});
  EXPECT_EQ(exact, (std::array{(127 * 0x7F000000L) - 3, (-128 * 0x7F000000L) + 6}));
}

TEST(Reference, SwitchingModulusScalesTheWholeCoefficient) {
  const Ring ring(kDegree, std::array{kPrime, 1073479681U});
  Poly poly = random_poly(4);
  for (const uint32_t word : random_poly(5)) poly.push_back(word % 1073479681);
  Poly words(kDegree);
  make_reference_device()->switch_modulus(ring.view(), {words.data()}, {poly.data()}, 32);
  const PrimePair pair = ring.view().pair;
  for (size_t i = 0; i < kDegree; ++i) {
    const auto whole = static_cast<double>(pair.compose(poly[i], poly[kDegree + i]));
    EXPECT_NEAR(words[i], whole * 0x1p32 / static_cast<double>(pair.modulus()), 0.75);
  }
}

// Nearly half the words are past the second prime, so later attempts are tested too.
TEST(Reference, UniformResiduesComeFromChacha20AsOpensslHasIt) {
  const Ring ring(kDegree, std::array{kPrime, 65537U});
  Poly seed = random_poly(6);
  Poly residues(2 * kDegree);
  make_reference_device()->uniform(ring.view(), {residues.data()}, {seed.data()});

  Poly expected(2 * kDegree, UINT32_MAX);
  const std::shared_ptr<EVP_CIPHER_CTX> cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  for (uint32_t turn = 0; turn < 2 * 64; ++turn) {
    const uint32_t index = turn % 2;
    const std::array<uint32_t, 4> counter_and_nonce{0, index, turn / 2, 0};
    Poly stream(kDegree);
    const ByteSpan bytes = writable_bytes_of(stream);
    int size = 0;
    ASSERT_EQ(EVP_EncryptInit(cipher.get(), EVP_chacha20(), bytes_of(seed).data(),
                              bytes_of(counter_and_nonce).data()),
              1);
    ASSERT_EQ(EVP_EncryptUpdate(cipher.get(), bytes.data(), &size, bytes.data(), 4 * kDegree), 1);
    const uint32_t prime = ring.primes()[index].value;
    for (size_t i = 0; i < kDegree; ++i) {
      uint32_t& residue = expected[(index * kDegree) + i];
      if (residue >= prime) residue = stream[i] % std::bit_ceil(prime);
    }
  }
  EXPECT_EQ(residues, expected);
}

TEST(SelfTest, CatchesOneWrongBit) {
  cpu::IsaKernels product = cpu::portable_kernels();
  product.word_product = [](const cpu::BandProduct<uint32_t>& band) {
    cpu::portable_kernels().word_product(band);
    band.sums[5] += 1;
  };
  EXPECT_THAT([&] { self_test(*make_cpu_device(1, product)); },
              fails(ErrorKind::kDevice, "word_product"));

  cpu::IsaKernels transform = cpu::portable_kernels();
  transform.poly.ntt = [](const cpu::Transform& shape, uint32_t* x) {
    cpu::portable_kernels().poly.ntt(shape, x);
    x[shape.degree - 1] ^= 1U;
  };
  EXPECT_THAT([&] { self_test(*make_cpu_device(1, transform)); }, fails(ErrorKind::kDevice, "ntt"));
}

TEST(ChooseDevice, ForcesEachInstructionSet) {
  for (const std::string& isa : cpu::supported_isas()) {
    const DeviceChoice choice = choose_device({"cpu", isa, 1});
    EXPECT_EQ(choice.first()->info().isa, isa);
    EXPECT_FALSE(choice.fallback);
  }
  EXPECT_FALSE(choose_device({"cuda"}).fallback);
  EXPECT_THAT([] { choose_device({"cpu", "mmx"}); }, fails(ErrorKind::kInput, "portable"));
  EXPECT_THAT([] { choose_device({"tpu"}); }, fails(ErrorKind::kInput, "unknown device"));
}

}  // namespace
}  // namespace blindfetch::testing
