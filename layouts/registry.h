// The layouts that this build has, and what each says of itself.
#pragma once

#include <variant>

#include "base/error.h"
#include "layouts/layout.h"

namespace blindfetch {

// What `info`, `inspect` and `plan` show of a database's contents.
struct LayoutDescription {
  using Value = std::variant<uint64_t, std::string, std::vector<std::string>>;

  // The line about its records, such as "3 files, 12 KiB".
  std::string records;
  // Further lines of text, each a label and a value.
  std::vector<std::pair<std::string, std::string>> lines;
  // Members of the JSON form.
  std::vector<std::pair<std::string, Value>> members;
  // The column by which it is partitioned, or empty.
  std::string partition_column;
};

// A layout's entry in the registry. Its folder defines `layout_kind()` to return it. All but `open`
// may be given a manifest that has not been checked.
struct LayoutKind {
  std::string_view name;
  uint32_t revision;  // the latest, less any that only signing adds; every one from 1 is read
  // Returns the reader of a database. Throws as `open_layout` does.
  std::unique_ptr<Layout> (*open)(const v1::Manifest& manifest);
  // Returns what to show a user of the database's contents.
  LayoutDescription (*describe)(const v1::Manifest& manifest);
  // Returns the name of each cell of a Record. Null if its answers are bytes or proofs.
  std::vector<std::string> (*cell_names)(const v1::Manifest& manifest) = nullptr;
  // Returns a change between two versions that suggests a slip in building the second, as
  // `describe_change` words it, or else an empty string. Null if there is nothing to compare.
  std::string (*suspect_change)(const v1::Manifest& earlier, const v1::Manifest& built) = nullptr;
  // Returns a key that a database has, given its catalog and its first slots' contents, or nothing.
  // Null if it cannot tell its keys.
  std::optional<std::string> (*sample_key)(const v1::Manifest& manifest, ByteView catalog,
                                           const ByteSource& contents) = nullptr;
  // Whether its readers have `resolve_over`.
  bool has_deltas = false;
  // Whether they have `oprf_input` and `set_outputs`.
  bool can_hide = false;
};

// Returns the layouts of registry.inc, in its order.
std::span<const LayoutKind> layout_kinds();

// Returns the layout that a manifest names, or null if this build does not have it.
const LayoutKind* find_layout_kind(const v1::Manifest& manifest);

// Returns the reader of a database. Throws kInput for a manifest with a value that this build does
// not know, and kVerification for one that contradicts itself.
std::unique_ptr<Layout> open_layout(const v1::Manifest& manifest);

// Throws kVerification unless one manifest is a delta's, and the other is not and has the same kind
// of keys and records. It does not compare versions, since `base` may be a partition's.
void require_delta_of(const v1::Manifest& base, const v1::Manifest& delta);

// Returns the layout's description of a database, or only the count of records for an unknown one.
LayoutDescription describe_layout(const v1::Manifest& manifest);

// Returns whether the database's answers are records, and not bytes or proofs.
bool has_records(const v1::Manifest& manifest);

// Returns the name of each cell of the database's records, or none if it has no records.
std::vector<std::string> cell_names(const v1::Manifest& manifest);

// Returns words such as "its record size would go from 8 to 16".
template <class Value>
std::string describe_change(std::string_view what, const Value& from, const Value& to) {
  return concat("its ", what, " would go from ", from, " to ", to);
}

#define BLINDFETCH_LAYOUT(name) \
  namespace name {              \
  LayoutKind layout_kind();     \
  }
#include "layouts/registry.inc"
#undef BLINDFETCH_LAYOUT

}  // namespace blindfetch
