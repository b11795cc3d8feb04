#include "filter/evaluator.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "crypto/secret_random.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/cpu/dispatch.h"

namespace blindfetch::filter {
namespace {

size_t checked_cells(uint64_t capacity, size_t buckets) {
  constexpr uint64_t kMostPairs = uint64_t{1} << 27U;
  if (capacity > kMaxCapacity || cells_for(capacity) * buckets > kMostPairs) {
    fail(ErrorKind::kInput, "--capacity is at most ", format_size(kMaxCapacity),
         ", and 16 MiB with over 4096 buckets");
  }
  return cells_for(capacity);
}

}  // namespace

v1::FilterSelector read_selector(File& file) {
  v1::FilterSelector selector;
  read_first(file, kSelectorFile, selector);
  const size_t size = kRlweParams.chain().seeded_bytes();
  if (selector.buckets().empty() || std::cmp_greater(selector.buckets_size(), kMaxBuckets) ||
      !std::ranges::all_of(selector.buckets(),
                           [&](const auto& one) { return one.size() == size; })) {
    damaged(file);
  }
  return selector;
}

// The chunks' seed is fresh, so that no stream can be made to forge a chunk or crowd a cell.
FilterEvaluator::FilterEvaluator(const v1::FilterSelector& selector, v1::FilterHeader header,
                                 uint64_t capacity, File& output, uint32_t most_load,
                                 std::optional<size_t> most_chunks)
    : cpu_(make_cpu_device(1)),
      evaluator_(*cpu_, kRlweParams.chain()),
      output_(output),
      finder_(header),
      bucket_seed_(selector.seed()),
      chunk_seed_(load_le<uint64_t>(fresh_public_seed().data())),
      most_load_(most_load),
      open_(static_cast<size_t>(selector.buckets_size())),
      cells_(cpu::select_isa("auto"), evaluator_.ring(), open_.size(),
             checked_cells(capacity, open_.size())),
      coefficients_(kRlweParams.degree),
      fill_(open_.size(), selector.max_keys() == 0 ? kDefaultMaxKeys : selector.max_keys(),
            most_chunks.value_or(chunks_for(capacity))) {
  const size_t cells = cells_for(capacity);
  added_.resize(cells * open_.size());
  loads_.resize(cells);
  const Polys pair = evaluator_.reserve(scratch_, 1, 2).some_columns(0, 1);  // and its quotients
  for (uint32_t bucket = 0; const std::string& ciphertext : selector.buckets()) {
    evaluator_.load(pair, bytes_of(ciphertext));
    cpu_->make_factors(evaluator_.ring(), pair);
    cells_.set_factor(bucket, pair);
    open_[bucket].bucket = bucket;
    ++bucket;
  }

  header.set_selector_hash(hash_of(selector));
  header.set_cells(static_cast<uint32_t>(cells));
  header.set_seed(chunk_seed_);
  write_start(output_, kBufferFile);
  write_message(output_, header);
}

void FilterEvaluator::add(ByteView record) {
  buckets_.clear();
  for (const std::string& key : finder_.keys_of(record)) {
    buckets_.push_back(bucket_of(key, bucket_seed_, open_.size()));
  }
  std::ranges::sort(buckets_);
  buckets_.erase(std::ranges::unique(buckets_).begin(), buckets_.end());
  std::array<uint8_t, kRecordHeaderBytes> header{};
  store_le(header.data(), counts_.records++);
  store_le(&header[sizeof(uint64_t)], static_cast<uint32_t>(record.size()));
  if (buckets_.empty()) ++counts_.keyless;
  for (const uint32_t bucket : buckets_) {
    Chunk& chunk = open_[bucket];
    chunk.first = std::min(chunk.first, chunk.used);
    append(chunk, header);
    append(chunk, record);
  }
}

void FilterEvaluator::append(Chunk& chunk, ByteView bytes) {
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), Chunk::kMostUsed - chunk.used);
    std::memcpy(&chunk.bytes.at(chunk.used), bytes.data(), size);
    chunk.used = static_cast<uint16_t>(chunk.used + size);
    bytes = bytes.subspan(size);
    if (chunk.used == Chunk::kMostUsed) absorb(chunk);
  }
}

// Chooses the chunk's cells. False if it needs a new buffer.
bool FilterEvaluator::place(Chunk& chunk, std::span<uint32_t, kCopies> cells) {
  if (!fill_.has_room(chunk.bucket)) return false;
  const std::span<const uint16_t> added = std::span(added_).subspan(chunk.bucket * loads_.size());
  const auto is_too_noisy = [&](size_t cell) {
    return loads_[cell] + (2U * added[cell]) + 1 > most_load_;
  };
  // Two chunks in the same four cells could never be told apart.
  for (uint8_t attempt = 0; attempt < 64; ++attempt) {
    chunk.bytes.back() = attempt;
    chunk.check = chunk.checksum(chunk_seed_);
    uint64_t all = 0;
    for (size_t copy = 0; copy < kCopies; ++copy) {
      cells[copy] = static_cast<uint32_t>(chunk.cell(copy, loads_.size()));
      all = (all << 16U) | cells[copy];
    }
    if (std::ranges::any_of(cells, is_too_noisy)) return false;
    if (placed_.insert(all).second) return true;
  }
  return false;
}

void FilterEvaluator::absorb(Chunk& chunk) {
  std::ranges::fill(std::span(chunk.bytes).subspan(chunk.used), 0);
  cpu::ScatterTerm term{chunk.bucket, {}};
  const std::span<uint32_t, kCopies> cells(term.sums);
  while (!place(chunk, cells)) write_buffer({});
  const std::span<uint16_t> added = std::span(added_).subspan(chunk.bucket * loads_.size());
  uint32_t* words = coefficients_.data();
  const ByteView bytes = bytes_of(std::span(&chunk, 1));
  for (size_t i = 0; i < kRlweParams.degree; ++i) words[i] = load_le<uint16_t>(&bytes[2 * i]);
  cpu_->lift(evaluator_.ring(), {cells_.add(term)}, {words}, 1U << kPlainBits);
  for (const size_t cell : cells) {
    loads_[cell] += (2U * added[cell]) + 1;
    ++added[cell];
  }
  fill_.add(chunk.bucket);
  chunk.offset += std::exchange(chunk.used, 0);
  chunk.first = Chunk::kRoom;
}

void FilterEvaluator::write_buffer(v1::FilterBuffer buffer) {
  const size_t each = kPrecision.bytes(kRlweParams.degree);

  buffer.mutable_cells()->resize(loads_.size() * each);
  const ByteSpan bytes = writable_bytes_of(*buffer.mutable_cells());
  constexpr size_t kAtOnce = 16;
  for (size_t first = 0; first < loads_.size(); first += kAtOnce) {
    const Polys some = evaluator_.reserve(scratch_, 1, std::min(kAtOnce, loads_.size() - first));
    cells_.take(first, some);
    evaluator_.compact(some, kPrecision, {&bytes[first * each], each});
  }
  write_message(output_, buffer);
  ++counts_.buffers;
  fill_.clear();
  placed_.clear();
  std::ranges::fill(added_, 0);
  std::ranges::fill(loads_, 0);
}

FilterEvaluator::Counts FilterEvaluator::finish(bool ended_early) {
  for (Chunk& chunk : open_) {
    if (chunk.used > 0) absorb(chunk);
  }
  v1::FilterBuffer last;
  last.set_last(true);
  last.set_passed_over(counts_.passed_over);
  last.set_ended_early(ended_early);
  write_buffer(std::move(last));
  return counts_;
}

}  // namespace blindfetch::filter
