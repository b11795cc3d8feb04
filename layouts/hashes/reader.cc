#include "layouts/hashes/reader.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "layouts/hiding/reader.h"
#include "layouts/keys/key_format.h"

namespace blindfetch::hashes {
namespace {

[[noreturn]] void refuse_entry() {
  fail(ErrorKind::kVerification, "the server sent a malformed entry; do not trust this server");
}

class Hashes final : public Layout {
 public:
  explicit Hashes(const v1::Manifest& manifest)
      : manifest_(manifest), algorithm_(algorithm_of(manifest)) {
    if (manifest.key_format() != kKeyFormat) refuse_unknown("key format", manifest.key_format());
    if (manifest.hashes().algorithm() != algorithm_.name) {
      refuse_unknown("hash algorithm", manifest.hashes().algorithm());
    }
    if (manifest.has_hiding()) {
      hidden_.emplace(manifest);
      return;
    }
    if (manifest.key_hash() != kKeyHash) refuse_unknown("key hash", manifest.key_hash());
    if (const uint64_t homes = manifest.hashes().home_slots();
        homes == 0 || homes > manifest.slot_count()) {
      refuse_inconsistent("its hashes have no slots");
    }
    if (lookup_bytes(manifest) > kMaxSearchedBytes)
      refuse_inconsistent("its look-ups are too large");
  }

  uint64_t locate(std::string_view key) const override {
    if (hidden_) return hidden_->locate(oprf_input(key, 0));
    return first_slot(manifest_, Mixed(parse_hash(key)));
  }

  std::string key_fault(std::string_view key) const override {
    if (parse_hash(key).size() == algorithm_.bytes) return "";
    return concat(quote(key), " is not a hash of ", 2 * algorithm_.bytes,
                  " hex digits, as this database's ", algorithm_.name,
                  " hashes are; for a password, use `blindfetch password`");
  }

  void check_slots(uint64_t /*first_slot*/, const ByteSource& contents) const override {
    if (hidden_) {
      hidden_->check_slots(contents);
    } else {
      for_each_entry(manifest_, contents, [](ByteView /*fingerprint*/, uint64_t /*count*/) {});
    }
  }

  Answer resolve(std::string_view key, const ByteSource& contents) const override {
    return find(key, contents).value_or(Answer());
  }

  Answer resolve_over(std::string_view key, const ByteSource& contents, const Layout& base,
                      const ByteSource& base_contents) const override {
    std::optional<Answer> changed = find(key, contents);
    return changed ? std::move(*changed) : base.resolve(key, base_contents);
  }

  Digest oprf_input(std::string_view key, size_t /*part*/) const override {
    return hidden_input(Mixed(parse_hash(key)));
  }

  void set_outputs(const std::shared_ptr<const hiding::Outputs>& outputs) override {
    if (hidden_) hidden_->set_outputs(outputs);
  }

 private:
  std::optional<uint64_t> count_of(const Mixed& hash, const ByteSource& contents) const {
    if (!hidden_) return find_count(manifest_, contents, hash);
    std::optional<Bytes> value = hidden_->find(hidden_input(hash), contents);
    if (!value) return std::nullopt;
    if (value->size() > sizeof(uint64_t)) refuse_entry();
    value->resize(sizeof(uint64_t));
    return load_le<uint64_t>(value->data());
  }

  std::optional<Answer> find(std::string_view key, const ByteSource& contents) const {
    const Bytes hash = parse_hash(key);
    const std::optional<uint64_t> count = count_of(Mixed(hash), contents);
    if (!count) return std::nullopt;
    if (*count == 0) return Answer();
    std::string digits = to_hex(hash);
    for (char& digit : digits) digit = static_cast<char>(std::toupper(digit));
    return Answer{true, {{digits, std::to_string(*count)}}};
  }

  v1::Manifest manifest_;
  Algorithm algorithm_;
  std::optional<hiding::Reader> hidden_;
};

}  // namespace

Mixed::Mixed(ByteView hash) {
  static thread_local Sha256 mixer;
  mixer.add(hash);
  const Digest digest = mixer.finish();
  home = load_le<uint64_t>(digest.data());
  std::copy_n(&digest[sizeof home], fingerprint.size(), fingerprint.begin());
}

Mixed::Mixed(uint64_t home, ByteView fingerprint) : home(home) {
  std::copy_n(fingerprint.begin(), kFingerprintBytes, this->fingerprint.begin());
}

Bytes parse_hash(std::string_view key) {
  return from_hex(find_key_format(kKeyFormat)->normalize(key).value_or("")).value_or(Bytes());
}

Digest hidden_input(const Mixed& hash) {
  Bytes kept;
  append_le(kept, hash.home >> kDroppedHomeBits);
  append(kept, hash.fingerprint);
  return hiding::input_of(kept);
}

Bytes hidden_value(uint64_t count) {
  Bytes value;
  append_le(value, count);
  while (value.size() > 1 && value.back() == 0) value.pop_back();
  return value;
}

uint64_t first_slot(const v1::Manifest& manifest, const Mixed& hash) {
  return std::min(home_slot(hash.home, manifest.hashes().home_slots()),
                  manifest.slot_count() - manifest.slots_per_lookup());
}

void for_each_entry(ByteView slot, const EntryVisitor& visit) {
  while (!slot.empty() && slot[0] != 0) {
    uint64_t value = 0;
    bool more = true;
    for (uint32_t shift = 0; more && !slot.empty() && shift < 63; shift += 7) {
      value |= uint64_t{slot[0] & 0x7FU} << shift;
      more = slot[0] >= 0x80;
      slot = slot.subspan(1);
    }
    if (more || value == 0 || slot.size() < kFingerprintBytes) {
      refuse_entry();
    }
    visit(slot.first(kFingerprintBytes), value - 1);
    slot = slot.subspan(kFingerprintBytes);
  }
}

void for_each_entry(const v1::Manifest& manifest, const ByteSource& contents,
                    const EntryVisitor& visit) {
  contents.for_each_piece([&](ByteView slot) { for_each_entry(slot, visit); },
                          contents_bytes(manifest));
}

std::optional<uint64_t> find_count(const v1::Manifest& manifest, const ByteSource& contents,
                                   const Mixed& hash) {
  std::optional<uint64_t> found;
  for_each_entry(manifest, contents, [&](ByteView fingerprint, uint64_t count) {
    if (std::ranges::equal(fingerprint, hash.fingerprint)) found = count;
  });
  return found;
}

std::unique_ptr<Layout> open(const v1::Manifest& manifest) {
  return std::make_unique<Hashes>(manifest);
}

}  // namespace blindfetch::hashes
