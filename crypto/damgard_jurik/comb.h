// Multi-exponentiation over fixed bases; comb_plan.h has the method. For public values only.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "crypto/damgard_jurik/comb_plan.h"
#include "crypto/damgard_jurik/montgomery.h"

namespace blindfetch::damgard_jurik {

// Holds the tables of a set of bases, and computes products of powers of those bases.
class Comb {
 public:
  // A function that is called every few products. It may throw, to abandon the work.
  using Poll = std::function<void()>;

  // Allocates the tables that `plan` needs, for an odd `modulus`.
  Comb(const Integer& modulus, const CombPlan& plan, Poll poll);

  // Returns the plan that the tables follow.
  const CombPlan& plan() const { return plan_; }

  // Sets one base and computes its powers. Every base must be set before any table is filled.
  // Different bases may be set from several threads at once.
  void set_base(size_t index, const Integer& base);

  // Fills one of the plan's tables. Every table must be filled before `raise` is called. Different
  // tables may be filled from several threads at once.
  void fill_table(size_t table);

  // Returns the product of each base to its exponent, mod the modulus. Exponents must not be
  // negative, or longer than the plan's `exponent_bits`. Several threads may call it at once.
  Integer raise(std::span<const Integer> exponents) const;

 private:
  size_t entry_start(size_t table, size_t subset) const {
    return ((table << plan_.group) + subset) * ring_.size();
  }
  size_t members(size_t table) const;

  Montgomery ring_;
  CombPlan plan_;
  Poll poll_;
  std::unique_ptr<mp_limb_t[]>
      tables_;  // not cleared, so that the threads that fill it fault it in
};

}  // namespace blindfetch::damgard_jurik
