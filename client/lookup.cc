#include "client/lookup.h"

#include <algorithm>
#include <deque>
#include <exception>

#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"
#include "client/description.h"
#include "schemes/scheme_client.h"

namespace blindfetch {
namespace {

// How to fetch from one version of a database. It depends on the number of keys, not on the keys.
struct Plan {
  v1::Manifest manifest;
  std::unique_ptr<Layout> layout;
  v1::Open open;
  std::unique_ptr<SchemeClient> scheme;
};

void require_security(const SchemeClient& scheme, const v1::Offer& offer, uint32_t least) {
  if (const uint32_t level = scheme.security().value_or(least); level < least) {
    fail(ErrorKind::kNotFound, "the server offers ", offer.scheme(), " with ", level,
         "-bit security, and --security asks for ", least);
  }
}

Plan make_plan(Described described, const LookupOptions& options, size_t lookups) {
  const v1::Database& database = described.database;
  if (options.check_manifest) options.check_manifest(database.manifest());
  Plan plan{database.manifest(), open_layout(database.manifest()), {}, nullptr};
  plan.layout->set_catalog(std::move(described.catalog));
  uint64_t fewest = 0;
  std::exception_ptr first_refusal;
  std::vector<std::string> offered;
  for (const v1::Offer& offer : database.offers()) {
    offered.push_back(offer.scheme());
    if (!options.scheme.empty() && offer.scheme() != options.scheme) continue;
    try {
      auto scheme = open_offer(plan.manifest, offer);
      require_security(*scheme, offer, options.security);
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
      : server_(server),
        options_(options),
        keys_(keys),
        describer_(server, options.database),
        replies_(8 * kMiB, options.spool_folder) {}

  LookupStats fetch_all() {
    plans_.push_back(make_plan(describer_.describe(), options_, keys_.size()));
    const bool several = keys_.size() > plans_.back().scheme->lookups_per_stream();
    std::optional<Progress> progress;
    if (several) progress.emplace("fetching", keys_.size());
    while (fetched_.size() < keys_.size()) {
      const size_t before = fetched_.size();
      if (!fetch_window(plans_.back())) {
        plans_.push_back(
            make_plan(describer_.describe(), options_, keys_.size() - fetched_.size()));
      }
      if (progress) progress->advance(fetched_.size() - before);
    }
    return {plans_.back().open.offer().scheme(), traffic_};
  }

  void answer_all(const AnswerSink& sink) const {
    check_slots();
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
      if (error.kind() != ErrorKind::kStale || heard || !describer_.may_ask_again()) throw;
      count_traffic();
      return false;
    }
    count_traffic();
    return true;
  }

  void check_slots() const {
    uint64_t total = 0;
    for (const Fetched& one : fetched_) total += lookup_bytes(one.plan->manifest);
    Progress progress("checking", total);
    for (const Fetched& one : fetched_) {
      const v1::Manifest& manifest = one.plan->manifest;
      SlotVerifier verifier(one.first_slot, manifest.slot_size());
      replies_.source()
          .slice(one.offset, lookup_bytes(manifest))
          .for_each_piece([&](ByteView piece) {
            verifier.add(piece);
            progress.advance(piece.size());
          });
      if (verifier.first_damaged()) {
        fail(ErrorKind::kVerification,
             "the reply failed its check: the server's data is damaged or was tampered with; do "
             "not retry, since asking again could show the server which key it was");
      }
    }
  }

  ByteSource contents(const Fetched& one) const {
    const v1::Manifest& manifest = one.plan->manifest;
    return slot_contents(replies_.source().slice(one.offset, lookup_bytes(manifest)),
                         manifest.slot_size());
  }

  Connection& server_;
  const LookupOptions& options_;
  std::span<const std::string> keys_;
  Describer describer_;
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
  server.close();  // or the time until it closes would show how long the answers are
  lookup.answer_all(sink);
  return stats;
}

}  // namespace blindfetch
