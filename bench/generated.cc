#include "bench/generated.h"

#include <charconv>

#include "base/error.h"
#include "base/progress.h"
#include "host/storage/database_writer.h"
#include "layouts/array/builder.h"
#include "layouts/ct_log/builder.h"
#include "layouts/hashes/builder.h"

namespace blindfetch::bench {

namespace {

void fill(uint64_t seed, ByteSpan bytes) {
  uint64_t state = (seed + 1) * 0x9E3779B97F4A7C15;
  // Were it linear in the seed, a billion hashes would lie on a lattice, and leave gaps.
  state = (state ^ (state >> 30U)) * 0xBF58476D1CE4E5B9;
  state ^= state >> 27U;
  const auto next = [&] {
    state = (state * 6364136223846793005) + 1442695040888963407;
    return state ^ (state >> 32U);
  };
  size_t i = 0;
  for (; i + 8 <= bytes.size(); i += 8) store_le(&bytes[i], next());
  for (uint64_t last = next(); i < bytes.size(); ++i, last >>= 8U)
    bytes[i] = static_cast<uint8_t>(last);
}

}  // namespace

Bytes generated(uint64_t seed, size_t size) {
  Bytes bytes(size);
  fill(seed, bytes);
  return bytes;
}

void check_shape(uint64_t size, uint64_t slot_size) {
  if (slot_size <= kSlotCheckBytes || size < slot_size) {
    fail(ErrorKind::kInput, "--slot-size must be over ", kSlotCheckBytes,
         " bytes and at most --size");
  }
}

std::shared_ptr<const Database> generate_database(uint64_t size, uint64_t slot_size,
                                                  uint64_t first_seed) {
  check_shape(size, slot_size);
  return generate_array(size / slot_size, slot_size - kSlotCheckBytes, slot_size, first_seed);
}

std::shared_ptr<const Database> generate_array(uint64_t records, uint64_t record_size,
                                               uint64_t slot_size, uint64_t first_seed,
                                               uint64_t batch_keys) {
  File file = File::temporary();
  DatabaseWriter writer(file, {}, batch_keys);
  array::Builder builder(record_size, slot_size, std::bind_front(&DatabaseWriter::add, &writer));
  Progress progress("generating", records);
  const uint64_t at_once = divide_up(64 * kKiB, record_size);
  Bytes some;
  for (uint64_t first = 0; first < records; first += at_once) {
    const uint64_t count = std::min(at_once, records - first);
    some.resize(count * record_size);
    for (uint64_t i = 0; i < count; ++i)
      fill(first_seed + first + i, ByteSpan(some).subspan(i * record_size, record_size));
    builder.add(some);
    progress.advance(count);
  }
  writer.finish(builder.finish());
  return std::make_shared<const Database>(std::move(file));
}

std::shared_ptr<const Database> generate_log(uint64_t leaves) {
  ct_log::Builder builder({});
  for (uint64_t index = 0; index < leaves; ++index) builder.add(generated_leaf(index));
  File file = File::temporary();
  DatabaseWriter writer(file, {});
  const Built built = builder.finish(0, std::bind_front(&DatabaseWriter::add, &writer));
  writer.finish(built.manifest, built.catalog);
  return std::make_shared<const Database>(std::move(file));
}

uint64_t generated_count(uint64_t index) {
  return (uint64_t{1} << 24U) / ((((index + 1) * 0x9E3779B97F4A7C15) >> 40U) + 1);
}

std::shared_ptr<const Database> generate_hashes(uint64_t count) {
  hashes::Builder builder({});
  {
    Progress progress("generating", count);
    std::array<uint8_t, hashes::kSha1.bytes> hash{};
    for (uint64_t index = 0; index < count; ++index, progress.advance(1)) {
      fill(index, hash);
      builder.add(hash, generated_count(index), index);
    }
  }
  File file = File::temporary();
  DatabaseWriter writer(file, {});
  writer.finish(builder.finish(std::bind_front(&DatabaseWriter::add, &writer)));
  return std::make_shared<const Database>(std::move(file));
}

void print_hashes(uint64_t count, std::ostream& out) {
  std::array<uint8_t, hashes::kSha1.bytes> hash{};
  std::string text;
  for (uint64_t index = 0; index < count && out; ++index) {
    fill(index, hash);
    std::array<char, 64> line{};
    char* end = line.data();
    for (const uint8_t byte : hash) {
      for (const int digit : {byte / 16, byte % 16}) *end++ = "0123456789ABCDEF"[digit];
    }
    *end++ = ':';
    end = std::to_chars(end, line.end(), generated_count(index)).ptr;
    text.append(line.data(), end).append("\r\n");
    if (text.size() < kMiB && index + 1 < count) continue;
    out << text << std::flush;
    text.clear();
  }
  if (!out) fail(ErrorKind::kUnavailable, "cannot write the list");
}

}  // namespace blindfetch::bench
