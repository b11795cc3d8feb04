#include "schemes/layouts/layout.h"

#include "base/error.h"
#include "base/text.h"
#include "schemes/layouts/array.h"
#include "schemes/layouts/table.h"

namespace blindfetch {

std::unique_ptr<Layout> open_layout(const v1::Manifest& manifest) {
  if (const std::string fault = size_fault(manifest); !fault.empty()) refuse_inconsistent(fault);
  const bool is_table = manifest.layout() == table::kName;
  if (!is_table && manifest.layout() != array::kName) refuse_unknown("layout", manifest.layout());
  if (manifest.layout_revision() != (is_table ? table::kRevision : array::kRevision)) {
    refuse_unknown("layout revision", std::to_string(manifest.layout_revision()));
  }
  return is_table ? table::open(manifest) : array::open(manifest);
}

void refuse_unknown(std::string_view field, std::string_view value) {
  fail(ErrorKind::kInput, "the database has the unknown ", field, " ", quote(value),
       "; upgrade blindfetch");
}

void refuse_inconsistent(std::string_view fault) {
  fail(ErrorKind::kVerification, "the database's manifest is invalid: ", fault);
}

}  // namespace blindfetch
