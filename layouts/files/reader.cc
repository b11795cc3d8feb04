#include "layouts/files/reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "layouts/keys/key_format.h"

namespace blindfetch::files {
namespace {

constexpr size_t kEntryHeaderBytes = 28;
constexpr size_t kMaxNameBytes = 4096;  // no path on Linux is longer

[[noreturn]] void refuse_catalog(std::string_view fault) {
  fail(ErrorKind::kVerification, "the database's catalog is invalid: ", fault);
}

// Systems spell one name with composed or decomposed accents.
std::string loosely(std::string_view name) {
  return find_key_format("text")->normalize(name).value_or("");
}

class Files final : public Layout {
 public:
  explicit Files(const v1::Manifest& manifest) : manifest_(manifest) {
    if (!manifest.key_hash().empty()) refuse_unknown("key hash", manifest.key_hash());
    if (manifest.key_format() != kKeyFormat) refuse_unknown("key format", manifest.key_format());
    if (!manifest.has_files() || manifest.slots_per_lookup() != 1) {
      refuse_inconsistent("its files do not lie in single slots");
    }
  }

  void set_catalog(Bytes&& catalog) override {
    catalog_ = std::move(catalog);
    entries_ = read_catalog(manifest_, catalog_);
    for (const Entry& entry : entries_) {
      if (std::string name = loosely(entry.name); name != entry.name) {
        respelled_.push_back({std::move(name), &entry});
      }
    }
    std::ranges::sort(respelled_, {}, &Respelled::name);
  }

  uint64_t locate(std::string_view key) const override {
    const Match match = find(key);
    return match.entry == nullptr ? 0 : match.entry->slot;
  }

  std::string key_fault(std::string_view key) const override {
    if (!is_utf8(key)) return quote(key) + " is not UTF-8, as every file's name is";
    if (!find(key).ambiguous) return "";
    return concat("several names differ from ", quote(key),
                  " only in their accents' encoding or in spaces; copy one from `blindfetch list`");
  }

  Answer resolve(std::string_view key, const ByteSource& contents) const override {
    const Entry* entry = find(key).entry;
    if (entry == nullptr) return {};
    return {true, {}, contents.slice(entry->offset, entry->size)};
  }

 private:
  struct Respelled {
    std::string name;
    const Entry* entry;
  };

  struct Match {
    const Entry* entry;
    bool ambiguous;
  };

  const Entry* exactly(std::string_view name) const {
    const auto found = std::ranges::lower_bound(entries_, name, {}, &Entry::name);
    return found != entries_.end() && found->name == name ? &*found : nullptr;
  }

  // The name itself, or else the only one that is loosely the same. A hit makes the same searches
  // as a miss, since the server sees when the query comes.
  Match find(std::string_view key) const {
    const std::string loose = loosely(key);
    const Entry* exact = exactly(key);
    const Entry* normal = exactly(loose);
    const auto others = std::ranges::equal_range(respelled_, loose, {}, &Respelled::name);
    if (exact != nullptr || loose.empty()) return {exact, false};
    if (others.size() + (normal == nullptr ? 0 : 1) > 1) return {nullptr, true};
    return {others.empty() ? normal : others[0].entry, false};
  }

  v1::Manifest manifest_;
  Bytes catalog_;
  std::vector<Entry> entries_;
  std::vector<Respelled> respelled_;  // the entries whose names are not in their loose form
};

}  // namespace

void append_entry(Bytes& catalog, const Entry& entry) {
  for (const uint64_t number : {entry.slot, entry.offset, entry.size}) append_le(catalog, number);
  append_le(catalog, static_cast<uint32_t>(entry.name.size()));
  append(catalog, bytes_of(entry.name));
}

std::vector<Entry> read_catalog(const v1::Manifest& manifest, ByteView catalog) {
  if (!is_catalog_of(manifest, catalog)) refuse_catalog("it does not match the manifest");
  const uint64_t capacity = contents_bytes(manifest);
  std::vector<Entry> entries;
  while (!catalog.empty()) {
    if (catalog.size() < kEntryHeaderBytes ||
        load_le<uint32_t>(&catalog[24]) > catalog.size() - kEntryHeaderBytes) {
      refuse_catalog("it ends within an entry");
    }
    const Entry entry{text_of(catalog.subspan(kEntryHeaderBytes, load_le<uint32_t>(&catalog[24]))),
                      load_le<uint64_t>(catalog.data()), load_le<uint64_t>(&catalog[8]),
                      load_le<uint64_t>(&catalog[16])};
    if (entry.name <= (entries.empty() ? "" : entries.back().name) || !is_utf8(entry.name)) {
      refuse_catalog("its names are not distinct UTF-8 in order");
    }
    if (entry.name.size() > kMaxNameBytes) refuse_catalog("a name is too long");
    if (entry.slot >= manifest.slot_count() || entry.offset > capacity ||
        entry.size > capacity - entry.offset) {
      refuse_catalog("a file lies outside the slots");
    }
    entries.push_back(entry);
    catalog = catalog.subspan(kEntryHeaderBytes + entry.name.size());
  }
  if (entries.size() != manifest.record_count()) refuse_catalog("it has the wrong number of files");
  return entries;
}

std::unique_ptr<Layout> open(const v1::Manifest& manifest) {
  return std::make_unique<Files>(manifest);
}

}  // namespace blindfetch::files
