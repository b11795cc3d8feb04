#include "client/core/lookup.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "base/progress.h"
#include "client/core/key_evaluation.h"
#include "client/core/part_lookup.h"
#include "client/core/serials.h"
#include "client/core/status.h"
#include "client/core/version_source.h"
#include "proto/canonical.h"

namespace blindfetch {
namespace {

std::string threshold_advice(const ThreatModel& threat_model) {
  if (threat_model.threshold < 2) return "";
  return concat("; a lower --threshold than ", threat_model.threshold,
                " needs fewer parties under goldberg, and lets fewer learn the key together");
}

// It goes from agreeing to choosing, then for hidden records to evaluating, then to fetching; and
// back to agreeing if the database is replaced. A delta is fetched before its base, so that only
// the base need last for a long look-up.
class LookupTask final : public Lookup, public PartiesTask {
 public:
  LookupTask(const Driver& driver, const ThreatModel& threat_model, const LookupOptions& options,
             std::span<const std::string> keys)
      : PartiesTask({driver, options.wait, threshold_advice(threat_model)}),
        options_(options),
        threat_model_(threat_model),
        given_keys_(keys),
        target_{options.database,
                options.partition,
                options.most_download_bytes,
                options.cache.get(),
                false,
                &options.publisher},
        backoff_(parties(), options.patience),
        quorum_(parties(), backoff_, target_,
                {threat_model.needed(), options.needs_party_numbers,
                 [this](const v1::Database& database) {
                   return fewest_parties(database, threat_model_, options_);
                 }}),
        versions_(quorum_, backoff_, options) {
    while (replies_.size() < parties().size()) replies_.push_back({options.make_store()});
  }

  Task& task() override { return *this; }

  LookupStats decode(const AnswerSink& sink) override try {
    if (without_partition_) {
      const v1::Database whole = *without_partition_;
      require_no_rollback(head_, parties(), options_);
      target_.require_partition(whole);
    }
    const std::unique_ptr<ByteStore> scratch = options_.make_store();
    share_outputs();  // a plan may have been made again since
    std::set<size_t> liars;
    std::vector<FetchedSlots> fetched;
    fetched.reserve(parts_.size());
    for (const PartLookup& part : parts_) fetched.push_back(part.decode(*scratch, liars));
    require_no_rollback(head_, parties(), options_);
    const v1::DescribeRequest request = target_.request();
    give_answers(fetched, keys_,
                 request.has_partition() ? std::optional(request.partition()) : std::nullopt,
                 parties().size() > 1, sink);
    return stats(liars);
  } catch (const std::bad_alloc&) {
    fail(ErrorKind::kVerification, "what the server sent does not fit in memory", kNoRetry);
  }

 private:
  bool step() override {
    try {
      while (!without_partition_ && (needs_plan_ || needs_outputs() || next_part() != nullptr)) {
        if (!advance_stage()) return false;
      }
    } catch (const Error& error) {
      if (versions_.forget() || !has_answers() || error.kind() == ErrorKind::kVerification) throw;
      const PartLookup& base = parts_[0];
      unfinished_ = {error.kind(), concat(divide_up(keys_.size() - base.asked(),
                                                    lookups_per_key(base.manifest())),
                                          " keys at the end have no answer: ", error.what())};
    }
    if (parties().present().size() < parties().size()) versions_.forget();
    progress_.reset();
    return true;
  }

  bool advance_stage() {
    if (!needs_plan_) return needs_outputs() ? advance_evaluation() : advance_stream(*next_part());
    try {
      if (!advance_plan()) return false;
      // What the cache answers whole has no stream to confirm its version.
      if ((without_partition_ || next_part() == nullptr) && !versions_.unconfirmed().empty())
        describe_again();
    } catch (const Error&) {
      if (!describe_again()) throw;
    }
    return true;
  }

  // Returns false, and changes nothing in this look-up, unless its version is from memory and
  // unconfirmed.
  bool describe_again() {
    if (!versions_.forget()) return false;
    may_answer_ = false;
    choice_.reset();
    without_partition_.reset();
    agreed_.clear();
    needs_plan_ = true;
    return true;
  }

  bool needs_outputs() const { return evaluation_ && !evaluation_->is_done(); }

  // Returns the part that is being fetched, or null once all have been.
  PartLookup* next_part() {
    for (PartLookup& part : std::views::reverse(parts_)) {
      if (!part.has_all(keys_.size())) return &part;
    }
    return nullptr;
  }

