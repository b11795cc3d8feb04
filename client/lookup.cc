#include "client/lookup.h"

#include <algorithm>
#include <deque>
#include <exception>

#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"
#include "schemes/scheme_client.h"

namespace blindfetch {
namespace {

constexpr size_t kMostDescriptions = 3;

// How to fetch from one version of a database. It depends on the number of keys, not on the keys.
struct Plan {
  v1::Manifest manifest;
  std::unique_ptr<Layout> layout;
  v1::Open open;
  std::unique_ptr<SchemeClient> scheme;
};

Plan make_plan(Connection& server, const LookupOptions& options, size_t lookups) {
  const v1::DescribeResponse description = server.describe();
  const v1::Database& database = find_database(description, options.database);
  Plan plan{database.manifest(), open_layout(database.manifest()), {}, nullptr};
  uint64_t fewest = 0;
  std::exception_ptr first_refusal;
  std::vector<std::string> offered;
  for (const v1::Offer& offer : database.offers()) {
    offered.push_back(offer.scheme());
    if (!options.scheme.empty() && offer.scheme() != options.scheme) continue;
    try {
      auto scheme = open_offer(plan.manifest, offer);
      const v1::Open open = open_message(database, offer);
      const uint64_t bytes = get_traffic(*scheme, open, lookups).total();
      if (plan.scheme && bytes >= fewest) continue;
      plan.open = open;
      plan.scheme = std::move(scheme);
      fewest = bytes;
    } catch (const Error& error) {
      // An unknown scheme is passed over, but a server that proposes unsafe parameters is not used.
      if (error.kind() == ErrorKind::kVerification) throw;
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  if (plan.scheme) return plan;
  if (first_refusal) std::rethrow_exception(first_refusal);
  fail(ErrorKind::kNotFound, "the server does not offer the scheme ", quote(options.scheme),
       " for ", quote(database.name()), "; it offers: ", join(offered));
}

// Where one key's slots are, in the database and among the replies.
struct Fetched {
  const Plan* plan;
  uint64_t first_slot;
  uint64_t offset;
};

class Lookup {
 public:
  Lookup(Connection& server, const LookupOptions& options, std::span<const std::string> keys)
      : server_(server), options_(options), keys_(keys) {}

  LookupStats fetch_all() {
    plans_.push_back(make_plan(server_, options_, keys_.size()));
    const bool several = keys_.size() > plans_.back().scheme->lookups_per_stream();
    std::optional<Progress> progress;
    if (several) progress.emplace("fetching", keys_.size());
    while (fetched_.size() < keys_.size()) {
      const size_t before = fetched_.size();
      if (!fetch_window(plans_.back())) {
        plans_.push_back(make_plan(server_, options_, keys_.size() - fetched_.size()));
      }
      if (progress) progress->advance(fetched_.size() - before);
    }
    return {plans_.back().open.offer().scheme(), traffic_};
  }

  void answer_all(const AnswerSink& sink) const {
    for (const Fetched& one : fetched_) check_slots(one);
    for (size_t i = 0; i < keys_.size(); ++i) fetched_[i].plan->layout->check_key(keys_[i]);
    for (size_t i = 0; i < keys_.size(); ++i) {
      const Plan& plan = *fetched_[i].plan;
      sink(plan.manifest, keys_[i], plan.layout->resolve(keys_[i], contents(fetched_[i])));
    }
  }

 private:
  // False if the description was stale and may be asked for again.
  bool fetch_window(const Plan& plan) {
    const size_t count =
        std::min(keys_.size() - fetched_.size(), plan.scheme->lookups_per_stream());
    std::vector<uint64_t> first_slots;
    for (const std::string& key : keys_.subspan(fetched_.size(), count)) {
      first_slots.push_back(plan.layout->locate(key));
    }
    std::unique_ptr<Transport> transport;
    std::optional<Channel> channel;
    const auto count_traffic = [&] {
      traffic_.up += wire_bytes(plan.open);
      if (channel) traffic_ += channel->traffic();
    };
    try {
      transport = server_.fetch(plan.open);
      channel.emplace(*transport);
      const std::vector<uint64_t> offsets =
          plan.scheme->fetch({&*channel, 1}, first_slots, replies_);
      channel->close();
      for (size_t i = 0; i < count; ++i) fetched_.push_back({&plan, first_slots[i], offsets[i]});
    } catch (const Error& error) {
      const bool heard = channel && channel->traffic().down > 0;
      if (error.kind() != ErrorKind::kStale || heard || plans_.size() == kMostDescriptions) throw;
      count_traffic();
      return false;
    }
    count_traffic();
    return true;
  }

  void check_slots(const Fetched& one) const {
    const v1::Manifest& manifest = one.plan->manifest;
    Bytes slot(manifest.slot_size());
    for (uint64_t i = 0; i < manifest.slots_per_lookup(); ++i) {
      replies_.read_at(one.offset + (i * slot.size()), slot);
      if (!slot_is_intact(one.first_slot + i, slot)) {
        fail(ErrorKind::kVerification,
             "the reply failed its check: the server's data is damaged or was tampered with; do "
             "not retry, since asking again could show the server which key it was");
      }
    }
  }

  Bytes contents(const Fetched& one) const {
    const v1::Manifest& manifest = one.plan->manifest;
    const size_t size = manifest.slot_size() - kSlotCheckBytes;
    Bytes all(manifest.slots_per_lookup() * size);
    for (uint64_t i = 0; i < manifest.slots_per_lookup(); ++i) {
      replies_.read_at(one.offset + (i * manifest.slot_size()),
                       ByteSpan(all).subspan(i * size, size));
    }
    return all;
  }

  Connection& server_;
  const LookupOptions& options_;
  std::span<const std::string> keys_;
  std::deque<Plan> plans_;
  std::vector<Fetched> fetched_;
  Spool replies_;
  Traffic traffic_;
};

}  // namespace

LookupStats look_up(Connection& server, const LookupOptions& options,
                    std::span<const std::string> keys, const AnswerSink& sink) {
  Lookup lookup(server, options, keys);
  LookupStats stats = lookup.fetch_all();
  lookup.answer_all(sink);
  return stats;
}

const v1::Database& find_database(const v1::DescribeResponse& description,
                                  const std::string& name) {
  if (name.empty() && description.databases_size() == 1) return description.databases(0);
  std::vector<std::string> names;
  for (const v1::Database& database : description.databases()) {
    if (database.name() == name) return database;
    names.push_back(database.name());
  }
  fail(ErrorKind::kNotFound,
       name.empty() ? "the server has several databases"
                    : "the server has no database " + quote(name),
       "; choose with --db from: ", join(names));
}

}  // namespace blindfetch
