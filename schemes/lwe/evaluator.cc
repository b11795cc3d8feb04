#include "schemes/lwe/evaluator.h"

#include <algorithm>

#include "crypto/rlwe/monomials.h"
#include "kernels/cpu/bit_fields.h"
#include "kernels/cpu/dispatch.h"

namespace blindfetch::lwe {
namespace {

// At these sizes the multiplier is the limit, so a larger batch would only make each query wait
// longer.
constexpr size_t kFullCpuBatch = 32;
constexpr size_t kFullGpuBatch = 128;

// A GPU starts each batch afresh, so only a CPU gains by spare positions.
constexpr size_t kSpareCpuPositions = 4;

}  // namespace

void check_queries(const Params& params, ByteView message) {
  if (message.empty() || message.size() % params.query_bytes() != 0) {
    fail(ErrorKind::kInput, "malformed query: ", message.size(), " bytes is not a multiple of the ",
         params.query_bytes(), " in an lwe query");
  }
  const cpu::PolyKernels& isa = cpu::best_poly_kernels();
  std::array<uint32_t, 2 * kPolyWords> keys;
  for (size_t start = 0; start < message.size(); start += params.query_bytes()) {
    cpu::unpack_row(isa, key_fields(1), keys.data(), &message[start]);
    for (size_t residue = 0; residue * kDegree < keys.size(); ++residue) {
      const uint32_t most = kPrimes[residue % kPrimes.size()] - 1;
      uint32_t over = 0;  // in its top bit
      for (size_t i = 0; i < kDegree; ++i) over |= most - keys[(residue * kDegree) + i];
      if (over >> 31U != 0) {
        fail(ErrorKind::kInput, "malformed query: a key's coefficient is not below its modulus");
      }
    }
  }
}

Evaluator::Evaluator(const DeviceContext& device_context,
                     const std::shared_ptr<const Database>& database, const Params& params,
                     std::span<const Stripe> stripes)
    : StripedEvaluator(device_context),
      params_(params),
      ring_(device_, ring()),
      powers_of_256_(
          monomial_factors(device_, kPrimes, ring_.view(), {{1}, {1 << 8}, {1 << 16}, {1 << 24}})) {
  const size_t tile_bytes = prepared_tile_bytes(
      device_context, (params.rows() + kPackingRows) * params.columns() / device_context.devices);
  std::vector<Stripe> all_ranges;
  for (const Stripe& stripe : stripes) {
    PreparedStripe& part = stripes_.emplace_back(
        PreparedStripe{stripe, SlotTiles::for_word_product(device_context.memory_manager, database,
                                                           slot_view(params), stripe)});
    part.tiles = part.data.tiles();
    part.ranges = cut_stripes(stripe.columns, kDegree, tile_bytes / kPackingRows, 1);
    for (const Stripe& range : part.ranges) {
      all_ranges.push_back({stripe.first_column + range.first_column, range.columns});
    }
  }
  const PreparedTiles packing = prepare_tiles(
      device_context,
      packing_spec(device_context.memory_manager, database, params, all_ranges, tile_bytes));
  size_t next = 0;
  for (PreparedStripe& part : stripes_) {
    part.last_digits.reserve(device_, part.stripe.columns / kDegree * kFactorWords);
    for (const Stripe& range : part.ranges) {
      const ByteView metadata = packing.all_metadata[next];
      part.tiles.push_back(packing.tiles[next++]);
      device_.upload(part.last_digits.data() + (range.first_column / kDegree * kFactorWords),
                     metadata.first(digit_bytes(range.columns)));
      append(part.mask, metadata.subspan(digit_bytes(range.columns)));
    }
    device_.wait();
  }
  const bool is_gpu = device_context.memory_manager.is_gpu();
  fit_batch(device_context.memory_manager.work_bytes(), least_work_bytes(),
            is_gpu ? kFullGpuBatch : kFullCpuBatch + kSpareCpuPositions);
  if (!is_gpu && max_batch() > kFullCpuBatch) spare_positions_ = max_batch() - kFullCpuBatch;
}

// A query's state, this class's scratch, and the product's scratch for one tile.
uint64_t Evaluator::least_work_bytes() const {
  return params_.query_bytes() + (5 * sums_start()) + (24 * kPolyWords) +
         (12 * stripes_[0].stripe.columns);
}

size_t Evaluator::state_words(size_t stripe) const {
  return sums_start() + stripes_[stripe].stripe.columns + 16;  // spread over the cache's sets
}

void Evaluator::begin_queries(size_t stripe, std::span<const Query> queries,
                              const BatchState& batch_state) {
  const PreparedStripe& part = stripes_[stripe];
  const RingView& ring = ring_.view();
  const size_t batch = batch_state.count;
  const size_t groups = part.stripe.columns / kDegree;
  const size_t query_bytes = params_.query_bytes();
  const auto [words, stride] = batch_state.words;

  uint8_t* packed = packed_.reserve(device_, batch * query_bytes);
  uint32_t* keys = keys_.reserve(device_, batch * 2 * kPolyWords);
  uint32_t* polys = polys_.reserve(device_, batch * std::max<size_t>(4, groups) * kPolyWords);

  transfers_.upload({packed, query_bytes}, rows_of(queries));
  device_.unpack(key_fields(batch), {keys, 2 * kPolyWords}, {packed, query_bytes});
  device_.unpack(params_.selection_fields(batch), {words + kPackingRows, stride},
                 {packed + kKeyBytes, query_bytes});

  // The rotation key, times 256^p for each plane p of the packing rows.
  const Polys scaled = Polys::grid(polys, batch, 4, 4 * kPolyWords, kPolyWords);
  device_.multiply(ring, scaled, Polys::grid(keys, batch, 4, 2 * kPolyWords, 0),
                   Polys::list(powers_of_256_.data(), 4, kFactorWords), Output::kAssign);
  device_.switch_modulus(ring, Polys::grid(words, batch, 4, stride, kDegree), scaled, 32);

  // The sums start as -d_h times the conjugation key.
  const Polys conjugation_keys = Polys::grid(keys + kPolyWords, batch, 1, 2 * kPolyWords, 0);
  const Polys products = Polys::grid(polys, batch, groups, groups * kPolyWords, kPolyWords);
  device_.ntt(ring, conjugation_keys);
  device_.multiply(ring, products, conjugation_keys,
                   Polys::list(part.last_digits.data(), groups, kFactorWords), Output::kAssign);
  device_.inverse_ntt(ring, products);
  device_.switch_modulus(ring, Polys::grid(words + sums_start(), batch, groups, stride, kDegree),
                         products, 32);
}

void Evaluator::process_tile(size_t stripe, size_t tile, const Allocation& memory,
                             const BatchState& batch_state) {
  const PreparedStripe& part = stripes_[stripe];
  const auto [words, stride] = batch_state.words;
  uint32_t* sums = words + sums_start();
  if (tile < part.data.tiles().size()) {
    device_.word_product(part.data.matrix(tile, memory), batch_state.count,
                         {words + kPackingRows + part.data.first_row(tile), stride},
                         {sums, stride});
  } else {
    const Stripe& range = part.ranges[tile - part.data.tiles().size()];
    device_.word_product({memory, kPackingRows, range.columns}, batch_state.count, {words, stride},
                         {sums + range.first_column, stride});
  }
}

void Evaluator::end_queries(size_t stripe, const BatchState& batch_state, Answers& answers) {
  const size_t columns = stripes_[stripe].stripe.columns;
  const size_t each = reply_bytes(columns);
  uint8_t* packed = packed_.reserve(device_, batch_state.count * each);
  device_.pack(BitFields::top(batch_state.count, columns, kReplyBits), {packed, each},
               {batch_state.words.data + sums_start(), batch_state.words.stride});
  answers.add({packed, each}, batch_state.count, each);
}

}  // namespace blindfetch::lwe
