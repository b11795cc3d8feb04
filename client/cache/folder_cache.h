// A DownloadCache in a folder, with a file for each download.
#pragma once

#include <filesystem>
#include <memory>

#include "base/sizes.h"
#include "client/core/download_cache.h"

namespace blindfetch {

inline constexpr uint64_t kUserCacheBytes = kGiB;

// Returns a cache in `folder`, which is made at the first store and is private to the user. Files
// appear whole or not at all. After each store, those that were used longest ago are removed until
// the rest have at most `most_bytes`, and are at most 1,024.
std::shared_ptr<DownloadCache> make_folder_cache(std::filesystem::path folder, uint64_t most_bytes);

// Returns the cache in `downloads` under the user's cache folder, or null if there is no such
// folder.
std::shared_ptr<DownloadCache> make_user_cache();

}  // namespace blindfetch
