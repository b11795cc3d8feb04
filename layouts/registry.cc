#include "layouts/registry.h"

#include <algorithm>
#include <tuple>

#include "layouts/keys/key_format.h"

namespace blindfetch {

std::span<const LayoutKind> layout_kinds() {
  static const std::vector<LayoutKind> kAll{
#define BLINDFETCH_LAYOUT(name) name::layout_kind(),
#include "layouts/registry.inc"
#undef BLINDFETCH_LAYOUT
  };
  return kAll;
}

const LayoutKind* find_layout_kind(const v1::Manifest& manifest) {
  const std::span<const LayoutKind> all = layout_kinds();
  const auto found = std::ranges::find(all, manifest.layout(), &LayoutKind::name);
  return found == all.end() ? nullptr : &*found;
}

std::unique_ptr<Layout> open_layout(const v1::Manifest& manifest) {
  if (const std::string fault = size_fault(manifest); !fault.empty()) refuse_inconsistent(fault);
  const LayoutKind* kind = find_layout_kind(manifest);
  if (kind == nullptr) refuse_unknown("layout", manifest.layout());
  const uint32_t latest =
      std::max(kind->revision, manifest.has_signing() ? kLeastSignedRevision : 1);
  if (manifest.layout_revision() == 0 || manifest.layout_revision() > latest) {
    refuse_unknown("layout revision", std::to_string(manifest.layout_revision()));
  }
  if (manifest.has_delta() && (!kind->has_deltas || manifest.key_format() == kWordFormat)) {
    refuse_unknown("kind of delta", manifest.layout());
  }
  if (manifest.has_hiding() && !kind->can_hide) {
    refuse_unknown("kind of hidden records", manifest.layout());
  }
  return kind->open(manifest);
}

void require_delta_of(const v1::Manifest& base, const v1::Manifest& delta) {
  const auto settings = [](const v1::Manifest& manifest) {
    const v1::TableLayout& table = manifest.table();
    return std::tuple(manifest.layout(), manifest.key_format(), manifest.hashes().algorithm(),
                      table.record_format(), table.key_column(), table.partition_column(),
                      table.country(), table.page_keys(), manifest.signing().public_key(),
                      manifest.has_hiding(), manifest.hiding().public_key());
  };
  if (!delta.has_delta() || base.has_delta() || settings(base) != settings(delta) ||
      !std::ranges::equal(base.table().columns(), delta.table().columns()) ||
      !std::ranges::equal(base.table().key_parts(), delta.table().key_parts()) ||
      lookups_per_key(base) != 1 || lookups_per_key(delta) != 1) {
    refuse_inconsistent("its delta and its base do not belong together");
  }
}

LayoutDescription describe_layout(const v1::Manifest& manifest) {
  const LayoutKind* kind = find_layout_kind(manifest);
  return kind != nullptr ? kind->describe(manifest)
                         : LayoutDescription{concat(manifest.record_count())};
}

bool has_records(const v1::Manifest& manifest) {
  const LayoutKind* kind = find_layout_kind(manifest);
  return kind != nullptr && kind->cell_names != nullptr;
}

std::vector<std::string> cell_names(const v1::Manifest& manifest) {
  if (!has_records(manifest)) return {};
  return find_layout_kind(manifest)->cell_names(manifest);
}

}  // namespace blindfetch
