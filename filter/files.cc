#include "filter/files.h"

#include <tuple>

#include "base/error.h"
#include "base/sizes.h"
#include "crypto/secret_random.h"
#include "proto/parse.h"
#include "proto/sha256.h"

namespace blindfetch::filter {
namespace {

constexpr size_t kCheckBytes = 8;
constexpr uint64_t kMostMessageBytes = 512 * kMiB;

std::string name_of(std::string_view kind) { return concat("blindfetch filter ", kind, ' '); }

}  // namespace

void write_start(File& file, std::string_view kind) { file.write(bytes_of(name_of(kind) + "1\n")); }

void write_message(File& file, const google::protobuf::Message& message) {
  Secret<uint8_t> bytes(message.ByteSizeLong());
  std::ignore = message.SerializeWithCachedSizesToArray(bytes.data());
  file.write(bytes_of(std::array{uint64_t{bytes.size()}}));
  file.write(bytes);
  file.write(ByteView(sha256({bytes})).first(kCheckBytes));
}

// Memory grows only with what is really there.
bool read_message(File& file, google::protobuf::Message& message) {
  std::array<uint64_t, 1> size{};
  if (file.read(writable_bytes_of(size)) < sizeof size) return false;
  // A header's names take many times their bytes once they are parsed.
  const bool is_header = message.GetDescriptor() == v1::FilterHeader::descriptor();
  if (size[0] > (is_header ? 2 * kMiB : kMostMessageBytes)) damaged(file);
  Secret<uint8_t> bytes;
  while (bytes.size() < size[0] + kCheckBytes) {
    const size_t more = std::min(size[0] + kCheckBytes - bytes.size(), 16 * kMiB);
    bytes.resize(bytes.size() + more);
    if (file.read(ByteSpan(bytes).last(more)) < more) return false;
  }
  const ByteView encoded = ByteView(bytes).first(size[0]);
  const Digest check = sha256({encoded});
  if (!std::ranges::equal(ByteView(check).first(kCheckBytes), ByteView(bytes).last(kCheckBytes)) ||
      !parse_quietly(text_of(encoded), message)) {
    damaged(file);
  }
  return true;
}

void read_first(File& file, std::string_view kind, google::protobuf::Message& message) {
  std::string start(name_of(kind).size() + 2, 0);
  file.read(writable_bytes_of(start));
  if (!start.starts_with(name_of(kind))) {
    fail(ErrorKind::kInput, file.name(), " is not a filter's ", kind, " file");
  }
  if (!start.ends_with("1\n")) {
    fail(ErrorKind::kInput, file.name(), " is from a later release; upgrade blindfetch");
  }
  if (!read_message(file, message)) damaged(file);
}

void damaged(const File& file) {
  fail(ErrorKind::kVerification, file.name(), " is damaged or truncated; copy it again");
}

std::string hash_of(const v1::FilterSelector& selector) {
  Sha256 hash;
  for (const std::string& bucket : selector.buckets()) hash.add(bytes_of(bucket));
  return std::string(text_of(hash.finish()));
}

}  // namespace blindfetch::filter
