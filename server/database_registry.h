// The databases that a server has prepared, by name.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "planner/offering.h"
#include "schemes/api/server_stream.h"
#include "server/client_driven.h"

namespace blindfetch {

// Safe from several threads.
class DatabaseRegistry {
 public:
  explicit DatabaseRegistry(Batcher& batcher,
                            std::chrono::milliseconds grace = std::chrono::seconds(60))
      : batcher_(batcher), grace_(grace) {}

  // Before it serves.
  void set_calibration(const Calibration& calibration) { calibration_ = calibration; }

  // Prepares a database for each scheme and then offers it, in place of any other of that name.
  // Streams that are open finish on the version that they have, if they can within `grace`.
  // Nothing is cached without a folder. Returns the schemes' names.
  std::vector<std::string> publish(const std::string& name,
                                   const std::shared_ptr<const Database>& database,
                                   const OfferPolicy& policy,
                                   const std::filesystem::path& cache_folder = {});

  v1::DescribeResponse describe(const v1::DescribeRequest& request = {}) const;
  // Of each offer that has one.
  struct NamedPool : PoolStatus {
    std::string database;
    std::string scheme;
  };
  std::vector<NamedPool> pools() const;
  struct Status {
    std::string name;
    std::shared_ptr<const Database> database;
    std::chrono::system_clock::time_point published;
  };
  std::vector<Status> statuses() const;

  // A stream's answer met damage, which may be in another rank's copy of the file. Its database
  // counts as damaged until it is published again.
  void note_damage(const v1::Open& open) const;
  // Also true while a read of this rank's own copy fails.
  bool is_damaged(const std::string& name) const;

  const Batcher& batcher() const { return batcher_; }
  Placement placement() const { return batcher_.placement(); }
  std::unique_ptr<ServerStream> open(const v1::Open& request) const;
  // It keeps its database alive.
  ByteSource catalog(const v1::CatalogRequest& request) const;

 private:
  // A database, or one of its partitions.
  struct Served {
    std::shared_ptr<const Database> database;
    v1::Database description;
    SchemeOptions options;
    std::vector<std::unique_ptr<SchemeServer>> servers;  // one for each offer
  };

  struct Entry {
    Served whole;
    std::map<std::string, Served> partitions;
    std::chrono::system_clock::time_point published;
    std::unique_ptr<std::atomic<bool>> damaged = std::make_unique<std::atomic<bool>>(false);
    std::shared_ptr<ServerStream::Expiry> expiry =
        std::make_shared<ServerStream::Expiry>(std::chrono::steady_clock::time_point::max());
  };

  Served prepare(const std::string& name, const std::shared_ptr<const Database>& database,
                 const Offering& offering, const std::filesystem::path& cache) const;
  std::shared_ptr<const Entry> find(const std::string& name) const;
  static const Served& version_of(const Entry& entry, const std::string& version);

  Batcher& batcher_;
  std::chrono::milliseconds grace_;
  Calibration calibration_ = Calibration::reference();
  ClientDriven client_driven_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Entry>> entries_;
};

}  // namespace blindfetch
