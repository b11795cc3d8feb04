#include "bench/generated.h"

#include "base/error.h"
#include "base/progress.h"
#include "host/database_writer.h"
#include "schemes/layouts/array.h"
#include "schemes/layouts/ct_log_builder.h"

namespace blindfetch::bench {

Bytes generated(uint64_t seed, size_t size) {
  Bytes bytes(round_up(size, 8));
  uint64_t state = (seed + 1) * 0x9E3779B97F4A7C15;
  for (size_t i = 0; i < bytes.size(); i += 8) {
    state = (state * 6364136223846793005) + 1442695040888963407;
    store_le(&bytes[i], state ^ (state >> 32U));
  }
  bytes.resize(size);
  return bytes;
}

std::shared_ptr<const Database> generate_database(uint64_t size, uint64_t slot_size,
                                                  uint64_t first_seed) {
  if (slot_size <= kSlotCheckBytes || size < slot_size) {
    fail(ErrorKind::kInput, "--slot-size must be over ", kSlotCheckBytes,
         " bytes and at most --size");
  }
  File file = File::temporary();
  DatabaseWriter writer(file, {});
  const uint64_t record_size = slot_size - kSlotCheckBytes;
  array::Builder builder(record_size, slot_size, std::bind_front(&DatabaseWriter::add, &writer));
  Progress progress("generating", size / slot_size);
  for (uint64_t index = 0; index < size / slot_size; ++index) {
    builder.add(generated(first_seed + index, record_size));
    progress.advance(1);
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

}  // namespace blindfetch::bench