  bool has_answers() const {
    return !parts_.empty() && parts_[0].asked() > 0 && parts_[0].plan().layout &&
           (parts_.size() == 1 || parts_[1].has_all(keys_.size())) && may_answer_;
  }

  // Returns true once every part has a plan, or there is nothing to fetch.
  bool advance_plan() {
    if (agreed_.empty()) {
      std::optional<AgreedVersion> agreed = versions_.advance();
      if (!agreed) return false;
      agreed_ = std::move(*agreed);
      head_ = latest_head(agreed_, parties());
      const v1::Database& described = agreed_.back().databases[parties().present()[0]];
      if (target_.partition && !described.has_partition()) {
        without_partition_ = described;
        return true;
      }
      take_version();
      planned_ = 0;
    }
    for (; planned_ < parts_.size(); ++planned_) {
      if (!advance_choice(parts_[planned_], agreed_[planned_])) return false;
    }
    agreed_.clear();
    needs_plan_ = false;
    plan_evaluation();
    members_ = parties().present();
    if (!progress_ && !parts_[0].has_all(keys_.size()) &&
        parts_[0].next_stream(keys_.size()).lookups < keys_.size()) {
      progress_.emplace("fetching", keys_.size());
    }
    return true;
  }

  // The outputs outlast a change of version where they can, since a server may limit their number.
  void plan_evaluation() {
    const PartLookup& top = parts_.back();
    if (!top.manifest().has_hiding()) {
      evaluation_.reset();
    } else if (!evaluation_ || !evaluation_->suits(top.manifest())) {
      evaluation_ = std::make_unique<KeyEvaluation>(top.manifest(), *top.plan().layout, keys_);
    }
    if (!needs_outputs()) share_outputs();
  }

  void share_outputs() {
    for (const PartLookup& part : parts_) {
      if (evaluation_) part.plan().layout->set_outputs(evaluation_->outputs());
    }
    may_answer_ = true;
  }

  // Returns true once a call has ended in a way that allows the next.
  bool advance_evaluation() {
    if (backoff_.is_waiting()) return false;
    size_t needed = 1;
    for (const PartLookup& part : parts_) {
      if (part.plan().choice) needed = std::max(needed, part.plan().choice->scheme->needed());
    }
    try {
      const size_t before = evaluation_->evaluated();
      if (!evaluation_->advance(parties(), needed, replies_)) return false;
      if (evaluation_->evaluated() == before) return true;
      tries_.note_taken();
      backoff_.note_answers();
      if (evaluation_->is_done()) share_outputs();
    } catch (const Error& error) {
      if (is_past_quota(error) || !prepare_retry(error)) throw;
    }
    return true;
  }

  bool advance_choice(PartLookup& part, AgreedPart& agreed) {
    if (!choice_) {
      if (!part.has_all(keys_.size()))
        part.take_agreement(agreed, parties(), options_, keys_.size());
      if (part.has_all(keys_.size())) return true;
      choice_.emplace(std::move(agreed), parties(), threat_model_, options_,
                      keys_.size() - part.asked(), parts_[0].plan().scheme_name);
    }
    std::optional<Plan> plan = choice_->advance();
    if (!plan) return false;
    choice_.reset();
    part.take_plan(std::move(*plan), options_, keys_.size());
    return true;
  }

  // The look-ups in a part that has been replaced start again, so that all have one version.
  void take_version() {
    const v1::Manifest& base = agreed_[0].manifest;
    backoff_.note_description();
    if (options_.check_manifest) options_.check_manifest(base);
    size_t same = 0;
    while (same < std::min(parts_.size(), agreed_.size()) &&
           canonical_encoding(agreed_[same].manifest) ==
               canonical_encoding(parts_[same].manifest())) {
      ++same;
    }
    if (same < std::max(parts_.size(), agreed_.size())) may_answer_ = false;
    while (parts_.size() > same) parts_.pop_back();
    while (parts_.size() < agreed_.size()) parts_.emplace_back(agreed_[parts_.size()].manifest);
    if (same > 0) return;
    keys_.clear();
    std::vector<std::string> leading;
    if (options_.leading_keys) leading = options_.leading_keys(base);
    for (const std::span<const std::string> some :
         {std::span<const std::string>(leading), given_keys_}) {
      for (const std::string& key : some) keys_.insert(keys_.end(), lookups_per_key(base), key);
    }
  }

