// The price of a look-up, by which a build chooses among the shapes of its slots.
#pragma once

#include "layouts/table/build_options.h"

namespace blindfetch {

// Returns the price under `lwe` or `trivial`, whichever is lower, with the catalog's download. It
// is for the reference machine and link, so every machine builds the same shape.
table::Price lookup_price(const v1::Manifest& sizes);

}  // namespace blindfetch
