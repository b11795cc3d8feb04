// The commands that ask only for what is public: `list` and `info`.
#include "cli/client/commands.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/client/print_answer.h"
#include "cli/common/summary.h"
#include "client/core/link.h"
#include "client/core/plan.h"
#include "client/core/version_quorum.h"

namespace blindfetch {
namespace {

Summary summary_of(const v1::Database& database, const CostModel& cost_model,
                   const LookupOptions& wanted) {
  Summary summary = Summary::of(database);
  std::erase_if(summary.lines, [&](const Line& line) {
    return !wanted.scheme.empty() && line.scheme != wanted.scheme;
  });
  if (size_fault(database.manifest()).empty()) {
    for (const Candidate& own :
         own_candidates(database, cost_model, wanted.scheme, wanted.security, 1)) {
      summary.lines.push_back({own.offer.scheme(), own});
    }
  }
  summary.cost_model = cost_model;
  summary.named_scheme = wanted.scheme;
  summary.link_is_given = wanted.preferences.up || wanted.preferences.down;
  return summary;
}

std::string info_of(Connection& connection, const std::string& server, const Calibration& client,
                    const Arguments& arguments) {
  const Target target{arguments.lookup.database, arguments.lookup.partition};
  const auto describe = [&](const Target& one) {
    return Backoff(arguments.lookup.patience).repeat([&] { return one.describe(connection); });
  };
  const v1::DescribeResponse description = describe(target);
  std::vector<v1::Database> databases(description.databases().begin(),
                                      description.databases().end());
  if (!target.name.empty() || target.partition) {
    databases = {target.find(description)};
  } else {
    uint64_t bytes = 0;
    for (const std::string& name : description.other_databases()) {
      const Target other{name};
      bytes += databases.emplace_back(other.find(describe(other))).SpaceUsedLong();
      require_budget(bytes, arguments.lookup.most_download_bytes);
    }
  }
  CostModel cost_model = cost_model_for(description, arguments.lookup.preferences);
  cost_model.client = client;
  cost_model.link = measure_link(connection, arguments.lookup.preferences);
  if (arguments.json) {
    auto list = nlohmann::ordered_json::array();
    for (const v1::Database& database : databases)
      list.push_back(summary_of(database, cost_model, arguments.lookup).json());
    return json_line({{"server", server},
                      {"device", description.device()},
                      {"isa", description.isa()},
                      {"databases", list}});
  }
  std::string text = printable(
      concat(server, " computes on ", description.device(), " (", description.isa(), ')'));
  text += '\n';
  for (const v1::Database& database : databases)
    text += '\n' + summary_of(database, cost_model, arguments.lookup).text();
  return text;
}

}  // namespace

int list_command(const Arguments& arguments) {
  Parties parties(connect_all(arguments.servers, arguments.connection), arguments.lookup.wait);
  // The list is public, so half the parties will do, but not one alone of several.
  const LookupOptions& options = arguments.lookup;
  VersionQuorum quorum(parties, {options.database, std::nullopt, options.most_download_bytes},
                       std::max(std::min<size_t>(parties.size(), 2), (parties.size() + 1) / 2),
                       false);
  const AgreedVersion agreed = Backoff(options.patience).repeat([&] { return quorum.reach(); });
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
  const Calibration client = arguments.lookup.calibration();
  std::vector<std::string> texts(parties.size());
  parties.ask(
      [&](size_t party) {
        texts[party] = info_of(parties[party], arguments.servers[party], client, arguments);
      },
      [](const Parties::Indices& done) { return !done.empty(); });
  std::erase(texts, "");
  std::cout << join(texts, arguments.json ? "" : "\n");
  parties.require(parties.size());
  return 0;
}

}  // namespace blindfetch
