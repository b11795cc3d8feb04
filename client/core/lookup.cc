#include "client/core/lookup.h"

#include <algorithm>
#include <set>

#include "base/progress.h"
#include "client/core/answers.h"
#include "client/core/batch_fetch.h"
#include "client/core/cached_downloads.h"
#include "layouts/registry.h"
#include "proto/canonical.h"
#include "schemes/trivial/params.h"

namespace blindfetch {
namespace {

std::string threshold_advice(const ThreatModel& threat_model) {
  if (threat_model.threshold < 2) return "";
  return concat("; a lower --threshold than ", threat_model.threshold,
                " needs fewer parties under goldberg, and lets fewer learn the key together");
}

// It goes from agreeing to choosing to fetching, and back to agreeing if the database is replaced.
class LookupTask final : public Lookup, public PartiesTask {
 public:
  LookupTask(const Driver& driver, const ThreatModel& threat_model, const LookupOptions& options,
             std::span<const std::string> keys)
      : PartiesTask({driver, options.wait, threshold_advice(threat_model)}),
        options_(options),
        threat_model_(threat_model),
        given_keys_(keys),
        backoff_(parties(), options.patience),
        quorum_(
            parties(), backoff_,
            {options.database, options.partition, options.most_download_bytes, options.cache.get()},
            threat_model.needed(), options.needs_party_numbers) {
    while (replies_.size() < parties().size()) replies_.push_back({options.make_store()});
  }

  Task& task() override { return *this; }

  LookupStats decode(const AnswerSink& sink) override try {
    const std::unique_ptr<ByteStore> scratch = options_.make_store();
    FetchedSlots fetched;
    std::set<size_t> liars;
    for (const FetchedBatch& batch : batches_) {
      Decoded decoded = batch.decoder(batch.replies, *scratch);
      liars.insert(decoded.liars.begin(), decoded.liars.end());
      for (size_t i = 0; i < batch.lookups; ++i) {
        fetched.run_of_key.push_back(fetched.runs.size() + decoded.run_of(i));
      }
      std::ranges::move(decoded.runs, std::back_inserter(fetched.runs));
      if (decoded.scattered) fetched.scattered.push_back(std::move(decoded.scattered));
    }
    // This comes before the answers, whose failure could depend on a key.
    if (is_one_download_) cached_.keep_slots(fetched.runs[0].bytes);
    give_answers(plan_.manifest, *plan_.layout, fetched, keys_, parties().size() > 1, sink);
    return stats(liars);
  } catch (const std::bad_alloc&) {
    fail(ErrorKind::kVerification, "what the server sent does not fit in memory", kNoRetry);
  }

 private:
  bool step() override {
    try {
      while (needs_plan_ || asked_ < keys_.size()) {
        if (!(needs_plan_ ? advance_plan() : advance_batch())) return false;
      }
    } catch (const Error& error) {
      if (asked_ == 0 || error.kind() == ErrorKind::kVerification) throw;
      unfinished_ = {error.kind(),
                     concat(divide_up(keys_.size() - asked_, lookups_per_key(plan_.manifest)),
                            " keys at the end have no answer: ", error.what())};
    }
    progress_.reset();
    return true;
  }

  // Returns true once there is a plan.
  bool advance_plan() {
    if (!choice_) {
      std::optional<AgreedVersion> agreed = quorum_.advance();
      if (!agreed) return false;
      take_version(agreed->manifest);
      cached_ = {options_.cache.get(), parties(), agreed->databases[parties().present()[0]]};
      if (prefers_cached_slots(agreed->manifest, options_, keys_.size()) && take_cached_slots()) {
        plan_ = {agreed->manifest, open_layout(agreed->manifest), std::string(trivial::kName)};
        plan_.layout->set_catalog(std::move(agreed->catalog));
        plan_.layout->set_key_options(options_.keys);
        return true;
      }
      choice_.emplace(std::move(*agreed), parties(), threat_model_, options_,
                      keys_.size() - asked_);
    }
    std::optional<Plan> plan = choice_->advance();
    if (!plan) return false;
    choice_.reset();
    plan_ = std::move(*plan);
    needs_plan_ = false;
    if (plan_.scheme_name == trivial::kName && take_cached_slots()) return true;
    members_ = parties().present();
    most_lookups_ = plan_.choice->scheme->lookups_per_stream();
    const size_t at_once = std::max(most_lookups_, plan_.choice->batch_size(keys_.size()));
    if (!progress_ && keys_.size() > at_once) progress_.emplace("fetching", keys_.size());
    return true;
  }

  // Returns true if the cache has the whole database. It then stands for a batch of all the keys.
  bool take_cached_slots() {
    const std::optional<ByteSource> slots = cached_.find_slots(options_.make_store);
    if (!slots) return false;
    batches_ = {{keys_.size(), {slots}, plain_runs_decoder({0}, slots->size)}};
    asked_ = keys_.size();
    needs_plan_ = false;
    return true;
  }

  // If the database has been replaced, the look-ups start again, so that all have one version.
  void take_version(const v1::Manifest& manifest) {
    backoff_.note_description();
    if (options_.check_manifest) options_.check_manifest(manifest);
    if (asked_ > 0 && canonical_encoding(manifest) == canonical_encoding(plan_.manifest)) return;
    asked_ = 0;
    batches_.clear();
    keys_.clear();
    std::vector<std::string> leading;
    if (options_.leading_keys) leading = options_.leading_keys(manifest);
    for (const std::span<const std::string> some :
         {std::span<const std::string>(leading), given_keys_}) {
      for (const std::string& key : some) keys_.insert(keys_.end(), lookups_per_key(manifest), key);
    }
  }

