#include "cli/common/summary.h"

#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/plural.h"
#include "base/text.h"
#include "base/times.h"
#include "layouts/registry.h"

namespace blindfetch {
namespace {

using Json = nlohmann::ordered_json;

const SchemeLine* choice_of(const Summary& summary) {
  if (!summary.cost_model) return nullptr;
  for (const bool alone : {true, false}) {
    std::vector<Candidate> options;
    std::vector<const SchemeLine*> lines;
    for (const SchemeLine& line : summary.lines) {
      if (!line.candidate || !line.is_offered ||
          (line.candidate->scheme->parties() == 1) != alone ||
          !is_wanted(line.scheme, summary.named_scheme)) {
        continue;
      }
      options.push_back(*line.candidate);
      lines.push_back(&line);
    }
    if (options.empty()) continue;
    const Candidate& best = best_candidate(options, *summary.cost_model, summary.link_is_given);
    return lines[static_cast<size_t>(&best - options.data())];
  }
  return nullptr;
}

uint64_t memory_of(const Candidate& candidate) {
  return (candidate.is_dynamic ? 0 : candidate.estimate.resident_bytes) +
         candidate.estimate.working_bytes;
}

std::string assumption_of(const SchemeLine& line) {
  return concat("private ", find_client_scheme(line.scheme)->assumption);
}

std::string format_seconds(double seconds) {
  if (seconds >= 99.5) return concat(std::fixed, std::setprecision(0), seconds, " s");
  const double shown = seconds < 0.9995 ? seconds * 1e3 : seconds;
  return concat(std::fixed, std::setprecision(shown < 9.95 ? 1 : 0), shown,
                seconds < 0.9995 ? " ms" : " s");
}

const char* objective_name(Objective objective) {
  return kObjectiveNames.at(static_cast<size_t>(objective));
}

ThreatModel threat_model_for(const v1::Offer& offer, size_t parties) {
  const size_t least = least_threat_model(offer).parties;
  return ThreatModel::among(least > 1 ? std::max(least, parties) : 1);
}

Json costs_json(const Candidate& candidate, const std::optional<CostModel>& cost_model) {
  Json costs{{"bytes_up", candidate.traffic.up}, {"bytes_down", candidate.traffic.down}};
  if (const auto security = candidate.scheme->security()) costs["security"] = *security;
  if (candidate.scheme->parties() > 1) costs["parties"] = candidate.scheme->parties();
  if (!cost_model) return costs;
  const Forecast times = candidate.forecast(*cost_model);
  costs.update(Json{{"seconds", times.round_trip()},
                    {"server_seconds", times.answer},
                    {"client_seconds", times.ask + times.decode},
                    {"memory_bytes", memory_of(candidate)}});
  return costs;
}

Json line_json(const Summary& summary, const SchemeLine& line) {
  Json entry{{"scheme", line.scheme}};
  if (!line.candidate) {
    entry["refused"] = line.refusal;
    return entry;
  }
  entry.update(costs_json(*line.candidate, summary.cost_model));
  if (summary.cost_model) {
    entry.update(Json{{"trust", assumption_of(line)},
                      {"offered", line.is_offered},
                      {"own_parameters", line.candidate->is_own},
                      {"chosen", &line == choice_of(summary)}});
  }
  if (line.batch) {
    entry["batch"] = costs_json(*line.batch, summary.cost_model);
  } else if (!line.batch_refusal.empty()) {
    entry["batch"] = Json{{"refused", line.batch_refusal}};
  }
  return entry;
}

std::string times_text(const Candidate& candidate, const CostModel& cost_model) {
  const Forecast times = candidate.forecast(cost_model);
  return concat(format_seconds(times.round_trip()), " (server ", format_seconds(times.answer),
                ", client ", format_seconds(times.ask + times.decode), "), ",
                format_size(memory_of(candidate)));
}

std::string bytes_text(const Candidate& candidate) {
  const std::optional<uint32_t> security = candidate.scheme->security();
  const size_t parties = candidate.scheme->parties();
  return concat(format_size(candidate.traffic.up), " up, ", format_size(candidate.traffic.down),
                " down", security ? concat(", ", *security, "-bit security") : "",
                parties > 1 ? concat(", over ", parties, " parties") : "",
                candidate.is_own ? ", with this client's parameters" : "");
}

// Adds what a client moves for a delta, when it makes that many look-ups in the base this way.
void add_delta_traffic(Candidate& base, const v1::Database& delta, size_t lookups) {
  std::optional<Traffic> least;
  for (const v1::Offer& offer : delta.offers()) {
    const std::string& scheme = base.offer.scheme();
    if (!is_wanted_for_delta(offer.scheme(), scheme, scheme)) continue;
    try {
      const Traffic its =
          Candidate(delta, offer, threat_model_for(base.offer, delta.parties()), lookups).traffic;
      if (!least || its.total() < least->total()) least = its;
    } catch (const Error&) {
      continue;  // a client passes it over too
    }
  }
  base.traffic += least.value_or(Traffic());
  base.estimate.bytes_up = base.traffic.up;
  base.estimate.bytes_down = base.traffic.down;
}

// Returns the manifest to show. A partition's own counts are known only for its base.
v1::Manifest shown_manifest(const Summary& summary) {
  v1::Manifest manifest = summary.database.manifest();
  if (!summary.delta) return manifest;
  if (!summary.database.has_partition()) return with_delta(manifest, *summary.delta);
  manifest.set_version(summary.delta->version());
  return manifest;
}

}  // namespace

std::string head_text(const v1::SignedHead& head) {
  return concat("as ", quote(head.head().name()), " until ", format_time(head.head().expires()),
                ", with the key ", short_version(head.public_key()));
}

std::string delta_text(const v1::Manifest& delta) {
  return concat(counted(changed_keys(delta), "key"), " from ",
                counted(delta.delta().updates(), "update"), ", ",
                format_size(database_bytes(delta)), ", over version ",
                short_version(delta.delta().base_version()));
}

void Summary::add_delta(const v1::Database& described) {
  delta = described.manifest();
  for (SchemeLine& line : lines) {
    if (line.candidate) add_delta_traffic(*line.candidate, described, 1);
    if (line.batch) add_delta_traffic(*line.batch, described, database.manifest().batch().keys());
  }
}

SchemeLine weigh_offer(const v1::Database& database, const v1::Offer& offer, size_t parties) {
  try {
    return {offer.scheme(),
            Candidate(database, offer, threat_model_for(offer, parties),
                      std::min(lookups_per_key(database.manifest()), kMaxLookupsPerKey))};
  } catch (const Error& error) {
    return {offer.scheme(), std::nullopt, error.what()};
  }
}

Summary Summary::of(const v1::Database& database) {
  Summary summary{database};
  // Of a scheme's revisions, the first that this build can use stands for it.
  for (const v1::Offer& offer : database.offers()) {
    const auto line = std::ranges::find(summary.lines, offer.scheme(), &SchemeLine::scheme);
    if (line == summary.lines.end()) {
      summary.lines.push_back(weigh_offer(database, offer, database.parties()));
    } else if (!line->candidate) {
      *line = weigh_offer(database, offer, database.parties());
    }
  }
  for (const v1::Offer& offer : database.batch_offers()) {
    const auto line = std::ranges::find(summary.lines, offer.scheme(), &SchemeLine::scheme);
    if (line == summary.lines.end() || line->batch) continue;
    try {
      line->batch.emplace(database, offer, threat_model_for(offer, database.parties()), 1,
                          OfferKind::kBatch);
    } catch (const Error& error) {
      line->batch_refusal = error.what();
    }
  }
  return summary;
}

Json Summary::json() const {
  const v1::Manifest manifest = shown_manifest(*this);
  Json json{{"name", database.name()},
            {"version", to_hex(bytes_of(manifest.version()))},
            {"layout", manifest.layout()},
            {"key_format", manifest.key_format()},
            {"record_count", manifest.record_count()},
            {"slot_size", manifest.slot_size()},
            {"slot_count", manifest.slot_count()},
            {"slots_per_lookup", manifest.slots_per_lookup()}};
  const LayoutDescription contents = describe_layout(manifest);
  for (const auto& [name, value] : contents.members) {
    json[name] = std::visit([](const auto& held) { return Json(held); }, value);
  }
  if (database.party() != 0) {
    json["party"] = database.party();
    json["parties"] = database.parties();
  }
  if (!contents.partition_column.empty()) json["partition_column"] = contents.partition_column;
  if (manifest.has_partitions()) json["partitions"] = manifest.partitions().count();
  if (database.has_partition()) json["partition"] = database.partition();
  if (manifest.has_batch()) {
    json["batch_keys"] = manifest.batch().keys();
    json["buckets"] = manifest.batch().buckets();
  }
  if (delta) {
    json["delta"] = {{"keys", changed_keys(*delta)},
                     {"updates", delta->delta().updates()},
                     {"bytes", database_bytes(*delta)},
                     {"base_version", to_hex(bytes_of(delta->delta().base_version()))}};
  }
  if (head) {
    json["signed"] = {{"name", head->head().name()},
                      {"public_key", to_hex(bytes_of(head->public_key()))},
                      {"serial", head->head().serial()},
                      {"expires", format_time(head->head().expires())}};
  }
  if (manifest.has_hiding()) json["hidden_records"] = true;
  if (cost_model) {
    json["optimize"] = objective_name(cost_model->objective);
    json["bits_per_second_up"] = 8 * cost_model->link.up;
    json["bits_per_second_down"] = 8 * cost_model->link.down;
  }
  if (const SchemeLine* choice = choice_of(*this)) json["choice"] = choice->scheme;
  json["schemes"] = Json::array();
  for (const SchemeLine& line : lines) json["schemes"].push_back(line_json(*this, line));
  return json;
}

std::string Summary::text() const {
  const v1::Manifest manifest = shown_manifest(*this);
  std::string text = printable(database.name()) + '\n';
  const auto row = [&](std::string label, const auto&... parts) {
    label.resize(std::max<size_t>(label.size() + 1, 10), ' ');
    text += "  " + printable(concat(label, parts...)) + '\n';
  };
  row("version", to_hex(bytes_of(manifest.version())));
  row("layout", manifest.layout());
  const LayoutDescription contents = describe_layout(manifest);
  row("records", contents.records);
  for (const auto& [label, value] : contents.lines) row(label, value);
  const std::string& column = contents.partition_column;
  if (manifest.has_partitions()) {
    row("parts", manifest.partitions().count(), " by ", column, ", which take ",
        format_size(manifest.partitions().slot_bytes()), " more");
  }
  if (database.has_partition()) row("part", column, " is ", quote(database.partition()));
  row("slots", manifest.slot_count(), " of ", format_size(manifest.slot_size()), ", ",
      format_size(database_bytes(manifest)), " in all");
  row("look-up", counted(manifest.slots_per_lookup(), "slot"), ", ",
      format_size(lookup_bytes(manifest)), ", whatever the key");
  if (manifest.has_batch()) {
    row("batch", "up to ", manifest.batch().keys(), " keys at once, from ",
        manifest.batch().buckets(), " buckets");
  }
  if (delta) row("delta", delta_text(*delta));
  if (head) row("signed", head_text(*head));
  if (manifest.has_hiding()) row("hidden", "a client can read only the records of its own keys");
  if (database.party() != 0) row("party", database.party(), " of ", database.parties());
  if (cost_model) {
    row("link", format_rate(cost_model->link.up), " up, ", format_rate(cost_model->link.down),
        " down");
  }
  const SchemeLine* choice = choice_of(*this);
  for (const SchemeLine& line : lines) {
    row(line.scheme + (&line == choice ? " *" : ""),
        line.candidate ? bytes_text(*line.candidate) : line.refusal,
        line.candidate && (!line.is_offered || !is_wanted(line.scheme, named_scheme))
            ? " (needs --scheme)"
            : "");
    if (cost_model && line.candidate) {
      row("", times_text(*line.candidate, *cost_model), " of memory; ", assumption_of(line));
    }
    if (line.batch) {
      row("", "a batch: ", format_size(line.batch->traffic.up), " up, ",
          format_size(line.batch->traffic.down), " down",
          cost_model ? concat(", ", times_text(*line.batch, *cost_model), " more memory") : "");
    } else if (!line.batch_refusal.empty()) {
      row("", line.batch_refusal);
    }
  }
  if (cost_model && choice != nullptr) {
    row("choice", choice->scheme, ", for its ", objective_name(cost_model->objective),
        choice->scheme == "trivial" ? ": downloading the whole database is cheapest" : "");
  }
  return text;
}

std::string json_line(const Json& value) {
  return printable_json(value.dump(-1, ' ', false, Json::error_handler_t::replace)) + '\n';
}

}  // namespace blindfetch
