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

// One gate's operands, with random inputs and factors of zero.
struct GateOperands {
  GateOperands(uint32_t mask_base, uint32_t body_base)
      : gates{{{to[0].data()}, {to[1].data()}},
              {{first[0].data()}, {first[1].data()}},
              {{second[0].data()}, {second[1].data()}},
              Polys::list(factors.data(), 2, kFactorWords),
              Polys::list(&factors[2 * kFactorWords], 2, kFactorWords),
              mask_base,
              body_base} {
    for (Poly* input : {&first.front(), &first.back(), &second.front(), &second.back()}) {
      for (uint32_t& word : *input) word *= 0x9E3779B1;  // to fill all 32 bits
    }
  }

  static constexpr size_t kFactorWords = 4 * kDegree;

  std::array<Poly, 2> to{Poly(kDegree), Poly(kDegree)};
  std::array<Poly, 2> first{random_poly(7), random_poly(8)};
  std::array<Poly, 2> second{random_poly(9), random_poly(10)};
  Poly factors = Poly(4 * kFactorWords);  // u, v, z_u and z_v
  CmuxGates gates;
};

// Under a secret of zero, a bit is encrypted by u = bit * Q / mask_base, z_v = bit * Q / body_base
// and v = z_u = 0. The gate's only error is then the rounding of its digits.
TEST(Reference, CmuxGivesTheInputThatItsBitChooses) {
  constexpr std::array<uint32_t, 2> kBases{(1U << 19U) - 1, 1U << 15U};
  const Ring ring(kDegree, std::array{kPrime, 1073479681U});
  const auto device = make_reference_device();
  GateOperands gate(kBases[0], kBases[1]);
  device->cmux(ring.view(), gate.gates);
  EXPECT_EQ(gate.to, gate.first);

  const PrimePair pair = ring.view().pair;
  const auto set = [&](uint32_t* factor, uint64_t constant) {
    std::fill_n(factor, kDegree, static_cast<uint32_t>(constant % pair.first));
    std::fill_n(factor + kDegree, kDegree, static_cast<uint32_t>(constant % pair.second));
    device->make_factors(ring.view(), {factor});
  };
  set(gate.gates.mask_factors.at(0, 0), pair.modulus() / kBases[0]);
  set(gate.gates.body_factors.at(0, 1), pair.modulus() / kBases[1]);
  device->cmux(ring.view(), gate.gates);
  for (size_t part = 0; part < 2; ++part) {
    for (size_t i = 0; i < kDegree; ++i) {
      const auto error = static_cast<int32_t>(gate.to.at(part)[i] - gate.second.at(part)[i]);
      ASSERT_NEAR(error, 0, (0x1p31 / kBases.at(part)) + 1);
    }
  }
}

TEST(Cmux, RefusesRingsAndBasesPastItsLimits) {
  const auto expect_refusal = [](const Ring& ring, uint32_t mask_base, uint32_t body_base,
                                 const char* reason) {
    const GateOperands gate(mask_base, body_base);
    EXPECT_THAT([&] { make_reference_device()->cmux(ring.view(), gate.gates); },
                fails(ErrorKind::kInput, reason));
    EXPECT_THAT([&] { make_cpu_device(1)->cmux(ring.view(), gate.gates); },
                fails(ErrorKind::kInput, reason));
  };
  const std::array primes{kPrime, 1073479681U};
  expect_refusal(Ring(kDegree, std::array{kPrime}), 2, 2, "two primes");
  expect_refusal(Ring(8192, primes), 2, 2, "degrees up to 4096");
  expect_refusal(Ring(kDegree, primes), (1U << 24U) + 1, 2, "bases up to 16777216");
  expect_refusal(Ring(kDegree, std::array{kPrime, 65537U}), 2, 65537, "bases up to 65536");
}

TEST(Centred, RefusesGadgetsAndPlanesPastItsLimits) {
  const Ring ring(kDegree, std::array{kPrime, 1073479681U});
  Poly residues(kDegree * 2 * 16);
  const Polys one{residues.data()};
  const Polys sixteen{residues.data(), 1, 16, 0, 2 * kDegree};
  const std::array<std::unique_ptr<Device>, 2> devices{make_reference_device(), make_cpu_device(1)};
  for (const auto& device : devices) {
    for (const uint64_t gadget : {uint64_t{0}, ring.view().pair.modulus() >> 28U}) {
      EXPECT_THAT([&] { device->round_to_digit(ring.view(), one, gadget); },
                  fails(ErrorKind::kInput, "does not give digits below"));
    }
    ByteMatrix unused;
    EXPECT_THAT([&] { device->write_planes(ring.view(), unused, 32, sixteen); },
                fails(ErrorKind::kInput, "16 rows at column 32"));
    EXPECT_THAT([&] { device->write_planes(ring.view(), unused, 64, one); },
                fails(ErrorKind::kInput, "at column 64 are not aligned"));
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
