#include "cli/server/build_report.h"

#include "cli/common/shell_word.h"
#include "cli/common/summary.h"
#include "ingest/build.h"
#include "layouts/registry.h"
#include "planner/batches.h"
#include "planner/offering.h"
#include "schemes/batch/server.h"

namespace blindfetch {
namespace {

// Returns the summary of what a server with ample memory would offer, cut to a client's choice.
Summary recommended(const std::string& path, const v1::Manifest& manifest) {
  const Offering offering = choose_offering({}, manifest, {kMaxDatabaseBytes});
  v1::Database description;
  description.set_name(Input{path, File(-1, path)}.database_name());
  description.set_dynamic(offering.options.dynamic);
  *description.mutable_manifest() = manifest;
  std::vector<Candidate> candidates;
  for (const ServerScheme& scheme : offering.schemes) {
    if (!is_wanted(scheme.name, "")) continue;
    try {
      candidates.emplace_back(description, scheme.offer(manifest, offering.options), ThreatModel(),
                              lookups_per_key(manifest));
    } catch (const Error&) {
      continue;  // `inspect` gives the reason
    }
  }
  if (candidates.empty()) return {description};
  const Candidate& best = best_candidate(candidates, {}, false);
  SchemeLine line{best.offer.scheme(), best};
  if (const ServerScheme& scheme = server_scheme_named(line.scheme);
      manifest.has_batch() && batch::serves_batches(scheme)) {
    try {
      line.batch = weigh_batches(scheme, description, offering.options);
    } catch (const Error& error) {
      line.batch_refusal = error.what();
    }
  }
  return {description, {line}};
}

std::optional<std::string> sample_key(const Database& database) {
  const v1::Manifest& manifest = database.manifest();
  const LayoutKind* kind = find_layout_kind(manifest);
  if (kind->sample_key == nullptr) {
    return manifest.key_format() == "index" || manifest.has_ct_log()
               ? std::optional<std::string>("0")
               : std::nullopt;
  }
  const uint64_t slots = std::min(
      manifest.slot_count(), (2 * manifest.slots_per_lookup()) + (kMiB / manifest.slot_size()));
  return kind->sample_key(
      manifest, database.catalog().all(),
      slot_contents(database.slots().slice(0, slots * manifest.slot_size()), manifest));
}

std::string sample_command(const Database& database) {
  const v1::Manifest& manifest = database.manifest();
  if (manifest.has_hashes()) return "blindfetch password";
  if (manifest.has_hiding()) return "blindfetch get KEY";
  const std::optional<std::string> key =
      manifest.record_count() == 0 ? std::nullopt : sample_key(database);
  if (!key) return "blindfetch info";
  return concat("blindfetch get ", manifest.table().page_keys() > 0 ? "--prefix " : "",
                key->starts_with('-') ? "-- " : "", shell_word(*key));
}

}  // namespace

std::string build_report(const std::string& path, const Database& database,
                         const std::optional<v1::SignedHead>& head) {
  Summary summary = recommended(path, database.manifest());
  summary.head = head;
  std::string text = summary.text();
  if (!summary.lines.empty()) {
    text += concat("  scheme    ", summary.lines[0].scheme,
                   " is recommended; `plan` shows the others\n");
  }
  return concat(text, "  serve     blindfetch-server serve ", shell_word(path),
                database.manifest().has_hiding() ? " --hide-records SECRET_FILE" : "",
                "\n  try       ", sample_command(database), '\n');
}

}  // namespace blindfetch
