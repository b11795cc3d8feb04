// One database file as a server holds it: a base with its partitions, or a delta. Several versions
// of a database may share one.
#pragma once

#include <set>

#include "schemes/api/server_stream.h"
#include "server/served_database.h"

namespace blindfetch {

class ServedFile {
 public:
  using Clock = std::chrono::steady_clock;

  // Makes the offers of a base and of its partitions, and prepares nothing. Throws as the
  // constructor of ServedDatabase does.
  ServedFile(const std::string& name, const std::shared_ptr<const Database>& base,
             const OfferPolicy& policy, const Capacity& capacity);

  // Does the same for a delta, whose base has that offering.
  ServedFile(const std::string& name, const std::shared_ptr<const Database>& delta,
             const Offering& base_offering);

  // Prepares every offer. Nothing is cached without a folder.
  void prepare(Batcher& batcher, const std::filesystem::path& cache_folder);

  const ServedDatabase& whole() const { return whole_; }

  // These return a partition by its value, and the whole or a partition by its version, or null.
  const ServedDatabase* partition(const std::string& value) const;
  const ServedDatabase* find(const std::string& version) const;

  // Returns the versions of the whole and of its partitions.
  std::set<std::string> versions() const;

  // These record that a client is using it now, and return when one last was.
  void note_use() const { last_use_ = Clock::now(); }
  Clock::time_point last_use() const;

  // These record that a stream met damage, and return whether one has or a read still fails.
  void note_damage() const { is_damaged_ = true; }
  bool is_damaged() const { return is_damaged_ || !whole_.database->is_readable(); }

  // Whether it is no longer part of the current version. Its tiles then give way to others.
  const std::shared_ptr<std::atomic<bool>> is_replaced = std::make_shared<std::atomic<bool>>(false);

  // Every stream on it holds this.
  const std::shared_ptr<ServerStream::Expiry> expiry =
      std::make_shared<ServerStream::Expiry>(Clock::time_point::max());

 private:
  ServedDatabase whole_;
  std::map<std::string, ServedDatabase> partitions_;
  mutable std::atomic<Clock::time_point> last_use_{Clock::time_point::min()};
  mutable std::atomic<bool> is_damaged_ = false;
};

}  // namespace blindfetch
