// Making a filter's selector.
#pragma once

#include <span>
#include <string>

#include "base/file.h"
#include "filter/chunk.h"

namespace blindfetch::filter {

// The selector's size and the time to make it depend on the buckets, and hardly on the keys.
// It shows `max_keys`, and there may be no more keys than that.
void make_selector(std::span<const std::string> keys, uint32_t buckets, File& selector,
                   File& key_file, uint32_t max_keys = kDefaultMaxKeys);

}  // namespace blindfetch::filter
