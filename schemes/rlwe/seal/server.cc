// Expanding `seal` queries. Each step is one device call over a level of every query in the batch.
#include "schemes/rlwe/hypercube/server.h"

#include "crypto/rlwe/monomials.h"
#include "crypto/rlwe/switching.h"
#include "schemes/rlwe/seal/params.h"

namespace blindfetch::seal {
namespace {

// 1, and then for each level, X^-(2^level) and its negative.
std::vector<Monomial> shifts(size_t degree, size_t levels) {
  std::vector<Monomial> all{{1}};
  for (size_t level = 0; level < levels; ++level) {
    const size_t power = degree - (size_t{1} << level);
    all.insert(all.end(), {{-1, 1, power}, {1, 1, power}});
  }
  return all;
}

// Enough ciphertexts to keep the device busy, and on a CPU few enough to stay in its cache.
size_t ciphertexts_at_once(const MemoryManager& memory_manager,
                           const rlwe::RlweParams& rlwe_params) {
  return std::clamp<size_t>(
      memory_manager.work_bytes() / 4 / rlwe::KeySwitcher::scratch_bytes(rlwe_params.chain()), 1,
      8 * memory_manager.device().info().parallel_transforms);
}

class Expander final : public hypercube::Selector {
 public:
  Expander(const MemoryManager& memory_manager, const hypercube::Params& params,
           rlwe::Evaluator& evaluator)
      : device_(memory_manager.device()),
        evaluator_(evaluator),
        tree_(params),
        at_once_(ciphertexts_at_once(memory_manager, params.rlwe_params())),
        substituter_(device_, evaluator, tree_.exponents, at_once_),
        shifts_(monomial_factors(device_, params.rlwe_params().primes, evaluator.ring(),
                                 shifts(params.rlwe_params().degree, tree_.exponents.size()))) {}

  size_t scratch_bytes() const override { return substituter_.key_words() * sizeof(uint32_t); }

  void select(std::span<const Query> queries, const Polys& selections) override {
    std::vector<ByteView> keys;
    for (size_t i = 0; i < queries.size(); ++i) {
      evaluator_.load(rlwe::client_rows(selections, i).some_columns(0, tree_.ciphertexts),
                      queries[i].bytes);
      if (!queries[i].keys.empty()) keys.emplace_back(queries[i].keys);
    }
    substituter_.load_keys(keys);
    const size_t piece = divide_up(at_once_, queries.size());
    for (size_t level = 0; level < tree_.exponents.size(); ++level) {
      for (size_t first = 0; first < tree_.parents(level); first += piece) {
        const size_t count = std::min(piece, tree_.parents(level) - first);
        part(level, selections.some_columns(first, count),
             selections.some_columns(tree_.first_sibling(level) + first, count));
      }
    }
  }

 private:
  // A parent c becomes c + c', and its sibling (c - c') / X^(2^level), where c' is c substituted.
  void part(size_t level, const Polys& parents, const Polys& siblings) {
    const RingView& ring = evaluator_.ring();
    const auto factor = [&](size_t index) {
      return Polys{shifts_.data() + (index * 2 * ring.poly_words())};
    };
    const Polys moved = evaluator_.reserve(moved_, parents.rows / 2, parents.columns);
    substituter_.apply(level, moved, parents);
    device_.multiply(ring, siblings, parents, factor((2 * level) + 1), Output::kAssign);
    device_.multiply(ring, siblings, moved, factor((2 * level) + 2), Output::kAdd);
    device_.multiply(ring, parents, moved, factor(0), Output::kAdd);
  }

  Device& device_;
  rlwe::Evaluator& evaluator_;
  Tree tree_;
  size_t at_once_;
  rlwe::Substituter substituter_;
  Buffer<uint32_t> shifts_;
  Buffer<uint32_t> moved_;
};

}  // namespace

ServerScheme server_scheme() { return hypercube::server_scheme_of<kVariant, Expander>(); }

}  // namespace blindfetch::seal
