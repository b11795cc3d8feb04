// The databases that a server has prepared, by name.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "layouts/hiding/owner_secret.h"
#include "planner/offering.h"
#include "schemes/api/server_stream.h"
#include "server/client_driven.h"
#include "server/version_history.h"

namespace blindfetch {

// How one version is to be published.
struct Publication {
  std::filesystem::path cache_folder;  // for the base; nothing is cached without one
  // Whether a delta may go over the current version's prepared base, if that is its own and sound.
  bool keeps_base = false;
  // If set, it is given the work of preparing each file, with that file's version, and must run it.
  std::function<void(const std::string& version, const std::function<void()>& work)> coordinate;
};

// Holds the versions of each database, and opens streams on them. It is safe to use from
// several threads. A function that looks a database up by name throws kNotFound if there is none.
class DatabaseRegistry {
 public:
  // `batcher` must outlive the registry. `grace` is how long streams may go on using a version
  // after it is no longer kept.
  explicit DatabaseRegistry(Batcher& batcher,
                            std::chrono::milliseconds grace = std::chrono::seconds(60))
      : batcher_(batcher), grace_(grace) {}

  // Sets the speeds that the server reports to clients. Call it before serving.
  void set_calibration(const Calibration& calibration) { calibration_ = calibration; }

  // Sets how long replaced versions are kept, which by default is not at all. Call it before
  // publishing.
  void set_retention(const Retention& retention) { retention_ = retention; }

  // These set and return the secret of hidden records, which may be null. Set it before listening.
  void set_secret(std::shared_ptr<const hiding::OwnerSecret> secret) {
    secret_ = std::move(secret);
  }
  const std::shared_ptr<const hiding::OwnerSecret>& secret() const { return secret_; }

  // Prepares a database for each scheme that `policy` chooses, and then offers it in place of any
  // other of that name. Streams that are open finish on the version that they have, if they can
  // within `grace`. Returns the schemes' names. Throws
  // OverBudget, before any long work, if its batches would not fit in memory. If it throws, the
  // current version stays; earlier ones may have gone to make room. One thread publishes at a time.
  std::vector<std::string> publish(const std::string& name, const Snapshot& snapshot,
                                   const OfferPolicy& policy, const Publication& publication = {});

  // Gives the current version another head, and prepares nothing. The thread that publishes calls
  // it.
  void renew(const std::string& name, const v1::SignedHead& head);

  // Frees the earlier versions that are past their time. The thread that publishes should call it
  // often.
  void forget_expired();

  // Answers a Describe call with the server's device and the databases that `request` selects.
  v1::DescribeResponse describe(const v1::DescribeRequest& request = {}) const;
  // The state of one offer's pool of precomputed shares.
  struct NamedPool : PoolStatus {
    std::string database;
    std::string scheme;
  };

  // Returns the pool of each offer that has one, leaving out those of partitions.
  std::vector<NamedPool> pools() const;

  // A database that is on offer, and when it was published.
  struct Status {
    std::string name;
    Snapshot snapshot;
    std::chrono::system_clock::time_point published;
    size_t earlier_versions;  // that are kept
  };

  // Returns the status of every database, in the order of their names.
  std::vector<Status> statuses() const;

  // Returns the current version of a database, with its latest head.
  Snapshot snapshot(const std::string& name) const { return find(name)->current().snapshot(); }

  // Records that the stream opened by `open` met damage, which may be in another rank's copy of the
  // file. If that version is still offered, it counts as damaged until it is published again.
  void note_damage(const v1::Open& open) const;

  // Returns whether damage was recorded, or a read of this rank's own copy still fails.
  bool is_damaged(const std::string& name) const;

  // These return the batcher, and where its tiles are kept.
  const Batcher& batcher() const { return batcher_; }
  Placement placement() const { return batcher_.placement(); }

  // Returns the server's side of a Fetch stream, whose queries take their turns as `flow`. Throws
  // kStale if the version or the scheme is not on offer, and what the scheme or ClientDriven::open
  // throws for the parameters.
  std::unique_ptr<ServerStream> open(const v1::Open& request, const Flow& flow = {}) const;

  // Returns a reader of the catalog, which keeps its database alive. Throws kStale if the version
  // is not on offer.
  ByteSource catalog(const v1::CatalogRequest& request) const;

 private:
  using Shared = std::shared_ptr<const VersionHistory>;

  std::shared_ptr<const ServedFile> prepare(
      const std::string& name, const std::function<std::unique_ptr<ServedFile>()>& make,
      const Publication& publication);
  bool forget(const std::string& name, const Retention& retention);
  void set_history(const std::string& name, VersionHistory history);
  uint64_t required_by_others(const std::string& name) const;
  std::map<std::string, Shared> histories() const;
  Shared find(const std::string& name) const;
  Shared find_if_there(const std::string& name) const;
  VersionHistory::Found use(const std::string& name, const std::string& version,
                            bool accepts_replaced) const;

  Batcher& batcher_;
  std::chrono::milliseconds grace_;
  Retention retention_;
  std::shared_ptr<const hiding::OwnerSecret> secret_;
  Calibration calibration_ = Calibration::reference();
  ClientDriven client_driven_;
  mutable std::mutex mutex_;
  std::map<std::string, Shared> histories_;
};

}  // namespace blindfetch
