#include "schemes/rlwe/fold/level.h"

#include "crypto/rlwe/monomials.h"
#include "schemes/rlwe/fold/params.h"

namespace blindfetch::fold {

using rlwe::half_of;

Level::Level(Device& device, const rlwe::ModulusChain& chain, Transfers* transfers)
    : device_(device),
      evaluator_(device, chain, transfers),
      switcher_(device, evaluator_),
      divider_(device, evaluator_, kPrimes.at(chain.primes.size())),
      constants_(
          monomial_factors(device, chain.primes, evaluator_.ring(), {{1}, {kPlainModulus}})) {}

void Level::copy(const Polys& to, const Polys& from) {
  device_.multiply(evaluator_.ring(), to, from, {constants_.data()}, Output::kAssign);
}

Polys Level::multipliers_in(const Polys& room) {
  return {room.data, room.rows, room.columns / 2, room.row_stride, 2 * room.column_stride};
}

Polys Level::make_multipliers(const Polys& room, const Polys& from) {
  const RingView& ring = evaluator_.ring();
  const Polys multipliers = multipliers_in(room);
  device_.multiply(ring, multipliers, from, {constants_.data() + (2 * ring.poly_words())},
                   Output::kAssign);
  device_.make_factors(ring, multipliers);
  return multipliers;
}

Products Level::products_in(const Polys& room) {
  const size_t count = room.columns / 2;
  return {room.some_columns(0, count), half_of(room.some_columns(count, count), 0)};
}

void Level::multiply(const Products& to, const Polys& from, const Polys& multipliers, size_t which,
                     Output output) {
  const RingView& ring = evaluator_.ring();
  const Polys mask = half_of(rlwe::repeated_column(multipliers, which), 0);
  const Polys body = half_of(rlwe::repeated_column(multipliers, which), 1);
  device_.multiply(ring, to.squares, half_of(from, 0), mask, output);
  device_.multiply(ring, half_of(to.pairs, 0), half_of(from, 0), body, output);
  device_.multiply(ring, half_of(to.pairs, 0), half_of(from, 1), mask, Output::kAdd);
  device_.multiply(ring, half_of(to.pairs, 1), half_of(from, 1), body, output);
}

}  // namespace blindfetch::fold
