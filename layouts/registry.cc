#include "layouts/registry.h"

#include <algorithm>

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
  if (manifest.layout_revision() == 0 || manifest.layout_revision() > kind->revision) {
    refuse_unknown("layout revision", std::to_string(manifest.layout_revision()));
  }
  return kind->open(manifest);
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
