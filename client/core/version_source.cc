#include "client/core/version_source.h"

#include <algorithm>

namespace blindfetch {
namespace {

// The servers may have a renewal by now.
bool has_expired(const AgreedVersion& version, const PublisherTrust& trust) {
  return !trust.keys.empty() &&
         std::ranges::any_of(version.back().databases, [&](const v1::Database& database) {
           return database.head().head().expires() <= unix_seconds(trust.now());
         });
}

}  // namespace

VersionSource::VersionSource(VersionQuorum& quorum, Backoff& backoff, const LookupOptions& options)
    : quorum_(quorum), memory_(options.memory.get()) {
  if (memory_ == nullptr) return;
  if (memory_->was_reached) backoff.note_description();
  kept_ = memory_->version();
  if (kept_ && has_expired(*kept_, options.publisher)) kept_ = nullptr;
}

std::optional<AgreedVersion> VersionSource::advance() {
  if (const std::shared_ptr<const AgreedVersion> kept = std::exchange(kept_, nullptr)) {
    unconfirmed_ = kept->back().manifest.version();
    return *kept;
  }
  std::optional<AgreedVersion> agreed = quorum_.advance();
  if (agreed && memory_ != nullptr) {
    memory_->was_reached = true;
    if (quorum_.is_unanimous() && !agreed->back().manifest.version().empty()) {
      memory_->keep_version(*agreed);
    }
  }
  return agreed;
}

bool VersionSource::forget() {
  if (memory_ != nullptr) memory_->forget_version();
  return !std::exchange(unconfirmed_, {}).empty();
}

}  // namespace blindfetch
