#include "schemes/lwe/choose.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "base/error.h"
#include "schemes/api/cost_model.h"
#include "schemes/lwe/noise.h"

namespace blindfetch::lwe {
namespace {

// An operator gives a larger database a faster server, so no scan is counted as longer than that of
// this many bytes on the reference machine, which is about 18 ms.
constexpr double kLongestScanBytes = 370e6;

// Keeps the cheapest shape within a budget of memory, or where none is within it, the smallest.
// One in which no look-up crosses a run comes before all in which some do.
class Search {
 public:
  // Clients pay for bytes in both directions, so all count at the slower rate, and no stage is
  // taken to hide behind another. `scan_share` scales the server's work.
  Search(const SchemeOptions& options, uint64_t budget, double scan_share)
      : budget_(budget), scan_share_(scan_share) {
    if (!options.cost_model) return;
    const double rate = std::min(options.cost_model->link.up, options.cost_model->link.down);
    cost_model_.link = {rate, rate};
    if (options.cost_model->objective == Objective::kCost) cost_model_.objective = Objective::kCost;
  }

  void consider(const Params& params) {
    const Shape& shape = params.shape();
    if (params.rows() > kMaxRows || !decodes(params.rows(), shape.query_bits, shape.levels)) return;
    Estimate estimate = params.estimate(params.buckets());
    estimate.answer = estimate.answer * scan_share_;
    const bool is_one_run = params.rows_per_lookup() == params.rows_per_run();
    const std::tuple rank(std::max(estimate.resident_bytes, budget_), !is_one_run,
                          cost_model_.score(estimate));
    if (best && rank >= least_) return;
    best = params;
    least_ = rank;
  }

  std::optional<Params> best;

 private:
  CostModel cost_model_{.objective = Objective::kResources};
  uint64_t budget_;
  double scan_share_;
  std::tuple<uint64_t, bool, double> least_;
};

// Returns the number of levels, from one, with which a look-up moves the fewest bytes.
uint32_t best_level_count(const Levels& levels) {
  uint32_t count = 1;
  while (count < levels.most() && levels.shift(count) * kGroupReplyBytes > kLevelBytes) ++count;
  return count;
}

}  // namespace

Params choose_params(const v1::Manifest& manifest, const SchemeOptions& options) {
  if (const std::optional<uint64_t> columns = options.number(kColumnsOption)) {
    return {manifest,
            {*columns, Params::overlap_for(manifest, *columns),
             static_cast<uint32_t>(options.number(kLevelsOption).value_or(0))}};
  }
  const uint64_t bytes = database_bytes(manifest);
  const uint64_t budget =
      std::max(std::min(options.most_resident_bytes, (bytes / 3 * 5) + (48 * kMiB)),
               uint64_t{kDegree} * kPackingRows);
  Search search(options, budget, std::min(1.0, kLongestScanBytes / static_cast<double>(bytes)));
  const uint64_t widest = std::min(kMaxColumns, budget / kPackingRows);
  for (uint64_t columns = kDegree; columns <= widest; columns += kDegree) {
    search.consider({manifest, {columns}});
    const uint64_t overlap = Params::overlap_for(manifest, columns);
    if (overlap > kMaxColumns - columns) continue;
    const Params one_row(manifest, {columns, overlap});
    if (overlap > 0) search.consider(one_row);
    if (one_row.rows_per_lookup() == 1 && one_row.levels().most() > 0) {
      search.consider({manifest, {columns, overlap, best_level_count(one_row.levels())}});
    }
  }
  if (!search.best) {
    fail(ErrorKind::kInput,
         "lwe cannot serve this database: it needs more than 2^28 rows, past "
         "which decoding could fail; split it");
  }
  return *search.best;
}

Params choose_bucket_params(const v1::Manifest& bucket, uint64_t buckets,
                            const SchemeOptions& options) {
  constexpr uint64_t kStep = 2 * kBucketColumnUnit;  // what a CPU scans at a time
  Search search(options, UINT64_MAX, 1);
  for (uint64_t columns = round_up(bucket.slot_size(), kStep); columns <= kMaxColumns / buckets;
       columns += kStep) {
    search.consider({bucket, {columns}, buckets});
  }
  if (!search.best) {
    fail(ErrorKind::kInput, "lwe cannot put slots of ", format_size(bucket.slot_size()), " in ",
         buckets, " buckets side by side");
  }
  return *search.best;
}

}  // namespace blindfetch::lwe
