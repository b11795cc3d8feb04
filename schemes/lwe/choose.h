// Choosing a database's shape under `lwe`. Wider rows make a query smaller, but every column has
// its packing rows, which cost memory and scanning.
#pragma once

#include "schemes/api/options.h"
#include "schemes/lwe/params.h"

namespace blindfetch::lwe {

// These fix the shape: its columns, which then overlap, and its levels. They are not flags.
inline constexpr SchemeOption kColumnsOption;
inline constexpr SchemeOption kLevelsOption;

// Returns the cheapest shape under the options' cost model, or else on a 100 Mbit/s link. It stays
// within their `most_resident_bytes` if any shape does. Throws kInput if none can meet the failure
// bound.
Params choose_params(const v1::Manifest& manifest, const SchemeOptions& options = {});

// Returns the cheapest shape for the buckets of a batch code, each of which `bucket` describes.
// Throws kInput if their slots are too long to lie side by side.
Params choose_bucket_params(const v1::Manifest& bucket, uint64_t buckets,
                            const SchemeOptions& options = {});

}  // namespace blindfetch::lwe
