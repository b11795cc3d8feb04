#include "host/memory/budget.h"

#include "base/sizes.h"

namespace blindfetch {

Reservation Budget::charge(uint64_t bytes) {
  if (bytes > room()) refuse(*used_ + bytes);
  *used_ += bytes;
  return Reservation([bytes, used = used_] { *used -= bytes; });
}

void Budget::refuse(uint64_t needed) const {
  throw OverBudget(concat("the work needs at least ", format_size(needed),
                          " of memory, and its budget is ", format_size(limit_), "; raise ",
                          flag_));
}

}  // namespace blindfetch
