#include "client/core/options.h"

#include "base/error.h"

namespace blindfetch {

void require_budget(uint64_t bytes, uint64_t most_bytes) {
  if (bytes <= most_bytes) return;
  fail(ErrorKind::kInput, "the look-up would download ", format_size(bytes), ", past the limit of ",
       format_size(most_bytes), "; to accept that, raise --max-download");
}

}  // namespace blindfetch
