// Databases whose every record can be made again, to check an answer.
#pragma once

#include "host/storage/database.h"

namespace blindfetch::bench {

// Pseudo-random bytes that depend on `seed` alone.
Bytes generated(uint64_t seed, size_t size);

// Refuses sizes that leave no room for a record.
void check_shape(uint64_t size, uint64_t slot_size);

// An array with one record a slot. Record i is generated(first_seed + i, ...).
std::shared_ptr<const Database> generate_database(uint64_t size, uint64_t slot_size,
                                                  uint64_t first_seed = 0);
// The same with any number of records a slot. A `slot_size` of zero is the layout's own choice.
std::shared_ptr<const Database> generate_array(uint64_t records, uint64_t record_size,
                                               uint64_t slot_size = 0, uint64_t first_seed = 0);

inline Bytes generated_leaf(uint64_t index) { return generated(index, 64); }
std::shared_ptr<const Database> generate_log(uint64_t leaves);

// SHA-1 hashes, each `generated` from its index. As in Pwned Passwords, half the counts are 1, and
// the chance of more than n is about 1 / n.
uint64_t generated_count(uint64_t index);
std::shared_ptr<const Database> generate_hashes(uint64_t count);

}  // namespace blindfetch::bench
