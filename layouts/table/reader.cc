#include "layouts/table/reader.h"

#include "layouts/keys/key_rules.h"
#include "layouts/table/slot_reader.h"
#include "proto/sha256.h"

namespace blindfetch::table {
namespace {

class Table final : public Layout {
 public:
  explicit Table(const v1::Manifest& manifest)
      : slots_(manifest), rules_(manifest.key_format(), manifest.table()) {}

  void set_catalog(Bytes&& catalog) override { slots_.set_catalog(catalog); }

  void set_key_options(const KeyOptions& options) override {
    Layout::set_key_options(options);
    if (!options.country.empty()) rules_.set_country(options.country);
  }

  uint64_t locate(std::string_view key) const override {
    return slots_.locate(rules_.of_text(key).key);
  }

  std::string key_fault(std::string_view key) const override { return rules_.of_text(key).fault; }

  void check_slots(uint64_t /*first_slot*/, const ByteSource& contents) const override {
    slots_.check_slots(contents);
  }

  Answer resolve(std::string_view key, const ByteSource& contents) const override {
    return find(key, contents).value_or(Answer());
  }

  // A base with no number in national form finds such a key unfit, where its delta may have it.
  Answer resolve_over(std::string_view key, const ByteSource& contents, const Layout& base,
                      const ByteSource& base_contents) const override {
    if (std::optional<Answer> changed = find(key, contents)) return std::move(*changed);
    return base.key_fault(key).empty() ? base.resolve(key, base_contents) : Answer();
  }

  Digest oprf_input(std::string_view key, size_t /*part*/) const override {
    return hiding::input_of(bytes_of(rules_.of_text(key).key));
  }

  void set_outputs(const std::shared_ptr<const hiding::Outputs>& outputs) override {
    slots_.set_outputs(outputs);
  }

 private:
  std::optional<Answer> find(std::string_view key, const ByteSource& contents) const {
    auto records = slots_.records_of(rules_.of_text(key).key, contents);
    if (!records) return std::nullopt;
    return Answer{!records->empty(), std::move(*records)};
  }

  SlotReader slots_;
  KeyRules rules_;
};

}  // namespace

uint64_t hash_key(std::string_view key) {
  return load_le<uint64_t>(sha256({bytes_of(key)}).data());
}

std::unique_ptr<Layout> open(const v1::Manifest& manifest) {
  if (manifest.key_format() == kWordFormat) return open_search(manifest);
  return std::make_unique<Table>(manifest);
}

}  // namespace blindfetch::table
