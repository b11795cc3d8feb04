// The parts of a server's description of a database that has a delta.
#pragma once

#include "blindfetch/v1/pir.pb.h"

namespace blindfetch {

// Returns the description of what lies under a delta. The name, the party and the partition are
// taken from `described`, so the two cannot differ in them.
inline v1::Database base_of(const v1::Database& described) {
  v1::Database base = described.base();
  base.set_name(described.name());
  base.set_party(described.party());
  base.set_parties(described.parties());
  base.clear_partition();
  if (described.has_partition()) base.set_partition(described.partition());
  return base;
}

}  // namespace blindfetch
