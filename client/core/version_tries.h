// How often to ask again for a version that a server has refused.
#pragma once

#include <cstddef>
#include <utility>

namespace blindfetch {

// Replicas behind one address may differ in their versions for a while. So a call whose version is
// refused is made a few times before the database is described again.
class VersionTries {
 public:
  static constexpr size_t kMostRestarts = 8;

  // Records a refusal, and returns whether to make the same call again.
  bool retry() { return ++refusals_ < (are_replicas_ ? kAmongReplicas : kAtFirst + restarts_); }

  // Records that a call was taken. After a refusal, that shows replicas, of which one has the
  // version, so it is worth many tries.
  void note_taken() { are_replicas_ = std::exchange(refusals_, 0) > 0 || are_replicas_; }

  // Returns whether the database may be described again. Each restart has one more try, so that
  // none stays in step with a balancer that takes replicas in turn.
  bool restart() {
    refusals_ = 0;
    are_replicas_ = false;
    return restarts_++ < kMostRestarts;
  }

 private:
  static constexpr size_t kAtFirst = 3;
  static constexpr size_t kAmongReplicas = 24;

  size_t refusals_ = 0;  // in a row
  size_t restarts_ = 0;
  bool are_replicas_ = false;
};

}  // namespace blindfetch
