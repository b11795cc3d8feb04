#include "schemes/summary.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "schemes/layouts/table.h"
#include "schemes/scheme_client.h"

namespace blindfetch {
namespace {

using Json = nlohmann::ordered_json;

struct Cost {
  Traffic traffic;
  std::optional<uint32_t> security;
  size_t parties = 1;
  std::string refusal;  // why this client would not use the offer, or empty
};

Cost lookup_cost(const v1::Database& database, const v1::Offer& offer) {
  try {
    size_t parties = least_trust(offer).parties;
    if (parties > 1) parties = std::max<size_t>(parties, database.parties());
    const auto client = open_offer(database.manifest(), offer, Trust::among(parties));
    return {get_traffic(*client, open_message(database, offer), 1), client->security(), parties,
            ""};
  } catch (const Error& error) {
    return {{}, {}, 1, error.what()};
  }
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
  if (!manifest.has_table()) return concat(manifest.record_count());
  return concat(manifest.record_count(), " under ", manifest.table().key_count(), " keys, ",
                format_size(manifest.table().record_bytes()));
}

}  // namespace

Json summary_json(const v1::Database& database) {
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
  }
  if (database.party() != 0) {
    json["party"] = database.party();
    json["parties"] = database.parties();
  }
  json["schemes"] = Json::array();
  for (const v1::Offer& offer : database.offers()) {
    const Cost cost = lookup_cost(database, offer);
    Json& entry = json["schemes"].emplace_back(Json{{"scheme", offer.scheme()}});
    if (cost.refusal.empty()) {
      entry["bytes_up"] = cost.traffic.up;
      entry["bytes_down"] = cost.traffic.down;
      if (cost.security) entry["security"] = *cost.security;
      if (cost.parties > 1) entry["parties"] = cost.parties;
    } else {
      entry["refused"] = cost.refusal;
    }
  }
  return json;
}

std::string summary_text(const v1::Database& database) {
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
  row("slots", manifest.slot_count(), " of ", format_size(manifest.slot_size()), ", ",
      format_size(database_bytes(manifest)), " in all");
  row("look-up", manifest.slots_per_lookup(),
      manifest.slots_per_lookup() == 1 ? " slot, " : " slots, ",
      format_size(lookup_bytes(manifest)), ", whatever the key");
  if (database.party() != 0) row("party", database.party(), " of ", database.parties());
  for (const v1::Offer& offer : database.offers()) {
    const Cost cost = lookup_cost(database, offer);
    if (cost.refusal.empty()) {
      row(offer.scheme(), format_size(cost.traffic.up), " up, ", format_size(cost.traffic.down),
          " down", cost.security ? concat(", ", *cost.security, "-bit security") : "",
          cost.parties > 1 ? concat(", over ", cost.parties, " parties") : "");
    } else {
      row(offer.scheme(), cost.refusal);
    }
  }
  return text;
}

std::string json_line(const Json& value) {
  return printable_json(value.dump(-1, ' ', false, Json::error_handler_t::replace)) + '\n';
}

}  // namespace blindfetch
