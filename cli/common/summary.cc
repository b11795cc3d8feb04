#include "cli/common/summary.h"

#include <iomanip>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "layouts/keys/key_format.h"
#include "layouts/table/reader.h"

namespace blindfetch {
namespace {

using Json = nlohmann::ordered_json;

const Line* choice_of(const Summary& summary) {
  if (!summary.goal) return nullptr;
  for (const bool alone : {true, false}) {
    std::vector<Option> options;
    std::vector<const Line*> lines;
    for (const Line& line : summary.lines) {
      if (!line.option || !line.is_offered || (line.option->scheme->parties() == 1) != alone ||
          !is_wanted(line.scheme, summary.named_scheme)) {
        continue;
      }
      options.push_back(*line.option);
      lines.push_back(&line);
    }
    if (options.empty()) continue;
    const Option& best = best_option(options, *summary.goal, summary.link_is_given);
    return lines[static_cast<size_t>(&best - options.data())];
  }
  return nullptr;
}

uint64_t memory_of(const Option& option) {
  return (option.is_dynamic ? 0 : option.estimate.resident_bytes) + option.estimate.working_bytes;
}

std::string trust_of(const Line& line) {
  return concat("private ", find_client_scheme(line.scheme)->assumption);
}

std::string format_seconds(double seconds) {
  if (seconds >= 99.5) return concat(std::fixed, std::setprecision(0), seconds, " s");
  const double shown = seconds < 0.9995 ? seconds * 1e3 : seconds;
  return concat(std::fixed, std::setprecision(shown < 9.95 ? 1 : 0), shown,
                seconds < 0.9995 ? " ms" : " s");
}

const char* objective_name(Objective objective) {
  return std::array{"latency", "resources", "cost"}.at(static_cast<size_t>(objective));
}

Json line_json(const Summary& summary, const Line& line) {
  Json entry{{"scheme", line.scheme}};
  if (!line.option) {
    entry["refused"] = line.refusal;
    return entry;
  }
  const Option& option = *line.option;
  entry["bytes_up"] = option.traffic.up;
  entry["bytes_down"] = option.traffic.down;
  if (const auto security = option.scheme->security()) entry["security"] = *security;
  if (option.scheme->parties() > 1) entry["parties"] = option.scheme->parties();
  if (!summary.goal) return entry;
  const Forecast times = option.forecast(*summary.goal);
  entry.update(Json{{"seconds", times.round_trip()},
                    {"server_seconds", times.answer},
                    {"client_seconds", times.ask + times.decode},
                    {"memory_bytes", memory_of(option)},
                    {"trust", trust_of(line)},
                    {"offered", line.is_offered},
                    {"own_parameters", option.is_own},
                    {"chosen", &line == choice_of(summary)}});
  return entry;
}

std::string bytes_text(const Option& option) {
  const std::optional<uint32_t> security = option.scheme->security();
  const size_t parties = option.scheme->parties();
  return concat(format_size(option.traffic.up), " up, ", format_size(option.traffic.down), " down",
                security ? concat(", ", *security, "-bit security") : "",
                parties > 1 ? concat(", over ", parties, " parties") : "",
                option.is_own ? ", with this client's parameters" : "");
}

std::string contents_line(const v1::Manifest& manifest) {
  if (manifest.has_array()) {
    return concat(manifest.record_count(), " of ", format_size(manifest.array().record_size()));
  }
  if (manifest.has_files()) {
    return concat(manifest.record_count(), manifest.record_count() == 1 ? " file, " : " files, ",
                  format_size(manifest.files().file_bytes()), ", in a catalog of ",
                  format_size(manifest.catalog_bytes()));
  }
  if (manifest.has_ct_log()) {
    return concat(manifest.record_count(), manifest.record_count() == 1 ? " leaf" : " leaves");
  }
  if (manifest.has_hashes()) {
    return concat(manifest.record_count(), ' ', manifest.hashes().algorithm(), " hashes");
  }
  if (!manifest.has_table()) return concat(manifest.record_count());
  return concat(manifest.record_count(), " under ", manifest.table().key_count(),
                manifest.key_format() == kWordFormat ? " words, " : " keys, ",
                format_size(manifest.table().record_bytes()));
}

}  // namespace

Line weigh_offer(const v1::Database& database, const v1::Offer& offer, size_t parties) {
  try {
    const size_t least = least_trust(offer).parties;
    return {offer.scheme(),
            Option(database, offer, Trust::among(least > 1 ? std::max(least, parties) : 1), 1)};
  } catch (const Error& error) {
    return {offer.scheme(), std::nullopt, error.what()};
  }
}

Summary Summary::of(const v1::Database& database) {
  Summary summary{database};
  for (const v1::Offer& offer : database.offers()) {
    summary.lines.push_back(weigh_offer(database, offer, database.parties()));
  }
  return summary;
}

Json Summary::json() const {
  const v1::Manifest& manifest = database.manifest();
  Json json{{"name", database.name()},
            {"version", to_hex(bytes_of(manifest.version()))},
            {"layout", manifest.layout()},
            {"key_format", manifest.key_format()},
            {"record_count", manifest.record_count()},
            {"slot_size", manifest.slot_size()},
            {"slot_count", manifest.slot_count()},
            {"slots_per_lookup", manifest.slots_per_lookup()}};
  if (manifest.has_array()) json["record_size"] = manifest.array().record_size();
  if (manifest.has_files()) {
    json["record_bytes"] = manifest.files().file_bytes();
    json["catalog_bytes"] = manifest.catalog_bytes();
  }
  if (manifest.has_ct_log()) {
    json["root_hash"] = to_hex(bytes_of(manifest.ct_log().root_hash()));
    json["catalog_bytes"] = manifest.catalog_bytes();
  }
  if (manifest.has_table()) {
    const v1::TableLayout& table = manifest.table();
    json["key_column"] = table.key_column();
    json["columns"] = std::vector<std::string>(table.columns().begin(), table.columns().end());
    json["key_count"] = table.key_count();
    json["record_bytes"] = table.record_bytes();
    if (!table.on_duplicate().empty()) json["on_duplicate"] = table.on_duplicate();
    if (table.max_value() != 0) json["max_value"] = table.max_value();
  }
  if (database.party() != 0) {
    json["party"] = database.party();
    json["parties"] = database.parties();
  }
  if (manifest.has_hashes()) json["algorithm"] = manifest.hashes().algorithm();
  if (!manifest.table().partition_column().empty()) {
    json["partition_column"] = manifest.table().partition_column();
  }
  if (manifest.has_partitions()) json["partitions"] = manifest.partitions().count();
  if (database.has_partition()) json["partition"] = database.partition();
  if (goal) {
    json["optimize"] = objective_name(goal->objective);
    json["bits_per_second_up"] = 8 * goal->link.up;
    json["bits_per_second_down"] = 8 * goal->link.down;
  }
  if (const Line* choice = choice_of(*this)) json["choice"] = choice->scheme;
  json["schemes"] = Json::array();
  for (const Line& line : lines) json["schemes"].push_back(line_json(*this, line));
  return json;
}

std::string Summary::text() const {
  const v1::Manifest& manifest = database.manifest();
  std::string text = printable(database.name()) + '\n';
  const auto row = [&](std::string label, const auto&... parts) {
    label.resize(std::max<size_t>(label.size() + 1, 10), ' ');
    text += "  " + printable(concat(label, parts...)) + '\n';
  };
  row("version", to_hex(bytes_of(manifest.version())));
  row("layout", manifest.layout());
  row("records", contents_line(manifest));
  if (manifest.has_ct_log()) row("root", to_hex(bytes_of(manifest.ct_log().root_hash())));
  if (manifest.has_table()) {
    const v1::TableLayout& table = manifest.table();
    row("key", table.key_column(), " (", manifest.key_format(), ')');
    if (table.record_format() == table::kCells) row("columns", join(table.columns()));
  }
  const std::string& column = manifest.table().partition_column();
  if (manifest.has_partitions()) {
    row("parts", manifest.partitions().count(), " by ", column, ", which take ",
        format_size(manifest.partitions().slot_bytes()), " more");
  }
  if (database.has_partition()) row("part", column, " is ", quote(database.partition()));
  row("slots", manifest.slot_count(), " of ", format_size(manifest.slot_size()), ", ",
      format_size(database_bytes(manifest)), " in all");
  row("look-up", manifest.slots_per_lookup(),
      manifest.slots_per_lookup() == 1 ? " slot, " : " slots, ",
      format_size(lookup_bytes(manifest)), ", whatever the key");
  if (database.party() != 0) row("party", database.party(), " of ", database.parties());
  if (goal) {
    row("link", format_rate(goal->link.up), " up, ", format_rate(goal->link.down), " down");
  }
  const Line* choice = choice_of(*this);
  for (const Line& line : lines) {
    row(line.scheme + (&line == choice ? " *" : ""),
        line.option ? bytes_text(*line.option) : line.refusal,
        line.option && (!line.is_offered || !is_wanted(line.scheme, named_scheme))
            ? " (needs --scheme)"
            : "");
    if (!goal || !line.option) continue;
    const Forecast times = line.option->forecast(*goal);
    row("", format_seconds(times.round_trip()), " (server ", format_seconds(times.answer),
        ", client ", format_seconds(times.ask + times.decode), "), ",
        format_size(memory_of(*line.option)), " of memory; ", trust_of(line));
  }
  if (goal && choice != nullptr) {
    row("choice", choice->scheme, ", for its ", objective_name(goal->objective),
        choice->scheme == "trivial" ? ": downloading the whole database is cheapest" : "");
  }
  return text;
}

std::string json_line(const Json& value) {
  return printable_json(value.dump(-1, ' ', false, Json::error_handler_t::replace)) + '\n';
}

}  // namespace blindfetch
