// Databases whose every record can be made again, to check an answer.
#pragma once

#include "host/storage/database.h"

namespace blindfetch::bench {

// Returns pseudo-random bytes that depend on `seed` alone.
Bytes generated(uint64_t seed, size_t size);

// Throws kInput if a database and a slot of these sizes leave no room for a record.
void check_shape(uint64_t size, uint64_t slot_size);

// Returns an array of about `size` bytes, in a temporary file, with one record a slot. Record i is
// generated(first_seed + i, ...). Throws as `check_shape` does.
std::shared_ptr<const Database> generate_database(uint64_t size, uint64_t slot_size,
                                                  uint64_t first_seed = 0);
// Returns an array with the same kind of records, and as many in a slot as fit. With a `slot_size`
// of zero, the layout chooses. Unless `batch_keys` is zero, it has a batch code for that many.
std::shared_ptr<const Database> generate_array(uint64_t records, uint64_t record_size,
                                               uint64_t slot_size = 0, uint64_t first_seed = 0,
                                               uint64_t batch_keys = 0);

// Returns one leaf of a generated log.
inline Bytes generated_leaf(uint64_t index) { return generated(index, 64); }
// Returns a Certificate Transparency log of that many generated leaves.
std::shared_ptr<const Database> generate_log(uint64_t leaves);

// Returns the count of one hash of a generated list. As in Pwned Passwords, half the counts are 1,
// and the chance of more than n is about 1 / n.
uint64_t generated_count(uint64_t index);
// Returns a list of that many SHA-1 hashes, each `generated` from its index.
std::shared_ptr<const Database> generate_hashes(uint64_t count);

// Prints the same list as Pwned Passwords has it, but in no order.
void print_hashes(uint64_t count, std::ostream& out);

}  // namespace blindfetch::bench
