// The search for a database's cheapest shape.
#include <cmath>
#include <optional>

#include "base/error.h"
#include "schemes/rlwe/fold/params.h"

namespace blindfetch::fold {
namespace {

// The scheme is for slow links.
CostModel usual_cost_model() {
  return {.link = {10e6 / 8, 10e6 / 8}, .objective = Objective::kResources};
}

class Search {
 public:
  Search(const v1::Manifest& manifest, const SchemeOptions& options)
      : manifest_(manifest),
        options_(options),
        cost_model_(options.cost_model ? *options.cost_model : usual_cost_model()) {}

  Params run() {
    for (const uint32_t degree : kDegrees) {
      for (uint32_t period = 1; period <= degree / 2; period *= 2) {
        for (size_t depth = 0; depth <= kMostDepth; ++depth) {
          if (options_.number(kDepthOption).value_or(depth) == depth)
            try_widths({degree, 0, 0, period, depth});
        }
      }
    }
    if (best_) return *best_;
    fail(ErrorKind::kInput, kName, " cannot serve this database: ", fault_,
         options_.has(kDepthOption) || options_.has(kAggregationOption)
             ? "; change or leave out --depth or --aggregation"
             : "; split it, or choose another scheme");
  }

 private:
  // Elements are sized to fill whole pieces: from the fewest that hold a look-up, upward.
  void try_widths(Shape shape) {
    const uint64_t lookup = lookup_bytes(manifest_);
    const uint64_t piece = shape.degree / shape.period * kValueBytes;
    const uint64_t most =
        options_.has(kAggregationOption) ? 0 : database_bytes(manifest_) / shape.degree;
    for (uint64_t extra = 0; extra <= most; extra += 1 + (extra / 2)) {
      const uint64_t spare = round_up(lookup, piece) + (extra * piece) - lookup;
      shape.aggregation = std::min(
          options_.number(kAggregationOption).value_or(1 + (spare / manifest_.slot_size())),
          manifest_.slot_count());
      try_primes(shape);
    }
  }

  void try_primes(Shape shape) {
    for (shape.primes = 2; shape.primes <= kPrimes.size(); ++shape.primes) {
      const Params params(manifest_, shape);
      if (!params.string_fits() || params.chain().security() < options_.security) return;
      if (params.has_primes_to_drop() && params.noise_load() <= eval_keys::kMostLoad) {
        consider(params);
        return;
      }
    }
  }

  // Where a depth is asked for, the shapes that come nearest to it go first.
  void consider(const Params& params) {
    const std::pair<size_t, double> rank{
        options_.number(kDepthOption).value_or(params.shape().depth) - params.shape().depth,
        cost_model_.score(params.estimate(cost_model_.lookups))};
    if (rank >= best_rank_) return;
    if (std::string fault = params.size_fault(); !fault.empty()) {
      fault_ = std::move(fault);
      return;
    }
    best_ = params;
    best_rank_ = rank;
  }

  const v1::Manifest& manifest_;
  const SchemeOptions& options_;
  CostModel cost_model_;
  std::optional<Params> best_;
  std::pair<size_t, double> best_rank_{SIZE_MAX, HUGE_VAL};
  std::string fault_ = "no ring at this security level holds its folded string and its noise";
};

}  // namespace

Params Params::choose(const v1::Manifest& manifest, const SchemeOptions& options) {
  return Search(manifest, options).run();
}

}  // namespace blindfetch::fold
