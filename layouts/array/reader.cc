#include "layouts/array/reader.h"

#include <optional>

#include "base/error.h"
#include "base/plural.h"
#include "base/text.h"

namespace blindfetch::array {
namespace {

std::optional<uint64_t> parse_index(std::string_view key) { return from_decimal(trim_ascii(key)); }

class Array final : public Layout {
 public:
  explicit Array(const v1::Manifest& manifest)
      : record_size_(manifest.array().record_size()), record_count_(manifest.record_count()) {
    if (!manifest.key_hash().empty()) refuse_unknown("key hash", manifest.key_hash());
    if (manifest.key_format() != "index") refuse_unknown("key format", manifest.key_format());
    per_slot_ = record_size_ == 0 ? 0 : contents_bytes(manifest) / record_size_;
    if (per_slot_ == 0 || manifest.slots_per_lookup() != 1 ||
        manifest.slot_count() != std::max<uint64_t>(1, divide_up(record_count_, per_slot_))) {
      refuse_inconsistent("its records do not fill its slots");
    }
  }

  uint64_t locate(std::string_view key) const override {
    const uint64_t index = parse_index(key).value_or(0);
    return index < record_count_ ? index / per_slot_ : 0;
  }

  std::string key_fault(std::string_view key) const override {
    const std::optional<uint64_t> index = parse_index(key);
    if (!index) return quote(key) + " is not an index; an array takes whole numbers from 0";
    if (*index < record_count_) return "";
    return concat("index ", printable(trim_ascii(key)), " is out of range: the array has ",
                  counted(record_count_, "record"), ", counted from 0");
  }

  Answer resolve(std::string_view key, const ByteSource& contents) const override {
    const uint64_t index = parse_index(key).value_or(0);
    return {true, {}, contents.slice(index % per_slot_ * record_size_, record_size_)};
  }

 private:
  uint64_t record_size_;
  uint64_t record_count_;
  uint64_t per_slot_;
};

}  // namespace

std::unique_ptr<Layout> open(const v1::Manifest& manifest) {
  return std::make_unique<Array>(manifest);
}

}  // namespace blindfetch::array
