// The work of look-ups under `fold`.
#include "schemes/rlwe/common/work.h"
#include "schemes/rlwe/fold/params.h"

namespace blindfetch::fold {

Estimate Params::estimate(size_t lookups) const {
  using enum Unit;
  const auto steps_at = [&](size_t level) {
    return rlwe::Steps(shape_.degree, chain_at(level).primes.size());
  };
  const rlwe::Steps query(shape_.degree, shape_.primes);
  const rlwe::Steps leaves = steps_at(shape_.depth);
  const rlwe::Steps top = steps_at(top_level());
  const size_t rotates = rotation_key_bytes() > 0 ? 1 : 0;
  const size_t multiplies = top_level();
  const eval_keys::Sizes bytes = sizes();

  Work answer =
      query.loading() + query.loading_key() * rotates + leaves.loading_key() * multiplies +
      (query.substituting() + Work(kCall, 6 + (3 * shape_.primes))) * (string_length() - 1) +
      leaves.dividing() * string_length() + Work(kCopy, bytes.query + bytes.reply);
  for (size_t level = shape_.depth; level > 1; --level) {
    const rlwe::Steps steps = steps_at(level);
    answer += (steps.multiplying() * 2 + steps.switching() + steps_at(level - 1).dividing()) *
              tree_.length(level - 1);
  }
  const Work each_group = top.multiplying() * 2 + Work(kRingScan, 6 * top.bytes()) + Work(kCall, 4);
  answer += ((each_group * groups() + top.switching()) * multiplies + top.compacting()) * width() +
            Work(kPack, 2 * top.bytes()) * (groups() * multiplies);
  const uint64_t resident = groups() * group_rows() * width() * top.bytes();
  return {.ask = query.starting() + query.making_secret() + query.making_key() * rotates +
                 (leaves.making_key() + leaves.starting() * 0.5) * multiplies +
                 (query.encrypting() + Work(kPack, query.bytes())) * lookups +
                 Work(kCopy, bytes.keys),
          .answer = Work(kRingScan, resident) * shared_scans(lookups) + answer * lookups +
                    Work(kCopy, bytes.keys),
          .decode = top.decrypting() * (1.5 * static_cast<double>(width() * lookups)),
          .bytes_up = bytes.keys + (lookups * bytes.query),
          .bytes_down = lookups * bytes.reply,
          .resident_bytes = resident,
          .working_bytes = (6 * tree_.length(top_level()) * top.bytes()) + (5 * bytes.keys)};
}

}  // namespace blindfetch::fold
