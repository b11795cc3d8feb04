#include "schemes/lwe/params.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "blindfetch/v1/lwe.pb.h"
#include "crypto/public_random.h"
#include "crypto/security.h"
#include "proto/canonical.h"
#include "schemes/api/offers.h"

namespace blindfetch::lwe {
namespace {

static_assert(security_level(kDegree, std::bit_width(kModulus)) == kSecurity);

constexpr uint64_t kMaxColumns = uint64_t{1} << 24U;

// A byte decodes while its noise is under 2^23, less the 2^20 that rounding the reply may add. Ten
// deviations fail once in 2^76 bytes.
bool decodes(uint64_t rows, uint32_t query_bits) {
  return 10 * noise_deviation(rows, query_bits) <= (1U << 23U) - (1U << 20U);
}

v1::LweParameters to_message(const Params& params) {
  v1::LweParameters message;
  message.set_degree(kDegree);
  for (const uint32_t prime : kPrimes) message.add_primes(prime);
  message.set_columns(params.columns());
  message.set_query_bits(params.query_bits());
  return message;
}

uint64_t resident_bytes(const Params& params) {
  return (params.rows() + kPackingRows) * params.columns();
}

// In bytes on the wire. One is worth 2 KiB of scanning: 100 Mbit/s against 25 GB/s.
double lookup_cost(const Params& params) {
  const uint64_t each =
      params.query_bytes() + reply_bytes(params.columns()) + (resident_bytes(params) / (2 * kKiB));
  return (static_cast<double>(each) * static_cast<double>(params.rows_per_lookup())) +
         static_cast<double>(mask_bytes(params.columns()));
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  refuse_offer(kName, concat(parts...));
}

}  // namespace

const Ring& ring() {
  static const Ring kRing(kDegree, kPrimes);
  return kRing;
}

double noise_deviation(uint64_t rows, uint32_t query_bits, double byte_rms, double packing_noise) {
  const double rounding = std::ldexp(1, 32 - static_cast<int>(query_bits)) / std::sqrt(12);
  return std::hypot(packing_noise, rounding * byte_rms * std::sqrt(static_cast<double>(rows)));
}

Params::Params(const v1::Manifest& manifest, uint64_t columns, uint32_t query_bits)
    : version_(manifest.version()), columns_(columns), query_bits_(query_bits) {
  const uint64_t slots_per_run = std::max<uint64_t>(1, columns / manifest.slot_size());
  const uint64_t runs = divide_up(manifest.slot_count(), slots_per_run);
  run_bytes_ = slots_per_run * manifest.slot_size();
  rows_ = runs * rows_per_run();
  // The worst-placed look-up starts at the last slot of a run.
  const uint64_t runs_touched = 1 + divide_up(manifest.slots_per_lookup() - 1, slots_per_run);
  rows_per_lookup_ = std::min(runs, runs_touched) * rows_per_run();
  if (query_bits == 0) {
    for (query_bits_ = 1; query_bits_ < 32 && !decodes(rows_, query_bits_);) ++query_bits_;
  }
}

Params Params::choose(const v1::Manifest& manifest, const CostModel* cost_model,
                      uint64_t most_bytes) {
  // Wide rows cost memory, since every column has its packing rows. The cheapest shape within the
  // budget wins; where none is within it, the smallest.
  const uint64_t budget =
      std::max(std::min(most_bytes, (database_bytes(manifest) / 5 * 6) + (48 * kMiB)),
               uint64_t{kDegree} * kPackingRows);
  const auto rank = [&](const Params& params) {
    return std::pair(std::max(resident_bytes(params), budget),
                     cost_model != nullptr ? cost_model->score(params.estimate(cost_model->lookups))
                                           : lookup_cost(params));
  };
  std::optional<Params> best;
  for (uint64_t columns = kDegree; columns <= std::min(kMaxColumns, budget / kPackingRows);
       columns += kDegree) {
    const Params shape(manifest, columns);
    if (shape.rows() <= kMaxRows && (!best || rank(shape) < rank(*best))) best = shape;
  }
  if (!best) {
    fail(ErrorKind::kInput,
         "lwe cannot serve this database: it needs more than 2^28 rows, past "
         "which decoding could fail; split it");
  }
  return *best;
}

Params Params::parse(const v1::Manifest& manifest, std::string_view parameters) {
  const auto message = parse_offer<v1::LweParameters>(kName, parameters);
  require_secure_ring(kName, message.degree(), {message.primes().begin(), message.primes().end()});
  if (message.degree() != kDegree || !std::ranges::equal(message.primes(), kPrimes)) {
    refuse("their ring is not the one that this revision of the scheme uses");
  }
  if (message.columns() == 0 || message.columns() % kDegree != 0 ||
      message.columns() > kMaxColumns) {
    refuse(message.columns(), " columns is not a multiple of ", kDegree, " up to ", kMaxColumns);
  }
  Params params(manifest, message.columns(), message.query_bits());
  if (message.query_bits() == 0 || message.query_bits() > 32 || params.rows() > kMaxRows ||
      !decodes(params.rows(), params.query_bits())) {
    refuse(message.query_bits(), " bits for each of ", params.rows(), " rows may not decode");
  }
  return params;
}

std::string Params::serialize() const { return to_message(*this).SerializeAsString(); }

Digest Params::seed() const {
  return sha256({bytes_of(concat("blindfetch ", kName, ' ', kRevision)), bytes_of(version_),
                 canonical_encoding(to_message(*this))});
}

Estimate Params::estimate(size_t lookups) const {
  using enum Unit;
  const uint64_t queries = lookups * rows_per_lookup_;
  const uint64_t groups = columns_ / kDegree;
  const Work product = Work(kTransform, kPolyWords) + Work(kMultiply, kPolyWords);
  const Work block = product + Work(kError, kDegree) + Work(kPack, 4 * kPolyWords);
  const Work bytes(kCopy, query_bytes() + reply_bytes(columns_));
  const Work answer = product * (groups + 1) + bytes + Work(kCall, 30) +
                      Work(kPack, ((groups + 12) * kPolyWords) + rows_ + columns_);
  return {
      .ask = block * (queries * (blocks() + 3)) + Work(kPack, 3 * (blocks() + 2) * kPolyWords),
      .answer = Work(kWordScan, resident_bytes(*this)) * shared_scans(queries) + answer * queries,
      .decode = (product + Work(kPack, 3 * kPolyWords)) * ((queries + 1) * groups),
      .bytes_up = queries * query_bytes(),
      .bytes_down = mask_bytes(columns_) + (queries * reply_bytes(columns_)),
      .resident_bytes = resident_bytes(*this),
      .working_bytes = query_bytes() + (4 * (rows_ + columns_ + kPackingRows))};
}

size_t Params::queries_per_message() const {
  return std::min(rows_per_lookup_, std::clamp<uint64_t>(4 * kMiB / query_bytes(), 1, 32));
}

size_t Params::window() const {
  return std::clamp<uint64_t>(32 * kMiB / query_bytes(), 2, 64) / queries_per_message();
}

std::vector<uint32_t> public_polynomials(const Params& params, size_t stride) {
  const Digest seed = params.seed();
  std::vector<uint32_t> words((params.blocks() + 2) * stride);
  PublicRandom rows(seed, "rows");
  for (size_t t = 0; t < params.blocks(); ++t) rows.uniform(ring(), &words[t * stride]);
  PublicRandom(seed, "rotation").uniform(ring(), &words[params.blocks() * stride]);
  PublicRandom(seed, "conjugation").uniform(ring(), &words[(params.blocks() + 1) * stride]);
  return words;
}

}  // namespace blindfetch::lwe
