// The work of look-ups in a hypercube.
#include "schemes/rlwe/common/work.h"
#include "schemes/rlwe/hypercube/params.h"

namespace blindfetch::hypercube {

Estimate Params::estimate(size_t lookups) const {
  using enum Unit;
  const rlwe::Steps steps(rlwe_params().degree, rlwe_params().primes.size());
  const size_t keys =
      packing_.key_bytes == 0 ? 0 : packing_.key_bytes / rlwe_params().chain().key_bytes();
  const uint64_t first = shape_.dimensions[0] * groups(0) * width();

  Work answer =
      steps.loading() * packing_.ciphertexts + steps.loading_key() * keys +
      (steps.substituting() + steps.multiplying() * 3) * (selections_ - packing_.ciphertexts) +
      Work(kCopy, query_bytes() + reply_bytes(width())) + Work(kCall, 20 * (keys + 1));
  Work decode;
  uint64_t held = 2 * (selections_ + (groups(0) * width()));
  for (size_t i = 0; i < shape_.dimensions.size(); ++i) {
    const uint64_t sums = groups(i) * width() * ciphertexts(i);
    const uint64_t plaintexts = i == 0 ? 0 : sums * shape_.dimensions[i];
    // Reducing a sum takes as long as scanning a few more rows.
    answer += (steps.compacting() + Work(kRingScan, 6 * steps.bytes())) * sums +
              (steps.importing() + Work(kRingScan, steps.bytes())) * plaintexts + Work(kCall, 8);
    decode += steps.decrypting() * (width() * ciphertexts(i));
    held += plaintexts;
  }
  const Work asking = steps.encrypting() * packing_.ciphertexts + Work(kCopy, query_bytes());
  const Work scan = Work(kRingScan, steps.bytes()) * first;
  return {
      .ask = steps.starting() + steps.making_key() * keys + asking * lookups +
             steps.making_secret() * (keys > 0 ? 1 : lookups),
      .answer = scan * shared_scans(lookups) + answer * lookups + Work(kCopy, packing_.key_bytes),
      .decode = (decode + Work(kCopy, reply_bytes(width()))) * lookups,
      .import = (steps.importing() + Work(kFileRead, plaintext_bytes())) * first,
      .bytes_up = packing_.key_bytes + (lookups * query_bytes()),
      .bytes_down = lookups * reply_bytes(width()),
      .resident_bytes = first * steps.bytes(),
      .working_bytes = (held * steps.bytes()) + query_bytes() + (5 * packing_.key_bytes)};
}

}  // namespace blindfetch::hypercube
