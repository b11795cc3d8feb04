#include "kernels/strassen_tuner.h"

#include <algorithm>
#include <bit>

#include "base/stopwatch.h"

namespace blindfetch {
namespace {

constexpr size_t kTriesEach = 3;
// With fewer queries to a product, reading the matrix again costs more than a level saves.
constexpr size_t kLeastBatch = 4;
// A method must beat a simpler one by more than the noise of a timing.
constexpr double kLeastGain = 1.02;

}  // namespace

StrassenTuner::StrassenTuner(Device& device, uint32_t prime, OptionalAllocator allocate,
                             Timer timer)
    : product_(device, prime), allocate_(std::move(allocate)), timer_(std::move(timer)) {
  if (timer_) return;
  timer_ = [&device](const std::function<void()>& work) {
    device.wait();
    const Stopwatch watch;
    work();
    device.wait();
    return watch.seconds();
  };
}

void StrassenTuner::Timing::add(double seconds) {
  least_seconds = tries++ == 0 ? seconds : std::min(least_seconds, seconds);
}

bool StrassenTuner::Timing::is_done() const { return tries >= kTriesEach; }

bool StrassenTuner::Timing::beats(const Timing& other) const {
  return is_done() && kLeastGain * least_seconds < other.least_seconds;
}

// Returns nothing if there is no memory for them.
Allocation StrassenTuner::prepared_sums(const ByteMatrix& matrix, OptionalMemory& prepared) {
  if (prepared && *prepared) return *prepared;
  const OptionalMemory memory = allocate_(product_.prepared_bytes(matrix));
  if (!memory) return {};
  product_.prepare(matrix, *memory);
  prepared = memory;
  return *memory;
}

void StrassenTuner::add(const ByteMatrix& matrix, OptionalMemory& prepared, size_t batch,
                        Rows<const uint8_t> factors, Rows<uint8_t> sums) {
  const size_t least_batch = std::bit_floor(batch);
  const size_t deepest = StrassenProduct::deepest(matrix, least_batch / kLeastBatch);
  const auto at_depth = [&](size_t depth) { product_.add(matrix, batch, factors, sums, depth); };
  if (deepest == 0) {
    at_depth(0);
    return;
  }
  const auto time = [&](Timing& timing, const std::function<void()>& work) {
    timing.add(timer_(work) / static_cast<double>(batch));
  };

  // Two neighbouring depths take turns. A level that gains nothing ends the search, since those
  // below it would gain less.
  auto& [by_depth, with_prepared] = timings_[{least_batch, matrix.rows, matrix.columns}];
  size_t best = 0;
  for (; best < deepest; ++best) {
    if (!by_depth[best + 1].is_done()) {
      const size_t depth = by_depth[best].tries <= by_depth[best + 1].tries ? best : best + 1;
      time(by_depth[depth], [&] { at_depth(depth); });
      return;
    }
    if (!by_depth[best + 1].beats(by_depth[best])) break;
  }

  // Prepared sums get their tries once there is memory, and keep none until they have won.
  const bool is_try = product_.is_binary() && !with_prepared.is_done();
  OptionalMemory for_this_try = prepared;
  const Allocation memory = is_try || with_prepared.beats(by_depth[best])
                                ? prepared_sums(matrix, is_try ? for_this_try : prepared)
                                : Allocation();
  const auto with_memory = [&] { product_.add_prepared(matrix, memory, batch, factors, sums); };
  if (!memory) {
    at_depth(best);
  } else if (is_try) {
    time(with_prepared, with_memory);
  } else {
    with_memory();
  }
}

}  // namespace blindfetch
