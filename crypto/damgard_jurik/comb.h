// Multi-exponentiation over fixed bases; comb_plan.h has the method. For public values only.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "crypto/damgard_jurik/comb_plan.h"
#include "crypto/damgard_jurik/montgomery.h"

namespace blindfetch::damgard_jurik {

class Comb {
 public:
  // Called every few products. It may throw, to abandon the work.
  using Poll = std::function<void()>;

  Comb(const Integer& modulus, const CombPlan& plan, Poll poll);

  const CombPlan& plan() const { return plan_; }

  // First every base is set, and then every table is filled. Calls of one kind may run side by
  // side.
  void set_base(size_t index, const Integer& base);
  void fill_table(size_t table);

  // The product of each base to its exponent, none negative. Safe from several threads.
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
