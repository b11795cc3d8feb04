#include "client/core/lookup.h"

#include <algorithm>
#include <deque>
#include <set>

#include "base/progress.h"
#include "client/core/answers.h"
#include "client/core/plan.h"
#include "proto/canonical.h"

namespace blindfetch {
namespace {

// The look-ups of one stream with each party.
struct Window {
  size_t lookups;
  std::vector<std::optional<ByteSource>> replies;
  Decoder decoder;
};

// One party's, from its first message to its last.
struct Stream {
  explicit Stream(std::unique_ptr<Transport> opened)
      : transport(std::move(opened)), channel(*transport) {}

  std::unique_ptr<Transport> transport;
  Channel channel;
};

std::string threshold_advice(const ThreatModel& threat_model) {
  if (threat_model.threshold < 2) return "";
  return concat("; a lower --threshold than ", threat_model.threshold,
                " needs fewer parties under goldberg, and lets fewer learn the key together");
}

class Lookup {
 public:
  Lookup(const Connections& servers, const LookupOptions& options)
      : options_(options),
        threat_model_(ThreatModel::among(servers.size(), options.threshold, options.ramp)),
        parties_(servers, options.wait, threshold_advice(threat_model_)),
        quorum_(parties_, {options.database, options.partition, options.most_download_bytes},
                threat_model_.needed(), options.needs_party_numbers),
        backoff_(options.patience),
        traffic_(servers.size()),
        scratch_(8 * kMiB, options.spool_folder) {
    while (replies_.size() < servers.size()) replies_.emplace_back(8 * kMiB, options.spool_folder);
  }

  void fetch_all(std::span<const std::string> keys) {
    plan_afresh(keys);
    std::optional<Progress> progress;
    if (keys_.size() > plan_.scheme->lookups_per_stream())
      progress.emplace("fetching", keys_.size());
    try {
      while (asked_ < keys_.size()) {
        const size_t before = asked_;
        fetch_or_recover(keys);
        if (progress && asked_ > before) progress->advance(asked_ - before);
      }
    } catch (const Error& error) {
      if (asked_ == 0 || error.kind() == ErrorKind::kVerification) throw;
      unfinished_ = {error.kind(), concat(keys_.size() - asked_,
                                          " keys at the end have no answer: ", error.what())};
    }
  }

  void answer_all(const AnswerSink& sink) {
    FetchedSlots fetched;
    for (const Window& window : windows_) {
      Decoded decoded = window.decoder(window.replies, scratch_);
      liars_.insert(decoded.liars.begin(), decoded.liars.end());
      for (size_t i = 0; i < window.lookups; ++i) {
        fetched.run_of_key.push_back(fetched.runs.size() + (decoded.runs.size() == 1 ? 0 : i));
      }
      std::ranges::move(decoded.runs, std::back_inserter(fetched.runs));
    }
    give_answers(plan_.manifest, *plan_.layout, fetched, keys_, parties_.size() > 1, sink);
  }

  LookupStats stats() const {
    LookupStats stats{.scheme = plan_.scheme_name, .unfinished = unfinished_};
    for (size_t party = 0; party < parties_.size(); ++party) {
      stats.traffic += traffic_[party];
      const std::optional<Error>& fault = parties_.fault(party);
      if (liars_.contains(party) || (fault && fault->kind() == ErrorKind::kVerification)) {
        stats.liars.push_back(parties_[party].name());
      }
      if (fault) stats.left_out.push_back({parties_[party].name(), fault->what()});
    }
    return stats;
  }

 private:
  // If the database has been replaced, the look-ups start again, so that all have one version.
  void plan_afresh(std::span<const std::string> keys) {
    AgreedVersion agreed = backoff_.repeat([&] { return quorum_.reach(); });
    backoff_.note_description();
    if (options_.check_manifest) options_.check_manifest(agreed.manifest);
    if (asked_ == 0 || canonical_encoding(agreed.manifest) != canonical_encoding(plan_.manifest)) {
      asked_ = 0;
      windows_.clear();
      keys_.clear();
      if (options_.leading_keys) keys_ = options_.leading_keys(agreed.manifest);
      keys_.insert(keys_.end(), keys.begin(), keys.end());
    }
    plan_ = make_plan(std::move(agreed), parties_, threat_model_, options_, keys_.size() - asked_);
    members_ = parties_.present();
    most_lookups_ = plan_.scheme->lookups_per_stream();
  }

