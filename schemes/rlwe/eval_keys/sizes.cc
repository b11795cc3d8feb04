#include "schemes/rlwe/eval_keys/sizes.h"

#include "base/error.h"

namespace blindfetch::eval_keys {

std::string size_fault(const Sizes& sizes, uint64_t selection_bytes) {
  constexpr uint64_t kMaxSelectionBytes = 512 * kMiB;
  const auto past = [](const char* what, uint64_t bytes, uint64_t limit) {
    return concat(what, format_size(bytes), ", past the limit of ", format_size(limit));
  };
  if (sizes.query > kMaxMessageBytes) {
    return past("a query would take ", sizes.query, kMaxMessageBytes);
  }
  if (selection_bytes > kMaxSelectionBytes) {
    return past("a query would expand to ", selection_bytes, kMaxSelectionBytes);
  }
  if (sizes.reply > kMaxDownloadBytes) {
    return past("a reply would take ", sizes.reply, kMaxDownloadBytes);
  }
  return "";
}

}  // namespace blindfetch::eval_keys
