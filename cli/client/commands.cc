// The commands that ask only for what is public: `list` and `info`.
#include "cli/client/commands.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/client/print_answer.h"
#include "cli/common/summary.h"
#include "client/core/survey.h"
#include "proto/description.h"

namespace blindfetch {
namespace {

Summary summary_of(const v1::Database& database, const CostModel& cost_model,
                   const LookupOptions& wanted) {
  Summary summary = Summary::of(database.has_base() ? base_of(database) : database);
  std::erase_if(summary.lines, [&](const SchemeLine& line) {
    return !wanted.scheme.empty() && line.scheme != wanted.scheme;
  });
  if (size_fault(summary.database.manifest()).empty()) {
    for (const Candidate& own :
         own_candidates(summary.database, cost_model, wanted.scheme, wanted.security, 1)) {
      summary.lines.push_back({own.offer.scheme(), own});
    }
  }
  if (database.has_base()) summary.add_delta(database);
  if (database.has_head()) summary.head = database.head();
  summary.cost_model = cost_model;
  summary.named_scheme = wanted.scheme;
  summary.link_is_given = wanted.preferences.up || wanted.preferences.down;
  return summary;
}

std::string info_of(const ServerSurvey& survey, const std::string& server,
                    const Calibration& client, const Arguments& arguments) {
  const auto& [description, databases, link] = survey;
  CostModel cost_model = cost_model_for(description, arguments.lookup.preferences);
  cost_model.client = client;
  cost_model.link = link;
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
  const std::unique_ptr<Driver> driver = make_grpc_driver(arguments.servers, arguments.connection);
  if (arguments.lists_partitions) {
    const v1::Database listed = fetch_partition_list(*driver, arguments.lookup);
    for (const auto& entry : partitions_of(listed).entries()) {
      std::cout << partition_line(entry, arguments.json);
    }
    return 0;
  }
  const DescribedPart listed = fetch_public_version(*driver, arguments.lookup);
  for (const files::Entry& entry : files_of(listed)) {
    std::cout << catalog_line(entry, arguments.json);
  }
  return 0;
}

// It shows every server that answers, and then fails if any did not.
int info_command(const Arguments& arguments) {
  const std::unique_ptr<Driver> driver = make_grpc_driver(arguments.servers, arguments.connection);
  const Calibration client = arguments.lookup.calibration();
  std::vector<std::string> texts;
  const std::optional<Error> failure =
      survey_servers(*driver, arguments.lookup, [&](size_t party, const ServerSurvey& survey) {
        texts.push_back(info_of(survey, arguments.servers[party], client, arguments));
      });
  std::cout << join(texts, arguments.json ? "" : "\n");
  if (failure) throw Error(*failure);
  return 0;
}

}  // namespace blindfetch