  // Every try has fresh randomness, and follows from statuses alone, which no key affects.
  void fetch_or_recover(std::span<const std::string> keys) {
    const size_t count = std::min(keys_.size() - asked_, most_lookups_);
    const uint64_t coming = get_traffic(*plan_.scheme, plan_.opens[0], count).down;
    require_budget(stats().traffic.down + coming, options_.most_download_bytes);
    try {
      fetch_window(plan_, count);
    } catch (const Error& error) {
      if (is_stale() && error.kind() != ErrorKind::kVerification && restarts_++ < 2) {
        plan_afresh(keys);
        return;
      }
      if (!backoff_.wait_after(error)) throw;
      if (error.remedy() == Remedy::kAskLess) most_lookups_ = std::max<size_t>(1, count / 2);
      successes_ = 0;
      for (const size_t party : members_) {
        const std::optional<Error>& fault = parties_.fault(party);
        if (fault && fault->remedy() != Remedy::kNone) parties_.readmit(party);
      }
      return;
    }
    backoff_.note_answers();
    if (++successes_ % 8 == 0 && most_lookups_ <= plan_.scheme->lookups_per_stream() / 2) {
      most_lookups_ *= 2;
    }
  }

  bool is_stale() const {
    return std::ranges::any_of(members_, [&](size_t party) {
      const std::optional<Error>& fault = parties_.fault(party);
      return fault && fault->kind() == ErrorKind::kStale;
    });
  }

  void fetch_window(const Plan& plan, size_t count) {
    Window window{count};
    Secret<uint64_t> first_slots;
    for (const std::string& key : std::span(keys_).subspan(asked_, count)) {
      first_slots.push_back(plan.layout->locate(key));
    }
    const std::unique_ptr<QueryBatch> batch = plan.scheme->make_batch(first_slots);
    const size_t needed = plan.scheme->needed();
    const auto enough = [&](const Parties::Indices& done) { return done.size() >= needed; };
    std::vector<std::unique_ptr<Stream>> streams(parties_.size());
    if (batch->needs_handshake()) {
      parties_.ask(
          [&](size_t party) {
            on_stream(plan, party, streams[party],
                      [&](Channel& channel) { batch->handshake(party, channel); });
          },
          enough);
    }

    window.replies.resize(parties_.size());
    if (parties_.present().size() >= needed) {
      parties_.ask(
          [&](size_t party) {
            window.replies[party] = ask(plan, *batch, party, std::move(streams[party]));
          },
          enough);
    }
    parties_.require(needed);
    window.decoder = batch->decoder();
    windows_.push_back(std::move(window));
    asked_ += count;
  }

  ByteSource ask(const Plan& plan, QueryBatch& batch, size_t party,
                 std::unique_ptr<Stream> stream) {
    Spool& replies = replies_[party];
    const uint64_t start = replies.size();
    on_stream(plan, party, stream, [&](Channel& channel) {
      batch.ask(party, channel, replies);
      channel.close();
    });
    return replies.source().slice(start, replies.size() - start);
  }

  // Opens it if need be, and counts its bytes whatever happens.
  void on_stream(const Plan& plan, size_t party, std::unique_ptr<Stream>& stream,
                 const std::function<void(Channel&)>& work) {
    if (!stream) {
      traffic_[party].up += wire_bytes(plan.opens[party]);
      stream = std::make_unique<Stream>(parties_[party].fetch(plan.opens[party]));
    }
    try {
      work(stream->channel);
    } catch (const Error&) {
      traffic_[party] += stream->channel.take_traffic();
      throw;
    }
    traffic_[party] += stream->channel.take_traffic();
  }

  const LookupOptions& options_;
  ThreatModel threat_model_;
  Parties parties_;
  VersionQuorum quorum_;
  Backoff backoff_;
  std::vector<std::string> keys_;
  size_t asked_ = 0;
  Plan plan_;
  Parties::Indices members_;  // the parties that the plan is for
  size_t most_lookups_ = 0;   // in a stream
  size_t successes_ = 0;      // streams in a row
  size_t restarts_ = 0;
  std::optional<Error> unfinished_;
  std::vector<Window> windows_;
  std::deque<Spool> replies_;
  std::vector<Traffic> traffic_;
  Spool scratch_;
  std::set<size_t> liars_;
};

}  // namespace

LookupStats look_up(const Connections& servers, const LookupOptions& options,
                    std::span<const std::string> keys, const AnswerSink& sink) {
  Lookup lookup(servers, options);
  lookup.fetch_all(keys);
  // Or the time until they close would show how long the answers are.
  for (const auto& server : servers) server->close();
  lookup.answer_all(sink);
  return lookup.stats();
}

}  // namespace blindfetch
