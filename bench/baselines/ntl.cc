// The ring product against NTL's, from coefficients to coefficients. NTL has one 60-bit prime for
// our two of 26 bits, in as many bytes. The inputs are small enough for both results to be exact.
#include <NTL/lzz_pX.h>

#include "bench/baselines/baseline.h"

namespace blindfetch::bench {
namespace {

constexpr uint32_t kLogDegree = 11;
constexpr size_t kDegree = size_t{1} << kLogDegree;
constexpr std::array<uint32_t, 2> kPrimes{67104769, 67084289};
constexpr size_t kPolyWords = kPrimes.size() * kDegree;
constexpr size_t kRows = 64;

class Ntl final : public Baseline {
 public:
  Ntl(Device& cpu, size_t size)
      : cpu_(cpu),
        columns_(size / (kRows * kPolyWords * sizeof(uint32_t))),
        our_matrix_(cpu, size / sizeof(uint32_t)) {
    NTL::zz_p::FFTInit(0);
    // Its transform is cyclic. Powers of a root of -1 turn that into our ring's.
    NTL::zz_p root;
    for (int64_t base = 2; NTL::IsOne(-NTL::power(root, kDegree)) == 0; ++base) {
      root = NTL::power(NTL::zz_p(base), (NTL::zz_p::modulus() - 1) / int64_t{2 * kDegree});
    }
    for (int64_t i = 0; i < int64_t{kDegree}; ++i) {
      twists_.push_back(NTL::power(root, i));
      untwists_.push_back(NTL::inv(twists_.back()));
    }
    const Bytes plaintexts = noise(kRows * columns_ * kDegree * sizeof(int16_t));
    cpu.write_plaintexts(ring_.view(), matrix(), 0, 0, {plaintexts.data(), 1, kRows, columns_, 16});
    their_matrix_ = transformed(plaintexts);
  }

  void ask(size_t batch) override {
    vectors_ = 2 * batch;  // the halves of ciphertexts
    coefficients_ = noise(vectors_ * kRows * kDegree * sizeof(int16_t));
    our_vectors_.reserve(cpu_, vectors_ * kRows * kPolyWords);
    ours_.reserve(cpu_, vectors_ * columns_ * kPolyWords);
    theirs_.resize(vectors_ * columns_ * kDegree);
  }

  void run_ours() override {
    const RingView ring = ring_.view();
    for (size_t residue = 0; residue < 2 * vectors_ * kRows; ++residue) {
      for (size_t i = 0; i < kDegree; ++i) {
        const int32_t value = coefficient(coefficients_, residue / 2, i);
        our_vectors_.data()[(residue * kDegree) + i] =
            static_cast<uint32_t>(value) + (value < 0 ? kPrimes[residue % 2] : 0);
      }
    }
    const Polys vectors =
        Polys::grid(our_vectors_.data(), vectors_, kRows, kRows * kPolyWords, kPolyWords);
    const Polys sums =
        Polys::grid(ours_.data(), vectors_, columns_, columns_ * kPolyWords, kPolyWords);
    cpu_.ntt(ring, vectors);
    cpu_.ring_product(ring, sums, vectors, matrix(), Output::kAssign);
    cpu_.inverse_ntt(ring, sums);
  }

  std::vector<Way> their_ways() override {
    return {{"fftRep mul and add", [this] { run_theirs(); }}};
  }

  bool agree() override {
    const int64_t modulus = NTL::zz_p::modulus();
    const PrimePair pair = ring_.view().pair;
    for (size_t i = 0; i < theirs_.size(); ++i) {
      const uint32_t* ours = ours_.data() + (i / kDegree * kPolyWords) + (i % kDegree);
      const int64_t theirs = theirs_[i] > modulus / 2 ? theirs_[i] - modulus : theirs_[i];
      if (pair.centred(ours[0], ours[kDegree]) != theirs) return false;
    }
    return true;
  }

 private:
  static int32_t coefficient(const Bytes& polys, size_t poly, size_t i) {
    return static_cast<int16_t>(
        load_le<uint16_t>(&polys[((poly * kDegree) + i) * sizeof(int16_t)]));
  }

  RingMatrix matrix() const { return {our_matrix_.data(), kRows, columns_}; }

  std::vector<NTL::fftRep> transformed(const Bytes& polys) const {
    std::vector<NTL::fftRep> all(polys.size() / (kDegree * sizeof(int16_t)));
    NTL::zz_pX twisted;
    for (size_t poly = 0; poly < all.size(); ++poly) {
      twisted.SetLength(kDegree);
      for (size_t i = 0; i < kDegree; ++i)
        twisted.rep.elts()[i] = twists_[i] * coefficient(polys, poly, i);
      twisted.normalize();
      NTL::TofftRep(all[poly], twisted, kLogDegree);
    }
    return all;
  }

  void run_theirs() {
    const std::vector<NTL::fftRep> vectors = transformed(coefficients_);
    NTL::fftRep sum;
    NTL::fftRep term;
    NTL::zz_pX twisted;
    for (size_t column = 0; column < columns_; ++column) {
      for (size_t v = 0; v < vectors_; ++v) {
        NTL::mul(sum, vectors[v * kRows], their_matrix_[column]);
        for (size_t row = 1; row < kRows; ++row) {
          NTL::mul(term, vectors[(v * kRows) + row], their_matrix_[(row * columns_) + column]);
          NTL::add(sum, sum, term);
        }
        NTL::FromfftRep(twisted, sum, 0, kDegree - 1);
        for (size_t i = 0; i < kDegree; ++i) {
          theirs_[(((v * columns_) + column) * kDegree) + i] =
              NTL::rep(untwists_[i] * NTL::coeff(twisted, static_cast<int64_t>(i)));
        }
      }
    }
  }

  Device& cpu_;
  Ring ring_{kDegree, kPrimes};
  size_t columns_;
  Buffer<uint32_t> our_matrix_;
  std::vector<NTL::zz_p> twists_;
  std::vector<NTL::zz_p> untwists_;
  std::vector<NTL::fftRep> their_matrix_;
  size_t vectors_ = 0;
  Bytes coefficients_;
  Buffer<uint32_t> our_vectors_;
  Buffer<uint32_t> ours_;
  std::vector<int64_t> theirs_;
};

}  // namespace

std::unique_ptr<Baseline> against_ntl(Device& cpu, size_t size) {
  return std::make_unique<Ntl>(cpu, size);
}

}  // namespace blindfetch::bench
