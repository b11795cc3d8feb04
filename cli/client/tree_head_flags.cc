#include "cli/client/tree_head_flags.h"

#include "base/input/input_stream.h"

namespace blindfetch {

TreeHead tree_head(const Arguments& arguments) {
  const std::optional<std::string>& root = arguments.root;
  const std::optional<std::string>& size = arguments.tree_size;
  if (root && size && !arguments.signed_head && !arguments.log_key) {
    return TreeHead::given(*root, *size);
  }
  if (root || size || !arguments.signed_head || !arguments.log_key) {
    fail(
        ErrorKind::kInput,
        "a proof is checked against --root and --tree-size, or --sth and --log-key; give one pair");
  }
  const std::string head = read_text(*arguments.signed_head, 64 * kKiB);
  return TreeHead::signed_by(head, read_text(*arguments.log_key, 64 * kKiB));
}

}  // namespace blindfetch
