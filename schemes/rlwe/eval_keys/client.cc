#include "schemes/rlwe/eval_keys/client.h"

namespace blindfetch::eval_keys {

Schedule schedule(const Sizes& sizes, size_t lookups, size_t ciphertext_bytes) {
  Schedule all{.queries = static_cast<uint32_t>(lookups), .window = sizes.window()};
  all.query = [sizes, ciphertext_bytes](uint32_t number) {
    return Schedule::query_and_reply(number, sizes.query, sizes.reply, ciphertext_bytes);
  };
  if (sizes.keys > 0) all.setup.push_back({kKeys, sizes.keys});
  return all;
}

}  // namespace blindfetch::eval_keys
