// What a client that makes many look-ups keeps of its servers between them.
#pragma once

#include <atomic>
#include <mutex>

#include "client/core/version_quorum.h"
#include "schemes/api/cost_model.h"

namespace blindfetch {

// It is for one list of servers, one database and one partition. Nothing in it depends on a key or
// on what a reply held. It is safe to use from several threads.
class ServerMemory {
 public:
  // A server confirms the version in each look-up, but not its offers, its number or its speed.
  static constexpr std::chrono::minutes kLifetime{5};

  // These keep a version that every party has as its current one, and return it, or null.
  void keep_version(const AgreedVersion& version) {
    keep(version_, std::make_shared<const AgreedVersion>(version));
  }
  std::shared_ptr<const AgreedVersion> version() const { return recall(version_); }
  void forget_version() { keep(version_, {}); }

  // These do the same for the link's measured rates.
  void keep_link(const Link& link) { keep(link_, std::optional(link)); }
  std::optional<Link> link() const { return recall(link_); }

  // Whether the servers have ever answered. If so, a connection may fail only for having been idle.
  std::atomic<bool> was_reached = false;

 private:
  template <class Value>
  struct Kept {
    Value value;
    TimePoint until;
  };

  template <class Value>
  void keep(Kept<Value>& kept, Value value) {
    const std::scoped_lock lock(mutex_);
    kept = {std::move(value), std::chrono::steady_clock::now() + kLifetime};
  }

  template <class Value>
  Value recall(const Kept<Value>& kept) const {
    const std::scoped_lock lock(mutex_);
    return std::chrono::steady_clock::now() < kept.until ? kept.value : Value();
  }

  mutable std::mutex mutex_;
  Kept<std::shared_ptr<const AgreedVersion>> version_;
  Kept<std::optional<Link>> link_;
};

}  // namespace blindfetch
