// The search for a database's cheapest shape.
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/error.h"
#include "schemes/api/elements.h"
#include "schemes/rlwe/hypercube/params.h"

namespace blindfetch::hypercube {
namespace {

// In polynomials scanned, as measured on a CPU.
constexpr double kLiftWork = 8;
constexpr double kCompactWork = 17;

// A client has its link to itself and shares the server, so a byte on the wire counts for only this
// many scanned: 800 Mbit/s against 25 GB/s.
constexpr double kScannedForOneSent = 256;

// In bytes on the wire.
double lookup_cost(const Params& params, bool dynamic) {
  double work = params.packing().work;
  for (size_t i = 0; i < params.shape().dimensions.size(); ++i) {
    const auto sums = static_cast<double>(params.groups(i) * params.width()) *
                      static_cast<double>(params.ciphertexts(i));
    const double each = i > 0 || dynamic ? 1 + kLiftWork : 1;
    work += sums * ((params.shape().dimensions[i] * each) + kCompactWork);
  }
  const uint64_t bytes =
      params.packing().key_bytes + params.query_bytes() + params.reply_bytes(params.width());
  return static_cast<double>(bytes) +
         (work * static_cast<double>(params.rlwe_params().poly_words() * sizeof(uint32_t)) /
          kScannedForOneSent);
}

// Returns the lengths of `count` dimensions. The first is `skew` times as long as an even split
// would make it, since its rows cost the server less than those of the others.
std::vector<uint32_t> cut_dimensions(uint64_t elements, size_t count, double skew) {
  std::vector<uint32_t> dimensions;
  for (; count > 0; --count) {
    const auto left = static_cast<double>(elements);
    const double length =
        std::ceil(std::exchange(skew, 1) * std::pow(left, 1 / static_cast<double>(count)));
    dimensions.push_back(static_cast<uint32_t>(std::min({length, left, 0x1p31})));
    elements = divide_up(elements, dimensions.back());
  }
  return dimensions;
}

class Search {
 public:
  Search(const Variant& variant, const v1::Manifest& manifest, const SchemeOptions& options)
      : variant_(variant), manifest_(manifest), options_(options) {
    if (!options.cost_model) return;
    cost_model_ = *options.cost_model;
    cost_model_->dynamic = options.dynamic;
  }

  Params run() {
    for (const rlwe::RlweParams& rlwe_params : variant_.rlwe_params) {
      if (rlwe_params.chain().security() < options_.security) continue;
      for (size_t count = 1; count <= variant_.most_dimensions; ++count) {
        if (options_.number(kDimensionsOption).value_or(count) == count)
          try_widths(rlwe_params, count);
      }
    }
    if (best_) return *best_;
    fail(ErrorKind::kInput, variant_.name, " cannot serve this database: ", fault_,
         std::ranges::any_of(kOptions, [&](const SchemeOption* one) { return options_.has(*one); })
             ? "; change or leave out --dimensions, --aggregation or --plaintext-bits"
             : "; split it");
  }

 private:
  // Elements are sized to fill whole plaintexts: from the fewest that hold a look-up, upward.
  void try_widths(const rlwe::RlweParams& rlwe_params, size_t count) {
    const uint64_t lookup = lookup_bytes(manifest_);
    const uint64_t most =
        options_.has(kAggregationOption) ? 0 : database_bytes(manifest_) / rlwe_params.degree;
    for (uint64_t extra = 0; extra <= most; extra += 1 + (extra / 3)) {
      for (const double skew : {1, 2, 4, 8, 16}) {
        if (count == 1 && skew > 1) break;
        try_bits(rlwe_params, count, skew, [&](uint64_t plaintext_bytes) {
          const uint64_t room = round_up(lookup, plaintext_bytes) + (extra * plaintext_bytes);
          return options_.number(kAggregationOption)
              .value_or(1 + ((room - lookup) / manifest_.slot_size()));
        });
      }
    }
  }

  // The most bits that the noise allows are also the cheapest.
  template <class Aggregation>
  void try_bits(const rlwe::RlweParams& rlwe_params, size_t count, double skew,
                Aggregation aggregation_for) {
    for (uint32_t bits = kMostPlaintextBits; bits >= kLeastPlaintextBits; --bits) {
      if (options_.number(kPlaintextBitsOption).value_or(bits) != bits) continue;
      const uint64_t aggregation =
          std::min(aggregation_for(rlwe_params.degree / 8 * bits), manifest_.slot_count());
      constexpr uint32_t kFinest = rlwe::Precision::kMostBits;
      Shape shape{rlwe_params,
                  aggregation,
                  cut_dimensions(element_count(manifest_, aggregation), count, skew),
                  bits,
                  {kFinest, kFinest}};
      if (!decodes(shape)) continue;
      // Dropping the body's bits leaves less room to drop the mask's.
      while (shape.precision.body_bits > bits + 2 && coarsen(shape, &rlwe::Precision::body_bits)) {
      }
      while (coarsen(shape, &rlwe::Precision::mask_bits)) {
      }
      consider(Params(variant_, manifest_, shape));
      return;
    }
  }

  bool decodes(const Shape& shape) const {
    return Params(variant_, manifest_, shape).noise_load() <= eval_keys::kMostLoad;
  }

  bool coarsen(Shape& shape, uint32_t rlwe::Precision::* bits) const {
    --(shape.precision.*bits);
    if (decodes(shape)) return true;
    ++(shape.precision.*bits);
    return false;
  }

  // A refusal gives the fault of the cheapest shape that decodes.
  void consider(const Params& params) {
    const double cost = cost_model_ ? cost_model_->score(params.estimate(cost_model_->lookups))
                                    : lookup_cost(params, options_.dynamic);
    if (cost >= best_cost_) return;
    if (std::string fault = params.size_fault(); fault.empty()) {
      best_ = params;
      best_cost_ = cost;
    } else if (cost < fault_cost_) {
      fault_ = std::move(fault);
      fault_cost_ = cost;
    }
  }

  const Variant& variant_;
  const v1::Manifest& manifest_;
  const SchemeOptions& options_;
  std::optional<CostModel> cost_model_;
  std::optional<Params> best_;
  double best_cost_ = HUGE_VAL;
  std::string fault_ = "its noise would make more than one look-up in 2^40 fail to decode";
  double fault_cost_ = HUGE_VAL;
};

}  // namespace

Params Params::choose(const Variant& variant, const v1::Manifest& manifest,
                      const SchemeOptions& options) {
  if (options.number(kDimensionsOption) > variant.most_dimensions) {
    fail(ErrorKind::kInput, variant.name, " takes --dimensions from 1 to ",
         variant.most_dimensions);
  }
  return Search(variant, manifest, options).run();
}

}  // namespace blindfetch::hypercube
