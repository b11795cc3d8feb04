// The databases that a server has prepared, by name.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "schemes/exchange.h"

namespace blindfetch {

// Safe from several threads.
class Library {
 public:
  explicit Library(Batcher& batcher, std::chrono::milliseconds grace = std::chrono::seconds(60))
      : batcher_(batcher), grace_(grace) {}

  // Prepares a database for each scheme and then offers it, in place of any other of that name.
  // Streams that are open finish on the version that they have, if they can within `grace`.
  // Nothing is cached without a folder.
  void publish(const std::string& name, const std::shared_ptr<const Database>& database,
               std::span<const ServerScheme> schemes, const SchemeOptions& options = {},
               const std::filesystem::path& cache_folder = {});

  v1::DescribeResponse describe() const;
  // Of each offer that has one.
  std::vector<PoolStatus> pools() const;
  Placement placement() const { return batcher_.placement(); }
  std::unique_ptr<Exchange> open(const v1::Open& request) const;
  // It keeps its database alive.
  ByteSource catalog(const v1::CatalogRequest& request) const;

 private:
  struct Entry {
    std::shared_ptr<const Database> database;
    v1::Database description;
    std::vector<std::unique_ptr<SchemeServer>> servers;  // one for each offer
    std::shared_ptr<Exchange::Expiry> expiry =
        std::make_shared<Exchange::Expiry>(std::chrono::steady_clock::time_point::max());
  };

  std::shared_ptr<const Entry> find(const std::string& name, const std::string& version) const;

  Batcher& batcher_;
  std::chrono::milliseconds grace_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Entry>> entries_;
};

}  // namespace blindfetch
