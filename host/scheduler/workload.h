// The interface between a scheme and the scheduler.
//
// A scheme views a database as a matrix. A stripe is a range of its columns, which one device
// answers for. A tile is a piece of a stripe that is kept in memory or read from disk as a unit. A
// scan applies a batch of queries to the tiles of one stripe, one tile at a time.
#pragma once

#include <filesystem>
#include <span>

#include "host/memory/memory_manager.h"
#include "host/memory/preparation.h"
#include "host/scheduler/answers.h"

namespace blindfetch {

// The part of a client's message that is answered from one stripe.
struct Query {
  size_t stripe;  // numbered among the stripes of all devices
  SharedBytes bytes;
  SharedBytes keys;  // its stream's evaluation keys, if the scheme has any
};

// Returns the bytes of each query, in order, without copying them.
inline std::vector<SharedBytes> rows_of(std::span<const Query> queries) {
  std::vector<SharedBytes> rows;
  rows.reserve(queries.size());
  for (const Query& query : queries) rows.push_back(query.bytes);
  return rows;
}

// kQuery is for clients' queries. kIdle is for background work, which runs in scans of its own and
// only while no query waits. An idle scan may be suspended between any two tiles for another scan
// of the same workload, so a workload must keep all of a query's state in its row of the
// BatchState.
enum class Priority : uint8_t { kQuery, kIdle };

// The device memory in which the queries of a scan keep their state, a row for each query. The
// scheduler may move a row between calls, so a workload must not keep its address.
struct BatchState {
  // Returns a view of `number` rows, starting at row `first`.
  BatchState some(size_t first, size_t number) const {
    return {{words[first], words.stride}, number};
  }

  Rows<uint32_t> words;
  size_t count;  // the number of queries
};

// A database that a scheme has prepared on one device, and the computation that answers queries on
// it. For each query, the scheduler calls `begin_queries`, then `process_tile` once for every tile
// of the stripe, starting at any tile and wrapping round, and then `end_queries`. A `stripe`
// argument is numbered among this device's own stripes.
//
// These three calls should give the device its work and not wait for it, so that several batches
// can be under way. The queries' bytes and keys stay valid until that work is done.
class Workload {
 public:
  virtual ~Workload() = default;

  // Returns the most queries that one scan may hold. That is limited by their working memory, and
  // by the size past which a larger batch only makes each query wait longer.
  virtual size_t max_batch() const = 0;

  // Returns how many of those positions a stream's backlog may not take, so that a lone query need
  // not wait for a full batch of it to end. They are fewer than `max_batch`.
  virtual size_t spare_positions() const { return 0; }

  // Returns the working memory of a single query. A budget that cannot spare it is refused.
  virtual uint64_t least_work_bytes() const { return state_words(0) * sizeof(uint32_t); }

  // Returns the 32-bit words in a query's row of the BatchState, which must be a multiple of 16.
  virtual size_t state_words(size_t stripe) const = 0;

  // Returns the stripe's tiles, of which there is at least one. For a null tile the scheduler loads
  // nothing, and `process_tile` finds its own data.
  virtual const Tiles& tiles(size_t stripe) const = 0;

  // Returns what the scheme must know about a prepared stripe. It is gathered from every device and
  // rank into PreparedDatabase::all_metadata.
  virtual Bytes metadata(size_t /*stripe*/) const { return {}; }

  // Initializes one row of `batch_state` for each query. The queries were validated before they
  // were queued, so a malformed one cannot fail the rest of its batch.
  virtual void begin_queries(size_t stripe, std::span<const Query> queries,
                             const BatchState& batch_state) = 0;

  // Applies every query in `batch_state` to the tile with index `tile`, which `memory` holds on the
  // device.
  virtual void process_tile(size_t stripe, size_t tile, const Allocation& memory,
                            const BatchState& batch_state) = 0;

  // Adds the answer for each of the queries, in order. They have the rows of `batch_state`, and
  // have seen every tile.
  virtual void end_queries(size_t stripe, std::span<const Query> queries,
                           const BatchState& batch_state, Answers& answers) = 0;
};

// What a Preparer is told about the device on which it prepares a workload.
struct DeviceContext {
  // Takes an item for every stripe, and returns those of this device. Stripe i belongs to device i
  // mod `devices`.
  template <class Item>
  std::vector<Item> own(const std::vector<Item>& stripes) const {
    std::vector<Item> items;
    for (size_t i = device; i < stripes.size(); i += devices) items.push_back(stripes[i]);
    return items;
  }

  MemoryManager& memory_manager;
  Yield yield;
  std::filesystem::path cache;  // a file for what is prepared, or empty
  size_t device = 0;            // its index among the devices of all ranks
  size_t devices = 1;
};

// Makes a device's workload, and calls the context's `yield` between its steps. It is called
// concurrently for each device that has a stripe. It is called again if the work moves to the
// fallback device, and the new workload must give the same answers.
using Preparer = std::function<std::unique_ptr<Workload>(const DeviceContext&)>;

}  // namespace blindfetch
