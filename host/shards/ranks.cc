#include "host/shards/ranks.h"

#include <cstdlib>

#include "base/text.h"

namespace blindfetch {

size_t launched_ranks() {
  const char* count = secure_getenv("OMPI_COMM_WORLD_SIZE");
  return count == nullptr ? 1 : from_decimal(count).value_or(1);
}

}  // namespace blindfetch
