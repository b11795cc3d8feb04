#include "host/budget.h"

#include <algorithm>

#include "base/sizes.h"

namespace blindfetch {

std::shared_ptr<void> Budget::charge(uint64_t bytes) {
  if (bytes > room()) refuse(*used_ + bytes);
  *used_ += bytes;
  return {nullptr, [bytes, used = used_](void* /*nothing*/) { *used -= bytes; }};
}

void Budget::refuse(uint64_t needed) const {
  throw OverBudget(concat("the work needs at least ", format_size(needed),
                          " of memory, and its budget is ", format_size(limit_), "; raise ",
                          flag_));
}

std::shared_ptr<void> Pool::take(size_t bytes) {
  for (const Held& held : held_) {
    if (held.idle() && held.bytes >= bytes) return held.memory;
  }
  if (const auto small = std::ranges::find_if(held_, &Held::idle); small != held_.end()) {
    held_.erase(small);
  }
  std::shared_ptr<void> memory = allocate_(bytes);
  held_.insert(std::ranges::upper_bound(held_, bytes, {}, &Held::bytes), {memory, bytes});
  return memory;
}

void Pool::trim() {
  std::erase_if(held_, [](const Held& held) { return held.idle(); });
}

uint64_t Pool::bytes() const {
  uint64_t total = 0;
  for (const Held& held : held_) total += held.bytes;
  return total;
}

}  // namespace blindfetch