  // Returns true once a batch has been answered, or has failed in a way that allows another try.
  bool advance_batch() {
    const size_t coded = plan_.choice->batch_size(keys_.size() - asked_);
    const Candidate& way = coded > 0 ? *plan_.choice->batch : *plan_.choice;
    const size_t count = coded > 0 ? coded : std::min(keys_.size() - asked_, most_lookups_);
    if (!fetch_) {
      if (backoff_.is_waiting()) return false;
      const uint64_t coming = get_traffic(*way.scheme, way.open, count).down;
      require_budget(traffic().down + coming, options_.most_download_bytes);
    }
    try {
      if (!fetch_) {
        fetch_.emplace(parties(), plan_, way, locate(count), replies_);
      }
      std::optional<FetchedBatch> batch = fetch_->advance();
      if (!batch) return false;
      fetch_.reset();
      take_batch(std::move(*batch));
    } catch (const Error& error) {
      fetch_.reset();
      if (!prepare_retry(error, count)) throw;
    }
    return true;
  }

  // Returns the first slot of each of the next look-ups.
  Secret<uint64_t> locate(size_t count) const {
    Secret<uint64_t> first_slots;
    for (size_t i = asked_; i < asked_ + count; ++i) {
      first_slots.push_back(
          plan_.layout->locate_part(keys_[i], i % lookups_per_key(plan_.manifest)));
    }
    return first_slots;
  }

  void take_batch(FetchedBatch batch) {
    asked_ += batch.lookups;
    if (progress_) progress_->advance(batch.lookups);
    batches_.push_back(std::move(batch));
    // Under any other scheme, a server could make what is decoded depend on a key.
    is_one_download_ = plan_.scheme_name == trivial::kName && batches_.size() == 1;
    backoff_.note_answers();
    if (++successes_ % 8 == 0 && most_lookups_ <= plan_.choice->scheme->lookups_per_stream() / 2) {
      most_lookups_ *= 2;
    }
  }

  // Every try has fresh randomness, and follows from statuses alone, which no key affects.
  bool prepare_retry(const Error& error, size_t count) {
    if (is_stale() && error.kind() != ErrorKind::kVerification && restarts_++ < 2) {
      needs_plan_ = true;
      return true;
    }
    if (!backoff_.retry_after(error)) return false;
    if (error.remedy() == Remedy::kAskLess)
      most_lookups_ = std::clamp<size_t>(count / 2, 1, most_lookups_);
    successes_ = 0;
    for (const size_t party : members_) {
      const std::optional<Error>& fault = parties().fault(party);
      if (fault && fault->remedy() != Remedy::kNone) parties().readmit(party);
    }
    return true;
  }

  bool is_stale() const {
    return std::ranges::any_of(members_, [&](size_t party) {
      const std::optional<Error>& fault = parties().fault(party);
      return fault && fault->kind() == ErrorKind::kStale;
    });
  }

  Traffic traffic() const {
    Traffic total;
    for (const PartyReplies& party : replies_) total += party.traffic;
    return total;
  }

  LookupStats stats(const std::set<size_t>& liars) const {
    LookupStats stats{.scheme = plan_.scheme_name, .traffic = traffic(), .unfinished = unfinished_};
    for (size_t party = 0; party < parties().size(); ++party) {
      const std::optional<Error>& fault = parties().fault(party);
      if (liars.contains(party) || (fault && fault->kind() == ErrorKind::kVerification)) {
        stats.liars.push_back(parties().name(party));
      }
      if (fault) stats.left_out.push_back({parties().name(party), fault->what()});
    }
    return stats;
  }

  const LookupOptions& options_;
  ThreatModel threat_model_;
  std::span<const std::string> given_keys_;
  Backoff backoff_;
  VersionQuorum quorum_;
  std::optional<SchemeChoice> choice_;
  CachedDownloads cached_;
  bool is_one_download_ = false;  // whether the only batch is a download of every slot

  bool needs_plan_ = true;
  Plan plan_;
  Parties::Indices members_;  // the parties that the plan is for
  size_t most_lookups_ = 0;   // in a batch
  size_t successes_ = 0;      // batches in a row
  size_t restarts_ = 0;

  std::vector<std::string> keys_;  // with the leading ones, each once for each of its look-ups
  size_t asked_ = 0;
  std::vector<PartyReplies> replies_;
  std::vector<FetchedBatch> batches_;
  std::optional<Progress> progress_;
  std::optional<Error> unfinished_;
  std::optional<BatchFetch> fetch_;  // last, because it refers to the plan and the replies
};

}  // namespace

std::unique_ptr<Lookup> make_lookup(const Driver& driver, const LookupOptions& options,
                                    std::span<const std::string> keys) {
  return std::make_unique<LookupTask>(
      driver, ThreatModel::among(driver.names().size(), options.threshold, options.ramp), options,
      keys);
}

LookupStats look_up(Driver& driver, const LookupOptions& options, std::span<const std::string> keys,
                    const AnswerSink& sink) {
  const std::unique_ptr<Lookup> lookup = make_lookup(driver, options, keys);
  driver.run(lookup->task());
  driver.disconnect();
  return lookup->decode(sink);
}

}  // namespace blindfetch
