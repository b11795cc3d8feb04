// What the layouts `table` and `sorted` say of themselves in the registry.
#pragma once

#include "layouts/registry.h"

namespace blindfetch::table {

// These are the members of LayoutKind.
LayoutDescription describe_records(const v1::Manifest& manifest);
std::vector<std::string> record_cells(const v1::Manifest& manifest);
std::string suspect_change(const v1::Manifest& earlier, const v1::Manifest& built);

// Returns a key's normal form as a user would type it, or nothing if that is awkward.
std::optional<std::string> typed_key(const v1::Manifest& manifest, std::string_view normal);

}  // namespace blindfetch::table
