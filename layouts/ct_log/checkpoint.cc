#include "layouts/ct_log/checkpoint.h"

#include <unicode/uchar.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "proto/base64.h"

namespace blindfetch::ct_log {
namespace {

constexpr std::string_view kSignatureStart = "\u2014 ";
constexpr size_t kHeadLines = 3;
constexpr size_t kMostSignatures = 100;

// A note has no carriage return and does not end in a blank line, so dropping those loses nothing.
std::vector<std::string_view> note_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
  }
  while (!lines.empty() && trim_ascii(lines.back()).empty()) lines.pop_back();
  return lines;
}

std::optional<uint64_t> parse_tree_size(std::string_view line) {
  const std::optional<uint64_t> size = from_decimal(line);
  return size && std::to_string(*size) == line ? size : std::nullopt;
}

std::optional<Digest> parse_root(std::string_view line) {
  Digest root{};
  const std::optional<Bytes> bytes = from_base64(line);
  if (!bytes || bytes->size() != root.size() || to_base64(*bytes) != line) return std::nullopt;
  std::ranges::copy(*bytes, root.begin());
  return root;
}

bool is_key_name(std::string_view name) {
  bool valid = !name.empty();
  for_each_character(name, [&](char32_t code, std::string_view /*bytes*/) {
    if (code == U'+' || u_isUWhiteSpace(static_cast<UChar32>(code)) != 0) valid = false;
  });
  return valid;
}

// The lines of one file, and errors that name them.
class NoteLines {
 public:
  NoteLines(std::string_view contents, std::string_view name)
      : lines_(note_lines(contents)), name_(name) {
    if (lines_.empty()) fail(ErrorKind::kInput, printable(name), " is empty, so not a checkpoint");
    for (size_t i = 0; i < lines_.size(); ++i) {
      if (!is_utf8(lines_[i])) refuse(i, "is not UTF-8");
      if (std::ranges::any_of(lines_[i], [](unsigned char c) { return c < ' '; })) {
        refuse(i, "has a control character");
      }
    }
  }

  size_t size() const { return lines_.size(); }
  // A line past the end is empty.
  std::string_view at(size_t index) const { return index < size() ? lines_[index] : ""; }

  [[noreturn]] void refuse(size_t index, std::string_view fault) const {
    fail(ErrorKind::kInput, printable(name_), " is not a checkpoint: line ", index + 1, ", ",
         quote(at(index)), ", ", fault, at(index).ends_with(' ') ? ", and ends in a space" : "",
         "; save the log's /checkpoint unchanged");
  }

  NoteSignature signature_at(size_t index) const {
    std::string_view line = at(index);
    if (!line.starts_with(kSignatureStart)) {
      refuse(index, "does not start as a signature does, with an em dash and a space");
    }
    line.remove_prefix(kSignatureStart.size());
    const std::string_view key_name = line.substr(0, line.find(' '));
    if (!is_key_name(key_name)) refuse(index, "has no valid key name");
    const std::optional<Bytes> bytes =
        from_base64(line.substr(std::min(line.size(), key_name.size() + 1)));
    if (!bytes || bytes->size() <= sizeof(KeyId)) {
      refuse(index, "does not end with a key ID and a signature in base64");
    }
    NoteSignature signature{
        std::string(key_name), {}, {bytes->begin() + sizeof(KeyId), bytes->end()}};
    std::copy_n(bytes->begin(), sizeof(KeyId), signature.key_id.begin());
    return signature;
  }

 private:
  std::vector<std::string_view> lines_;
  std::string_view name_;
};

// An RFC6962NoteSignature is a timestamp and then the signature that get-sth would give.
bool is_head_signature(const Checkpoint& checkpoint, const LogKey& key, ByteView value) {
  uint64_t timestamp = 0;
  if (value.size() < sizeof timestamp) return false;
  for (const uint8_t byte : value.first(sizeof timestamp)) timestamp = (timestamp << 8U) | byte;
  return key.verifies_head(timestamp, checkpoint.size, checkpoint.root,
                           value.subspan(sizeof timestamp));
}

}  // namespace

Checkpoint Checkpoint::parse(std::string_view contents, std::string_view name) {
  const NoteLines lines(contents, name);
  if (lines.at(0).empty()) lines.refuse(0, "is not a log's name");
  const std::optional<uint64_t> size = parse_tree_size(lines.at(1));
  if (!size) lines.refuse(1, "is not a tree size in decimal, without leading zeros");
  const std::optional<Digest> root = parse_root(lines.at(2));
  if (!root) lines.refuse(2, "is not a root hash of 32 bytes in base64");
  Checkpoint checkpoint{std::string(name), std::string(lines.at(0)), *size, *root};

  size_t blank = 0;
  for (; !lines.at(blank).empty(); ++blank) checkpoint.text.append(lines.at(blank)) += '\n';
  checkpoint.has_extensions = blank > kHeadLines;
  if (blank == lines.size()) {
    for (size_t i = kHeadLines; i < blank; ++i) {
      if (lines.at(i).starts_with(kSignatureStart)) lines.refuse(i, "has no blank line above it");
    }
    fail(ErrorKind::kVerification, printable(name),
         " has no signature; save the whole of the log's /checkpoint");
  }
  for (size_t i = blank + 1; i < lines.size(); ++i) {
    if (checkpoint.signatures.size() == kMostSignatures) {
      lines.refuse(i, concat("is past the limit of ", kMostSignatures, " signatures"));
    }
    checkpoint.signatures.push_back(lines.signature_at(i));
  }
  return checkpoint;
}

void Checkpoint::verify(const LogKey& key) const {
  const std::string signer = key.name().value_or(origin);
  const KeyId id = key.id(signer);
  // The signature on a tree head does not cover the origin, so its key must have that name.
  const bool may_sign = key.signs_text() || signer == origin;
  bool found = false;
  for (const NoteSignature& signature : signatures) {
    if (!may_sign || signature.key_name != signer || signature.key_id != id) continue;
    found = true;
    if (key.signs_text() ? !key.verifies_text(text, signature.value)
                         : !is_head_signature(*this, key, signature.value)) {
      fail(ErrorKind::kVerification, printable(name),
           " is not signed by --log-key: that key's signature does not match its contents");
    }
  }
  if (!found) {
    fail(ErrorKind::kVerification, printable(name),
         " is not signed by --log-key: it has no signature of that key, whose ID is ", to_hex(id),
         "; give the key of the log ", quote(origin));
  }
  if (has_extensions && !key.signs_text()) {
    fail(ErrorKind::kVerification, printable(name),
         " has extension lines after its root hash, which the log's signature does not cover and "
         "the static-ct format forbids");
  }
}

bool starts_as_checkpoint(std::string_view text) {
  const std::vector<std::string_view> lines = note_lines(text);
  return lines.size() >= kHeadLines && !lines[0].empty() && parse_tree_size(lines[1]) &&
         parse_root(lines[2]);
}

}  // namespace blindfetch::ct_log
