// What a scheme gives the host: the tiles of each stripe, and what to do with one.
#pragma once

#include <atomic>
#include <filesystem>
#include <span>

#include "host/memory/memory_manager.h"
#include "host/memory/preparation.h"

namespace blindfetch {

// What the queries of one message share. It counts against the queue's limit while it lives.
struct Request {
  ~Request() { wipe(message.data(), message.size()); }  // it may hold shares or seeds

  Bytes message;
  std::shared_ptr<const Bytes> keys;  // its stream's evaluation keys, if the scheme has any
  // Any thread may set this. Its unanswered queries then fail, and are computed no further.
  std::atomic<bool> cancelled = false;
};

struct Query {
  size_t stripe;
  ByteView bytes;  // within the request's message
  std::shared_ptr<const Request> request;
};

inline std::vector<ByteView> views_of(std::span<const Query> queries) {
  std::vector<ByteView> views;
  views.reserve(queries.size());
  for (const Query& query : queries) views.push_back(query.bytes);
  return views;
}

// Idle work runs only while no query waits, in passes of its own. Those take turns with a
// workload's other passes at any tile, so it must keep all of a query's state in its seat.
enum class Priority : uint8_t { kQuery, kIdle };

// The device memory of some queries in a pass: a row each, which the host may move between calls.
struct BatchState {
  BatchState some(size_t first, size_t number) const {
    return {{words[first], words.stride}, number};
  }

  Rows<uint32_t> words;
  size_t count;
};

// A query boards, visits each of a stripe's tiles once, starting from any, and finishes. Stripes
// are numbered among this device's own.
class Workload {
 public:
  virtual ~Workload() = default;

  // The most queries whose working memory the device can spare.
  virtual size_t max_batch() const = 0;
  // The working memory of a lone query, without which a budget cannot serve.
  virtual uint64_t least_work_bytes() const { return state_words(0) * sizeof(uint32_t); }
  // A multiple of 16.
  virtual size_t state_words(size_t stripe) const = 0;
  // At least one. A null tile is a step that finds its own data.
  virtual const Tiles& tiles(size_t stripe) const = 0;

  // What its scheme must know of a stripe once it is prepared, on whichever machine that is.
  virtual Bytes metadata(size_t /*stripe*/) const { return {}; }

  // Queries were validated before they were queued, so none can fail the rest.
  virtual void begin_queries(size_t stripe, std::span<const Query> queries,
                             const BatchState& batch_state) = 0;
  virtual void process_tile(size_t stripe, size_t tile, const Allocation& memory,
                            const BatchState& batch_state) = 0;
  virtual std::vector<Bytes> end_queries(size_t stripe, const BatchState& batch_state) = 0;
};

// Where a workload is prepared.
struct DeviceContext {
  // Devices take stripes by turns.
  template <class Item>
  std::vector<Item> own(const std::vector<Item>& stripes) const {
    std::vector<Item> items;
    for (size_t i = device; i < stripes.size(); i += devices) items.push_back(stripes[i]);
    return items;
  }

  MemoryManager& memory_manager;
  Yield yield;
  std::filesystem::path cache;  // a file for what is prepared, or empty
  size_t device = 0;
  size_t devices = 1;
};

// Called for each device that has a stripe, on threads side by side, and again if the work moves to
// another, where it must give the same answers. It yields between its steps.
using Preparer = std::function<std::unique_ptr<Workload>(const DeviceContext&)>;

}  // namespace blindfetch
