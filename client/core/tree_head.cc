#include "client/core/tree_head.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "layouts/ct_log/checkpoint.h"
#include "proto/base64.h"

namespace blindfetch {
namespace {

[[noreturn]] void refuse_member(const char* name) {
  fail(ErrorKind::kInput, "--sth has no valid \"", name, "\"; give the JSON of the log's get-sth");
}

uint64_t number_member(const nlohmann::json& head, const char* name) {
  if (!head.contains(name) || !head[name].is_number_unsigned()) refuse_member(name);
  return head[name].get<uint64_t>();
}

template <class Parse>
auto text_member(const nlohmann::json& head, const char* name, Parse parse) {
  if (!head.contains(name) || !head[name].is_string()) refuse_member(name);
  const auto value = parse(head[name].get<std::string>());
  if (!value) refuse_member(name);
  return *value;
}

}  // namespace

TreeHead TreeHead::given(std::string_view root, std::string_view size) {
  const std::optional<Digest> hash = merkle::parse_hash(root);
  if (!hash) fail(ErrorKind::kInput, "--root ", quote(root), " is not 32 bytes in hex or base64");
  const std::optional<uint64_t> leaves = from_decimal(size);
  if (!leaves) fail(ErrorKind::kInput, "--tree-size ", quote(size), " is not a whole number");
  return {*leaves, *hash};
}

TreeHead TreeHead::signed_by(std::string_view json, std::string_view key) {
  if (ct_log::starts_as_checkpoint(json)) {
    fail(ErrorKind::kInput, "--sth is a checkpoint; give it as --checkpoint");
  }
  const auto members = nlohmann::json::parse(json, nullptr, false);
  const TreeHead head{number_member(members, "tree_size"),
                      text_member(members, "sha256_root_hash", merkle::parse_hash)};
  const uint64_t timestamp = number_member(members, "timestamp");
  const Bytes signature = text_member(members, "tree_head_signature", from_base64);
  if (!ct_log::LogKey(key).verifies_head(timestamp, head.size, head.root, signature)) {
    fail(ErrorKind::kVerification, "the tree head in --sth is not signed by --log-key");
  }
  return head;
}

TreeHead TreeHead::of_checkpoint(std::string_view note, std::string_view key) {
  if (nlohmann::json::parse(note, nullptr, false).contains("tree_size")) {
    fail(ErrorKind::kInput, "--checkpoint is the JSON of get-sth; give it as --sth");
  }
  const ct_log::LogKey log_key(key);
  const auto checkpoint = ct_log::Checkpoint::parse(note, "--checkpoint");
  checkpoint.verify(log_key);
  return {checkpoint.size, checkpoint.root};
}

}  // namespace blindfetch
