// Making a filter's selector.
#pragma once

#include <span>
#include <string>

#include "base/file.h"
#include "filter/chunk.h"

namespace blindfetch::filter {

// Writes a selector for the keys, which goes to the server, and the secret key file that opens the
// filter's output. The selector's size and the time to make it depend on the buckets, and hardly on
// the keys. It shows `max_keys`. Throws kInput if there are more keys than that, or if one is
// neither a word nor an IPv4 address.
void make_selector(std::span<const std::string> keys, uint32_t buckets, File& selector,
                   File& key_file, uint32_t max_keys = kDefaultMaxKeys);

}  // namespace blindfetch::filter
