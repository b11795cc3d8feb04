#include "schemes/lwe/evaluator.h"

#include <algorithm>
#include <cstring>

#include "crypto/rlwe/monomials.h"
#include "kernels/cpu/bit_fields.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/poly_arithmetic.h"

namespace blindfetch::lwe {
namespace {

// At these sizes the multiplier is the limit, so a larger batch would only make each query wait
// longer.
constexpr size_t kFullCpuBatch = 32;
constexpr size_t kFullGpuBatch = 128;

// A GPU starts each batch afresh, so only a CPU gains by spare positions.
constexpr size_t kSpareCpuPositions = 4;

// Preparing a tile of packing rows takes twice its size, and a CPU gains nothing from larger ones.
constexpr size_t kMostCpuTileBytes = 64 * kMiB;

}  // namespace

void check_queries(const Params& params, ByteView message) {
  if (message.empty() || message.size() % params.query_bytes() != 0) {
    fail(ErrorKind::kInput, "malformed query: ", message.size(), " bytes is not a multiple of the ",
         params.query_bytes(), " in an lwe query");
  }
  if (params.shape().levels > 0) return;  // any bytes are rounded keys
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

Evaluator::Evaluator(const DeviceContext& device_context, const Matrix& matrix,
                     const Striping& striping)
    : StripedEvaluator(device_context),
      params_(matrix.params),
      ring_(device_, ring()),
      powers_of_256_(
          monomial_factors(device_, kPrimes, ring_.view(), {{1}, {1 << 8}, {1 << 16}, {1 << 24}})),
      reader_(device_, ring_.view()) {
  if (params_.shape().levels > 0) {
    std::vector<uint64_t> groups;
    for (size_t done = striping.gathered_levels; done <= params_.shape().levels; ++done) {
      groups.push_back(params_.levels().groups_after(done));
    }
    selector_.emplace(device_context, ring_.view(), params_, striping.gathered_levels, groups);
  }
  MemoryManager& memory_manager = device_context.memory_manager;
  const std::vector<Stripe> stripes = device_context.own(striping.stripes);
  for (const Stripe& stripe : stripes) add_data(memory_manager, matrix, stripe);
  add_packing_rows(device_context, matrix, stripes);

  const bool is_gpu = memory_manager.is_gpu();
  const size_t full = is_gpu ? kFullGpuBatch : kFullCpuBatch + kSpareCpuPositions;
  fit_batch(memory_manager.work_bytes(full * least_work_bytes()), least_work_bytes(), full);
  if (!is_gpu && max_batch() > kFullCpuBatch) spare_positions_ = max_batch() - kFullCpuBatch;
}

void Evaluator::add_data(MemoryManager& memory_manager, const Matrix& matrix,
                         const Stripe& stripe) {
  const std::vector<BucketPiece> pieces = matrix.pieces_of(stripe);
  PreparedStripe& part =
      stripes_.emplace_back(PreparedStripe{stripe.columns, pieces[0].bucket, pieces.size()});
  for (const BucketPiece& piece : pieces) {
    const SlotTiles data = SlotTiles::for_word_product(memory_manager, matrix.buckets[piece.bucket],
                                                       matrix.slot_view(), piece.columns);
    const uint64_t first_word =
        kPackingRows + ((piece.bucket - part.first_bucket) * params_.rows());
    for (size_t i = 0; i < data.tiles().size(); ++i) {
      part.tiles.push_back(data.tiles()[i]);
      part.blocks.push_back(
          {first_word + data.first_row(i), data.rows(i), {piece.offset, piece.columns.columns}});
    }
  }
}

void Evaluator::add_packing_rows(const DeviceContext& device_context, const Matrix& matrix,
                                 std::span<const Stripe> stripes) {
  size_t tile_bytes =
      prepared_tile_bytes(device_context, params_.resident_bytes() / device_context.devices);
  if (!device_context.memory_manager.is_gpu()) tile_bytes = std::min(tile_bytes, kMostCpuTileBytes);
  const auto ranges_of = [&](uint64_t columns) {
    return cut_stripes(columns, kDegree, tile_bytes / kPackingRows, 1);
  };
  std::vector<Stripe> all_ranges;
  for (const Stripe& stripe : stripes) {
    for (const Stripe& range : ranges_of(stripe.columns)) {
      all_ranges.push_back({stripe.first_column + range.first_column, range.columns});
    }
  }
  const PreparedTiles packing = prepare_tiles(
      device_context, packing_spec(device_context.memory_manager, matrix, all_ranges, tile_bytes));
  size_t next = 0;
  for (PreparedStripe& part : stripes_) {
    part.last_digits.reserve(device_, part.groups() * kFactorWords);
    std::vector<uint32_t> masks(part.columns);
    for (const Stripe& range : ranges_of(part.columns)) {
      const ByteView metadata = packing.all_metadata[next];
      part.tiles.push_back(packing.tiles[next++]);
      part.blocks.push_back({0, kPackingRows, range});
      device_.upload(part.last_digits.data() + (range.first_column / kDegree * kFactorWords),
                     metadata.first(digit_bytes(range.columns)));
      std::memcpy(&masks[range.first_column], &metadata[digit_bytes(range.columns)],
                  range.columns * sizeof(uint32_t));
    }
    device_.wait();
    if (selector_) part.masks = {device_, masks};
    part.preamble.resize(mask_bytes(part.columns));
    cpu::PolyArithmetic::pack(BitFields::top(1, part.columns, kMaskBits), {part.preamble.data(), 0},
                              {masks.data(), 0});
  }
}

// A query's state, this class's scratch, and the product's scratch for one tile.
uint64_t Evaluator::least_work_bytes() const {
  const PreparedStripe& part = stripes_[0];
  return (9 * sums_start(part)) + (32 * kPolyWords) + (12 * part.columns) +
         (selector_ ? selector_->work_bytes() : 0);
}

size_t Evaluator::state_words(size_t stripe) const {
  return sums_start(stripes_[stripe]) + stripes_[stripe].columns +
         16;  // spread over the cache's sets
}

// Calls visit(first, queries) for each run of queries that all have levels, or all have none.
template <class Visit>
void Evaluator::for_each_kind(std::span<const Query> queries, Visit visit) const {
  for (size_t first = 0, end = 0; first < queries.size(); first = end) {
    while (end < queries.size() && has_levels(queries[end]) == has_levels(queries[first])) ++end;
    visit(first, queries.subspan(first, end - first));
  }
}

// Writes the coefficients of the keys, and the selection words, of queries of one kind.
void Evaluator::unpack(const PreparedStripe& part, std::span<const Query> queries,
                       Rows<uint32_t> keys, Rows<uint32_t> selections) {
  const size_t count = queries.size();
  const size_t key_bytes = has_levels(queries[0]) ? kRoundedKeyBytes : kKeyBytes;
  const size_t skipped = part.first_bucket * params_.selection_bytes();
  const size_t each = key_bytes + (part.buckets * params_.selection_bytes());
  const Rows<uint8_t> packed{packed_.reserve(device_, count * each), each};
  const auto upload = [&](size_t to, size_t from, size_t bytes) {
    std::vector<SharedBytes> rows = rows_of(queries);
    for (SharedBytes& row : rows) row = row.slice(from, bytes);
    transfers_.upload({packed.data + to, each}, rows);
  };
  upload(0, 0, skipped == 0 ? each : key_bytes);
  if (skipped > 0) upload(key_bytes, key_bytes + skipped, each - key_bytes);
  if (has_levels(queries[0])) {
    reader_.read_pairs(kRoundedKeys, count, keys, kPolyWords, {packed.data, each});
  } else {
    device_.unpack(key_fields(count), keys, {packed.data, each});
  }
  device_.unpack(params_.selection_fields(count, part.buckets), selections,
                 {packed.data + key_bytes, each});
}

void Evaluator::begin_queries(size_t stripe, std::span<const Query> queries,
                              const BatchState& batch_state) {
  const PreparedStripe& part = stripes_[stripe];
  const RingView& ring = ring_.view();
  const size_t batch = batch_state.count;
  const size_t groups = part.groups();
  const Rows<uint32_t> state = batch_state.words;

  uint32_t* keys = keys_.reserve(device_, batch * 2 * kPolyWords);
  uint32_t* polys = polys_.reserve(device_, batch * std::max<size_t>(4, groups) * kPolyWords);
  for_each_kind(queries, [&](size_t first, std::span<const Query> some) {
    unpack(part, some, {keys + (first * 2 * kPolyWords), 2 * kPolyWords},
           {state[first] + kPackingRows, state.stride});
  });

  // The rotation key, times 256^p for each plane p of the packing rows.
  const Polys scaled = Polys::grid(polys, batch, 4, 4 * kPolyWords, kPolyWords);
  device_.multiply(ring, scaled, Polys::grid(keys, batch, 4, 2 * kPolyWords, 0),
                   Polys::list(powers_of_256_.data(), 4, kFactorWords), Output::kAssign);
  device_.switch_modulus(ring, Polys::grid(state.data, batch, 4, state.stride, kDegree), scaled,
                         32);

  // The sums start as -d_h times the conjugation key.
  const Polys conjugation_keys = Polys::grid(keys + kPolyWords, batch, 1, 2 * kPolyWords, 0);
  const Polys products = Polys::grid(polys, batch, groups, groups * kPolyWords, kPolyWords);
  device_.ntt(ring, conjugation_keys);
  device_.multiply(ring, products, conjugation_keys,
                   Polys::list(part.last_digits.data(), groups, kFactorWords), Output::kAssign);
  device_.inverse_ntt(ring, products);
  device_.switch_modulus(
      ring, Polys::grid(state.data + sums_start(part), batch, groups, state.stride, kDegree),
      products, 32);
}

void Evaluator::process_tile(size_t stripe, size_t tile, const Allocation& memory,
                             const BatchState& batch_state) {
  const PreparedStripe& part = stripes_[stripe];
  const PreparedStripe::Block& block = part.blocks[tile];
  const auto [words, stride] = batch_state.words;
  device_.word_product({memory, block.rows, block.columns.columns}, batch_state.count,
                       {words + block.first_word, stride},
                       {words + sums_start(part) + block.columns.first_column, stride});
}

void Evaluator::end_queries(size_t stripe, std::span<const Query> queries,
                            const BatchState& batch_state, Answers& answers) {
  const PreparedStripe& part = stripes_[stripe];
  for_each_kind(queries, [&](size_t first, std::span<const Query> some) {
    const Rows<uint32_t> sums{batch_state.words[first] + sums_start(part),
                              batch_state.words.stride};
    const size_t count = some.size();
    if (selector_ && has_levels(some[0])) {
      const size_t bytes = params_.shape().levels * kLevelBytes;
      std::vector<SharedBytes> levels = rows_of(some);
      for (SharedBytes& row : levels) row = row.slice(row.size() - bytes, bytes);
      selector_->select({Polys::grid(part.masks.data(), count, part.groups(), 0, kDegree),
                         Polys::grid(sums.data, count, part.groups(), sums.stride, kDegree)},
                        levels, answers);
      return;
    }
    const size_t each = body_bytes(part.columns);
    uint8_t* packed = packed_.reserve(device_, count * each);
    device_.pack(BitFields::top(count, part.columns, kReplyBits), {packed, each},
                 {sums.data, sums.stride});
    answers.add({packed, each}, count, each);
  });
}

}  // namespace blindfetch::lwe
