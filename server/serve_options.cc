#include "server/serve_options.h"

#include <sys/resource.h>

#include <algorithm>

namespace blindfetch {

OfferPolicy ServeOptions::policy() const {
  OfferPolicy policy{named_schemes(schemes, scheme_options), scheme_options, preferences};
  policy.databases = std::max<size_t>(1, paths.size());
  if (!client_driven) return policy;
  v1::ClientLimits& allowed = policy.client_limits.emplace();
  allowed.set_memory_bytes(client_memory.value_or(256 * kMiB));
  allowed.set_seconds(client_seconds.value_or(10));
  client_limits(policy);
  return policy;
}

// A party cannot tell how far behind the others are. Any other server needs an earlier version only
// for the clients that are using it.
Retention ServeOptions::retention() const {
  const std::chrono::milliseconds most = keep_previous.value_or(std::chrono::minutes(10));
  const bool is_always = keep_previous || scheme_options.party != 0;
  Retention retention{is_always ? most : std::chrono::milliseconds(), most};
  // A version holds a few descriptors, and most must be left for connections.
  constexpr size_t kDescriptorsForEach = 16;
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    const size_t room = limit.rlim_cur / (kDescriptorsForEach * std::max<size_t>(paths.size(), 1));
    retention.most_versions = std::clamp<size_t>(room, 2, retention.most_versions);
  }
  return retention;
}

}  // namespace blindfetch