  // Returns true once a stream has been answered, or has failed in a way that allows another try.
  bool advance_stream(PartLookup& part) {
    const auto [way, count] = part.next_stream(keys_.size());
    if (!fetch_) {
      if (backoff_.is_waiting()) return false;
      const uint64_t coming = get_traffic(*way.scheme, way.open, count).down;
      require_budget(traffic().down + coming, options_.most_download_bytes);
    }
    try {
      if (!fetch_)
        fetch_.emplace(parties(), part.plan(), way, part.locate(keys_, count), replies_,
                       versions_.unconfirmed());
      std::optional<FetchedBatch> batch = fetch_->advance();
      if (!batch) return false;
      fetch_.reset();
      // It takes every party, since the few that a scheme needs may all be behind the others.
      if (!versions_.unconfirmed().empty() && parties().present().size() < parties().size()) {
        return describe_again();
      }
      versions_.confirm();
      part.take_batch(std::move(*batch));
      if (progress_ && &part == parts_.data()) progress_->advance(count);
      tries_.note_taken();
      backoff_.note_answers();
    } catch (const Error& error) {
      fetch_.reset();
      part.note_failure(count, error.remedy() == Remedy::kAskLess);
      if (!prepare_retry(error)) throw;
    }
    return true;
  }

  // Every try has fresh randomness, and follows from statuses alone, which no key affects.
  bool prepare_retry(const Error& error) {
    const auto is_stale = [&](size_t party) {
      const std::optional<Error>& fault = parties().fault(party);
      return fault && fault->kind() == ErrorKind::kStale;
    };
    if (error.kind() == ErrorKind::kVerification) {
      if (!backoff_.retry_after(error)) return false;
    } else if (std::ranges::any_of(members_, is_stale)) {
      if (describe_again()) return true;
      if (!tries_.retry()) return restart();
    } else if (quorum_.has_left_any_behind() &&
               (error.remedy() == Remedy::kNone || error.remedy() == Remedy::kReconnect)) {
      return restart();  // the parties that lag may share an earlier version with those that remain
    } else if (!backoff_.retry_after(error)) {
      return false;
    }
    for (const size_t party : members_) {
      const std::optional<Error>& fault = parties().fault(party);
      if (is_stale(party) || (fault && fault->remedy() != Remedy::kNone)) parties().readmit(party);
    }
    return true;
  }

  bool restart() {
    quorum_.note_faults(members_);
    needs_plan_ = true;
    return tries_.restart();
  }

  Traffic traffic() const {
    Traffic total;
    for (const PartyReplies& party : replies_) total += party.traffic;
    return total;
  }

  LookupStats stats(const std::set<size_t>& liars) const {
    LookupStats stats{
        .scheme = parts_[0].plan().scheme_name, .traffic = traffic(), .unfinished = unfinished_};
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
  Target target_;
  Backoff backoff_;
  VersionQuorum quorum_;
  VersionSource versions_;

  bool needs_plan_ = true;
  AgreedVersion agreed_;  // while its parts are planned
  size_t planned_ = 0;    // of those
  std::optional<SchemeChoice> choice_;
  Parties::Indices members_;  // the parties that the plans are for

  VersionTries tries_;
  v1::SignedHead head_;
  std::optional<v1::Database> without_partition_;  // if it is signed that there is no such one

  std::unique_ptr<KeyEvaluation> evaluation_;  // null unless the records are hidden
  bool may_answer_ = false;  // false until the parts are of a version that stands, with all outputs

  std::vector<std::string> keys_;  // with the leading ones, each once for each of its look-ups
  std::vector<PartyReplies> replies_;
  std::vector<PartLookup> parts_;  // the base, and then any delta
  std::optional<Progress> progress_;
  std::optional<Error> unfinished_;
  std::optional<BatchFetch> fetch_;  // last, because it refers to the plan and the replies
};

}  // namespace

std::unique_ptr<Lookup> make_lookup(const Driver& driver, const LookupOptions& options,
                                    std::span<const std::string> keys) {
  ThreatModel threat_model =
      ThreatModel::among(driver.names().size(), options.threshold, options.ramp);
  threat_model.least_cover_bytes = options.least_cover_bytes;
  threat_model.least_security = options.security;
  return std::make_unique<LookupTask>(driver, threat_model, options, keys);
}

LookupStats look_up(Driver& driver, const LookupOptions& options, std::span<const std::string> keys,
                    const AnswerSink& sink) {
  const std::unique_ptr<Lookup> lookup = make_lookup(driver, options, keys);
  driver.run(lookup->task());
  driver.disconnect();
  return lookup->decode(sink);
}

}  // namespace blindfetch
