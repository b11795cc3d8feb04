#include "schemes/lwe/params.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "blindfetch/v1/lwe.pb.h"
#include "crypto/public_random.h"
#include "crypto/security.h"
#include "proto/canonical.h"
#include "rpc/framing.h"
#include "schemes/api/offers.h"
#include "schemes/lwe/noise.h"

namespace blindfetch::lwe {
namespace {

static_assert(security_level(kDegree, std::bit_width(kModulus)) == kSecurity);

// Each bucket's selection words then start on a byte, and are aligned on the device.
constexpr uint64_t kBucketRowUnit = 16;

v1::LweParameters to_message(const Shape& shape) {
  v1::LweParameters message;
  message.set_degree(kDegree);
  for (const uint32_t prime : kPrimes) message.add_primes(prime);
  message.set_columns(shape.columns);
  message.set_query_bits(shape.query_bits);
  message.set_levels(shape.levels);
  message.set_overlap(shape.overlap);
  return message;
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  refuse_offer(kName, concat(parts...));
}

void check_columns(const v1::Manifest& manifest, const Shape& shape, uint64_t buckets) {
  const uint64_t unit = buckets > 1 ? kBucketColumnUnit : kDegree;
  const uint64_t most = kMaxColumns / buckets;
  if (shape.columns == 0 || shape.columns % unit != 0 || shape.columns > most) {
    refuse(shape.columns, " columns is not a multiple of ", unit, " up to ", most);
  }
  if (buckets > 1 && (shape.columns < manifest.slot_size() || shape.levels > 0)) {
    refuse("a bucket's columns must hold a slot, and have no levels");
  }
  if (shape.overlap != 0 && (shape.overlap != Params::overlap_for(manifest, shape.columns) ||
                             shape.overlap > most - shape.columns)) {
    refuse("an overlap of ", shape.overlap, " columns does not fit the look-ups");
  }
}

// Each label gives `count` polynomials.
std::vector<uint32_t> polynomials(const Params& params, const std::vector<std::string>& labels,
                                  size_t count, size_t stride) {
  const Digest seed = params.seed();
  std::vector<uint32_t> words(labels.size() * count * stride);
  size_t next = 0;
  for (const std::string& label : labels) {
    PublicRandom random(seed, label);
    for (size_t i = 0; i < count; ++i) random.uniform(ring(), &words[next++ * stride]);
  }
  return words;
}

}  // namespace

uint64_t Params::overlap_for(const v1::Manifest& manifest, uint64_t columns) {
  const uint64_t slots_per_run = columns / manifest.slot_size();
  if (slots_per_run == 0) return 0;
  // The worst-placed look-up starts at the last slot of a run.
  const uint64_t slots =
      std::min(slots_per_run + manifest.slots_per_lookup() - 1, manifest.slot_count());
  return round_up(std::max(slots * manifest.slot_size(), columns) - columns, kDegree);
}

Params::Params(const v1::Manifest& manifest, const Shape& shape, uint64_t buckets)
    : version_(manifest.version()), shape_(shape), buckets_(buckets) {
  const uint64_t slots_per_run = std::max<uint64_t>(1, shape.columns / manifest.slot_size());
  const uint64_t runs = divide_up(manifest.slot_count(), slots_per_run);
  run_bytes_ = slots_per_run * manifest.slot_size();
  rows_ = round_up(runs * rows_per_run(), buckets > 1 ? kBucketRowUnit : 1);
  const uint64_t runs_touched =
      shape.overlap > 0 ? 1 : 1 + divide_up(manifest.slots_per_lookup() - 1, slots_per_run);
  rows_per_lookup_ = std::min(runs, runs_touched) * rows_per_run();
  const uint64_t latest_start = kDegree - std::gcd(kDegree, manifest.slot_size());
  span_ = std::min(groups(), divide_up(latest_start + lookup_bytes(manifest), kDegree));
  if (shape.query_bits == 0) {
    uint32_t& bits = shape_.query_bits;
    for (bits = 16; bits < 32 && !decodes(rows_, bits, shape.levels);) ++bits;
  }
}

Params Params::parse(const v1::Manifest& manifest, std::string_view parameters, uint64_t buckets) {
  const auto message = parse_offer<v1::LweParameters>(kName, parameters);
  require_secure_ring(kName, message.degree(), {message.primes().begin(), message.primes().end()});
  if (message.degree() != kDegree || !std::ranges::equal(message.primes(), kPrimes)) {
    refuse("their ring is not the one that this revision of the scheme uses");
  }
  const Shape shape{message.columns(), message.overlap(), message.levels(), message.query_bits()};
  check_columns(manifest, shape, buckets);
  Params params(manifest, shape, buckets);
  if (shape.levels > (params.rows_per_lookup() == 1 ? params.levels().most() : 0)) {
    refuse(shape.levels, " levels would not leave a whole look-up");
  }
  if (shape.query_bits == 0 || shape.query_bits > 32 || params.rows() > kMaxRows ||
      !decodes(params.rows(), shape.query_bits, shape.levels)) {
    refuse(shape.query_bits, " bits for each of ", params.rows(), " rows may not decode");
  }
  return params;
}

std::string Params::serialize() const { return to_message(shape_).SerializeAsString(); }

Digest Params::seed() const {
  return sha256({bytes_of(std::string_view("blindfetch lwe 1")), bytes_of(version_),
                 canonical_encoding(to_message(plain_shape()))});
}

uint64_t Params::resident_bytes() const {
  return (buckets_ * rows_ * bucket_columns()) + (kPackingRows * columns());
}

size_t Params::reply_bytes() const {
  return shape_.levels > 0 ? reply_groups() * kGroupReplyBytes : body_bytes(columns());
}

// The last levels may run after the stripes' answers are gathered, a message at a time, so such a
// message fills a frame.
size_t Params::queries_per_message() const {
  if (shape_.levels > 0) return std::max<size_t>(1, kFrameBytes / query_bytes());
  return std::min(rows_per_lookup_, std::clamp<uint64_t>(4 * kMiB / query_bytes(), 1, 32));
}

size_t Params::window() const {
  return std::clamp<uint64_t>(32 * kMiB / query_bytes(), 2, 64) / queries_per_message();
}

Estimate Params::estimate(size_t lookups) const {
  using enum Unit;
  const uint64_t queries = queries_for(lookups);
  const uint64_t all_rows = buckets_ * rows_;
  const uint64_t keys = 2 + (2 * shape_.levels);
  const uint64_t polys = (buckets_ * blocks()) + keys;
  uint64_t gates = 0;
  for (size_t level = 0; level < shape_.levels; ++level) gates += levels().groups_after(level + 1);
  const Work product = Work(kTransform, kPolyWords) + Work(kMultiply, kPolyWords);
  const Work ask = (product + Work(kPack, 4 * kPolyWords)) * (polys + 1) +
                   Work(kError, all_rows + ((keys + 1) * kDegree));
  const Work answer =
      product * (groups() + keys + (4 * gates)) + Work(kCopy, query_bytes() + reply_bytes()) +
      Work(kCall, 30 + (4 * buckets_) + shape_.levels) +
      Work(kPack,
           ((groups() + gates + (6 * keys)) * kPolyWords) + all_rows + (reply_groups() * kDegree));
  const Work scans = Work(kWordScan, resident_bytes()) +
                     Work(kWordBatch, resident_bytes()) * (std::max<uint64_t>(queries, 1) - 1);
  const uint64_t masks = shape_.levels > 0 ? queries : 1;
  return {.ask = ask * queries + Work(kPack, 3 * polys * kPolyWords),
          .answer = scans + answer * queries,
          .decode = (product + Work(kPack, 3 * kPolyWords)) * ((queries + masks) * reply_groups()),
          .bytes_up = queries * query_bytes(),
          .bytes_down = preamble_bytes() + (queries * reply_bytes()),
          .resident_bytes = resident_bytes(),
          .working_bytes = query_bytes() + (4 * (all_rows + columns() + kPackingRows))};
}

// One secret meets the rows of every bucket, so no two buckets may share a label.
std::vector<uint32_t> row_polynomials(const Params& params, uint64_t bucket, size_t stride) {
  return polynomials(params, {params.buckets() > 1 ? concat("rows ", bucket) : "rows"},
                     params.blocks(), stride);
}

std::vector<uint32_t> key_polynomials(const Params& params, size_t stride) {
  return polynomials(params, {"rotation", "conjugation"}, 1, stride);
}

std::vector<uint32_t> level_polynomials(const Params& params, size_t stride) {
  std::vector<std::string> labels;
  for (size_t level = 0; level < params.shape().levels; ++level) {
    labels.insert(labels.end(), {concat("mask ", level), concat("body ", level)});
  }
  return polynomials(params, labels, 1, stride);
}

}  // namespace blindfetch::lwe
