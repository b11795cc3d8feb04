#include "cli/client/tree_head_flags.h"

#include "base/input/input_stream.h"
#include "layouts/ct_log/checkpoint.h"

namespace blindfetch {

TreeHead tree_head(const Arguments& arguments) {
  const std::optional<std::string>& root = arguments.root;
  const std::optional<std::string>& size = arguments.tree_size;
  const std::optional<std::string>& sth = arguments.signed_head;
  const std::optional<std::string>& checkpoint = arguments.checkpoint;
  const std::optional<std::string>& key = arguments.log_key;
  if (root && size && !sth && !checkpoint && !key) return TreeHead::given(*root, *size);
  if (!root && !size && sth && !checkpoint && key) {
    const std::string json = read_text(*sth, 64 * kKiB);
    return TreeHead::signed_by(json, read_text(*key, ct_log::kMostKeyFileBytes));
  }
  if (!root && !size && !sth && checkpoint && key) {
    const std::string note = read_text(*checkpoint, ct_log::kMostCheckpointBytes);
    return TreeHead::of_checkpoint(note, read_text(*key, ct_log::kMostKeyFileBytes));
  }
  fail(ErrorKind::kInput,
       "a proof is checked against --checkpoint and --log-key, --sth and --log-key, or --root and "
       "--tree-size; give one pair");
}

}  // namespace blindfetch
