// The commands that ask only for what is public: `list` and `info`.
#include "client/commands.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "client/agreement.h"
#include "client/print_answer.h"
#include "schemes/summary.h"
#include "schemes/trust.h"

namespace blindfetch {
namespace {

std::string info_of(const std::string& server, const v1::DescribeResponse& description,
                    const Arguments& arguments) {
  std::vector<v1::Database> databases(description.databases().begin(),
                                      description.databases().end());
  if (!arguments.lookup.database.empty()) {
    databases = {find_database(description, arguments.lookup.database)};
  }
  if (!arguments.lookup.scheme.empty()) {
    for (v1::Database& database : databases) {
      for (const v1::Offer& offer : std::exchange(*database.mutable_offers(), {})) {
        if (offer.scheme() == arguments.lookup.scheme) *database.add_offers() = offer;
      }
    }
  }
  if (arguments.json) {
    auto list = nlohmann::ordered_json::array();
    for (const v1::Database& database : databases) list.push_back(summary_json(database));
    return json_line({{"server", server},
                      {"device", description.device()},
                      {"isa", description.isa()},
                      {"databases", list}});
  }
  std::string text = printable(
      concat(server, " computes on ", description.device(), " (", description.isa(), ')'));
  text += '\n';
  for (const v1::Database& database : databases) text += '\n' + summary_text(database);
  return text;
}

}  // namespace

int list_command(const Arguments& arguments) {
  Parties parties(connect_all(arguments.servers, arguments.connection), arguments.lookup.wait);
  const Agreed agreed =
      Agreement(parties, arguments.lookup.database, Trust::among(parties.size()).needed()).reach();
  if (!agreed.manifest.has_files()) {
    fail(ErrorKind::kInput, quote(agreed.databases[parties.present()[0]].name()),
         " has the layout ", agreed.manifest.layout(),
         ", and only files has a catalog to list; see `blindfetch info`");
  }
  for (const files::Entry& entry : files::read_catalog(agreed.manifest, agreed.catalog)) {
    std::cout << catalog_line(entry, arguments.json);
  }
  return 0;
}

// It shows every server that answers, and then fails if any did not.
int info_command(const Arguments& arguments) {
  Parties parties(connect_all(arguments.servers, arguments.connection), arguments.lookup.wait);
  std::vector<std::string> texts(parties.size());
  parties.ask(
      [&](size_t party) {
        texts[party] = info_of(arguments.servers[party], parties[party].describe(), arguments);
      },
      [](const Parties::Indices& done) { return !done.empty(); });
  std::erase(texts, "");
  std::cout << join(texts, arguments.json ? "" : "\n");
  parties.require(parties.size());
  return 0;
}

}  // namespace blindfetch
