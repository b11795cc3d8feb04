#include "client/core/survey.h"

#include <algorithm>
#include <deque>

#include "base/text.h"
#include "client/core/link.h"
#include "client/core/serials.h"
#include "client/core/server_memory.h"

namespace blindfetch {
namespace {

// One server's part: its description, those of the databases that this left out, and the link.
class Surveyor {
 public:
  Surveyor(Parties& parties, size_t party, const LookupOptions& options)
      : parties_(parties),
        party_(party),
        options_(options),
        targets_{{options.database, options.partition}},
        probe_(parties, party, options.preferences) {}

  bool advance() {
    for (; !targets_.empty(); targets_.pop_front()) {
      if (!describe(targets_.front())) return false;
      take(targets_.front(), std::exchange(call_, nullptr)->description());
    }
    const std::optional<Link> link = probe_.advance();
    if (link) survey.link = *link;
    return link.has_value();
  }

  ServerSurvey survey;

 private:
  bool describe(const Target& target) {
    if (!backoff_) backoff_.emplace(parties_, options_.patience);
    while (!backoff_->is_waiting()) {
      if (!call_) call_ = parties_.start<DescribeCall>(party_, target.request());
      try {
        if (!call_->is_done()) return false;
        backoff_.reset();
        return true;
      } catch (const Error& error) {
        call_ = nullptr;
        if (!backoff_->retry_after(error)) throw;
      }
    }
    return false;
  }

  void take(const Target& target, const v1::DescribeResponse& description) {
    if (std::exchange(has_description_, true)) {
      bytes_ += survey.databases.emplace_back(target.find(description)).SpaceUsedLong();
      require_budget(bytes_, options_.most_download_bytes);
      return;
    }
    survey.description = description;
    if (!target.name.empty() || target.partition) {
      survey.databases = {target.find(description)};
      return;
    }
    survey.databases.assign(description.databases().begin(), description.databases().end());
    for (const std::string& name : description.other_databases()) targets_.push_back({name});
  }

  Parties& parties_;
  size_t party_;
  const LookupOptions& options_;
  std::deque<Target> targets_;
  std::optional<Backoff> backoff_;  // each description has the whole patience
  std::shared_ptr<DescribeCall> call_;
  bool has_description_ = false;
  uint64_t bytes_ = 0;
  LinkProbe probe_;
};

class SurveyTask final : public PartiesTask {
 public:
  SurveyTask(const Driver& driver, const LookupOptions& options)
      : PartiesTask({driver, options.wait}), round_(parties()) {
    while (surveyors.size() < parties().size()) {
      surveyors.emplace_back(parties(), surveyors.size(), options);
    }
  }

  std::deque<Surveyor> surveyors;

 private:
  bool step() override {
    return round_.advance([&](size_t party) { return surveyors[party].advance(); },
                          [](const Parties::Indices& done) { return !done.empty(); });
  }

  Round round_;
};

DescribedPart fetch_version(Driver& driver, const LookupOptions& options, bool lists_partitions) {
  Listing listing(driver, options, lists_partitions);
  driver.run(listing);
  driver.disconnect();
  return listing.take();
}

}  // namespace

Listing::Listing(const Driver& driver, const LookupOptions& options, bool lists_partitions)
    : PartiesTask({driver, options.wait}),
      options_(options),
      backoff_(parties(), options.patience),
      quorum_(parties(), backoff_,
              {options.database, std::nullopt, options.most_download_bytes, options.cache.get(),
               lists_partitions, &options.publisher},
              {}) {
  if (options.memory && options.memory->was_reached) backoff_.note_description();
}

bool Listing::step() {
  std::optional<AgreedVersion> agreed = quorum_.advance();
  if (!agreed) return false;
  if (options_.memory) options_.memory->was_reached = true;
  head_ = latest_head(*agreed, parties());
  result_ = {agreed->back().databases[parties().present()[0]], std::move(agreed->back().catalog)};
  return true;
}

DescribedPart Listing::take() {
  require_no_rollback(head_, parties(), options_);
  return std::move(result_);
}

std::vector<files::Entry> files_of(const DescribedPart& listed) {
  const v1::Manifest& manifest = listed.database.manifest();
  if (!manifest.has_files()) {
    fail(ErrorKind::kInput, quote(listed.database.name()), " has the layout ", manifest.layout(),
         ", and only files has a catalog to list; ",
         manifest.table().partition_column().empty() ? "see `blindfetch info`"
                                                     : "give --partitions");
  }
  return files::read_catalog(manifest, listed.catalog);
}

const v1::PartitionList& partitions_of(const v1::Database& listed) {
  if (listed.manifest().table().partition_column().empty()) {
    fail(ErrorKind::kInput, quote(listed.name()),
         " has no partitions; a table gets them from `build --partition`");
  }
  if (!listed.has_partitions()) {
    fail(ErrorKind::kInput, "the server does not list partitions; it needs release 0.2 or later");
  }
  return listed.partitions();
}

v1::Database fetch_partition_list(Driver& driver, const LookupOptions& options) {
  return fetch_version(driver, options, true).database;
}

DescribedPart fetch_public_version(Driver& driver, const LookupOptions& options) {
  return fetch_version(driver, options, false);
}

std::optional<Error> survey_servers(Driver& driver, const LookupOptions& options,
                                    const std::function<void(size_t, const ServerSurvey&)>& take) {
  SurveyTask task(driver, options);
  driver.run(task);
  Parties& parties = task.parties();
  for (const size_t party : parties.present()) {
    try {
      take(party, task.surveyors[party].survey);
    } catch (const Error& error) {
      parties.leave_out(party, error);
    }
  }
  try {
    parties.require(parties.size());
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace blindfetch
