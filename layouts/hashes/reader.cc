#include "layouts/hashes/reader.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "layouts/keys/key_format.h"

namespace blindfetch::hashes {
namespace {

class Hashes final : public Layout {
 public:
  explicit Hashes(const v1::Manifest& manifest)
      : algorithm_(manifest.hashes().algorithm() == kNtlm.name ? kNtlm : kSha1),
        home_slots_(manifest.hashes().home_slots()),
        capacity_(manifest.slot_size() - kSlotCheckBytes),
        last_start_(manifest.slot_count() - manifest.slots_per_lookup()) {
    if (manifest.key_hash() != kKeyHash) refuse_unknown("key hash", manifest.key_hash());
    if (manifest.key_format() != kKeyFormat) refuse_unknown("key format", manifest.key_format());
    if (manifest.hashes().algorithm() != algorithm_.name) {
      refuse_unknown("hash algorithm", manifest.hashes().algorithm());
    }
    if (home_slots_ == 0 || home_slots_ > manifest.slot_count()) {
      refuse_inconsistent("its hashes have no slots");
    }
    if (lookup_bytes(manifest) > kMaxSearchedBytes)
      refuse_inconsistent("its look-ups are too large");
  }

  uint64_t locate(std::string_view key) const override {
    return std::min(home_slot(Mixed(parse(key)).home, home_slots_), last_start_);
  }

  std::string key_fault(std::string_view key) const override {
    if (parse(key).size() == algorithm_.bytes) return "";
    return concat(quote(key), " is not a hash of ", 2 * algorithm_.bytes,
                  " hex digits, as this database's ", algorithm_.name,
                  " hashes are; for a password, use `blindfetch password`");
  }

  void check_slots(uint64_t /*first_slot*/, const ByteSource& contents) const override {
    for_each_entry(contents, [](ByteView /*fingerprint*/, uint64_t /*count*/) {});
  }

  // A count of zero is the padding of Pwned Passwords' API.
  Answer resolve(std::string_view key, const ByteSource& contents) const override {
    const Bytes hash = parse(key);
    const Mixed mixed(hash);
    std::string digits = to_hex(hash);
    for (char& digit : digits) digit = static_cast<char>(std::toupper(digit));
    Answer answer;
    for_each_entry(contents, [&](ByteView fingerprint, uint64_t count) {
      if (count == 0 || !std::ranges::equal(fingerprint, mixed.fingerprint)) return;
      answer = {true, {{digits, std::to_string(count)}}};
    });
    return answer;
  }

 private:
  static Bytes parse(std::string_view key) {
    return from_hex(find_key_format(kKeyFormat)->normalize(key).value_or("")).value_or(Bytes());
  }

  template <class Visit>
  void for_each_entry(const ByteSource& contents, Visit visit) const {
    contents.for_each_piece([&](ByteView slot) { read_slot(slot, visit); }, capacity_);
  }

  template <class Visit>
  static void read_slot(ByteView slot, Visit visit) {
    while (!slot.empty() && slot[0] != 0) {
      uint64_t value = 0;
      bool more = true;
      for (uint32_t shift = 0; more && !slot.empty() && shift < 63; shift += 7) {
        value |= uint64_t{slot[0] & 0x7FU} << shift;
        more = slot[0] >= 0x80;
        slot = slot.subspan(1);
      }
      if (more || value == 0 || slot.size() < kFingerprintBytes) {
        fail(ErrorKind::kVerification,
             "the server sent a malformed entry; do not trust this server");
      }
      visit(slot.first(kFingerprintBytes), value - 1);
      slot = slot.subspan(kFingerprintBytes);
    }
  }

  Algorithm algorithm_;
  uint64_t home_slots_;
  uint64_t capacity_;
  uint64_t last_start_;
};

}  // namespace

Mixed::Mixed(ByteView hash) {
  static thread_local Sha256 mixer;
  mixer.add(hash);
  const Digest digest = mixer.finish();
  home = load_le<uint64_t>(digest.data());
  std::copy_n(&digest[sizeof home], fingerprint.size(), fingerprint.begin());
}

std::unique_ptr<Layout> open(const v1::Manifest& manifest) {
  return std::make_unique<Hashes>(manifest);
}

}  // namespace blindfetch::hashes
