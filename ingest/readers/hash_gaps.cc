#include "ingest/readers/hash_gaps.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numbers>

#include "base/error.h"

namespace blindfetch {

void HashGaps::add(ByteView hash) {
  const uint32_t start = ntohl(load_le<uint32_t>(hash.data()));
  Range& range = ranges_[start >> 12U];
  range = {std::min(range.least, start), std::max(range.most, start)};
}

void HashGaps::require_none(uint64_t distinct) const {
  constexpr uint64_t kEnd = uint64_t{1} << 32U;
  uint64_t next = 0;  // past the last hash so far
  uint64_t first = 0;
  uint64_t widest = 0;
  const auto reach = [&](uint64_t start) {
    if (start - next <= widest) return;
    first = next;
    widest = start - next;
  };
  for (const Range& range : ranges_) {
    if (range.least > range.most) continue;
    reach(range.least);
    next = uint64_t{range.most} + 1;
  }
  reach(kEnd);

  // Each of the n + 1 gaps is that wide with a chance under e^-(the hashes expected in it).
  const auto count = static_cast<double>(distinct);
  const double expected = count * static_cast<double>(widest) / kEnd;
  if (distinct < 1000 || expected < (40 * std::numbers::ln2) + std::log(count + 1)) return;
  const auto digits = [](uint64_t start) {
    return concat(std::uppercase, std::hex, std::setfill('0'), std::setw(8), start);
  };
  fail(ErrorKind::kInput, "its ", distinct, " hashes leave a gap from ", digits(first), " to ",
       digits(first + widest - 1),
       ", so the list is cut short or lacks ranges, and passwords there would pass as safe; "
       "download it again, or give --force");
}

}  // namespace blindfetch
