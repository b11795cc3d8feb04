#include "layouts/layout.h"

#include "base/error.h"
#include "base/text.h"
#include "layouts/array/reader.h"
#include "layouts/ct_log/reader.h"
#include "layouts/files/reader.h"
#include "layouts/hashes/reader.h"
#include "layouts/table/reader.h"

namespace blindfetch {

std::unique_ptr<Layout> open_layout(const v1::Manifest& manifest) {
  if (const std::string fault = size_fault(manifest); !fault.empty()) refuse_inconsistent(fault);
  struct Known {
    std::string_view name;
    uint32_t revision;
    std::unique_ptr<Layout> (*open)(const v1::Manifest&);
  };
  for (const Known& known : {Known{table::kName, table::kRevision, table::open},
                             Known{hashes::kName, hashes::kRevision, hashes::open},
                             Known{array::kName, array::kRevision, array::open},
                             Known{files::kName, files::kRevision, files::open},
                             Known{ct_log::kName, ct_log::kRevision, ct_log::open}}) {
    if (manifest.layout() != known.name) continue;
    if (manifest.layout_revision() != known.revision) {
      refuse_unknown("layout revision", std::to_string(manifest.layout_revision()));
    }
    return known.open(manifest);
  }
  refuse_unknown("layout", manifest.layout());
}

void append_varint(Bytes& to, uint64_t value) {
  for (; value >= 0x80; value >>= 7U) to.push_back(static_cast<uint8_t>(value | 0x80U));
  to.push_back(static_cast<uint8_t>(value));
}

void pad_slot(const SlotSink& sink, uint64_t zeros) {
  static constexpr std::array<uint8_t, 16 * kKiB> kZeros{};
  for (; zeros > kZeros.size(); zeros -= kZeros.size()) sink(kZeros, false);
  sink(ByteView(kZeros).first(zeros), true);
}

void refuse_unknown(std::string_view field, std::string_view value) {
  fail(ErrorKind::kInput, "the database has the unknown ", field, " ", quote(value),
       "; upgrade blindfetch");
}

void refuse_inconsistent(std::string_view fault) {
  fail(ErrorKind::kVerification, "the database's manifest is invalid: ", fault);
}

std::vector<std::string> cell_names(const v1::Manifest& manifest) {
  if (manifest.has_hashes()) return {"hash", "count"};
  if (manifest.table().record_format() == table::kJson) return {"json"};
  return {manifest.table().columns().begin(), manifest.table().columns().end()};
}

}  // namespace blindfetch
