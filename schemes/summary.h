// A database as the programs show it: its shape, and what one look-up costs under each scheme.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "blindfetch/v1/pir.pb.h"

namespace blindfetch {

nlohmann::ordered_json summary_json(const v1::Database& database);
std::string summary_text(const v1::Database& database);

// One line that is safe on a terminal.
std::string json_line(const nlohmann::ordered_json& value);

}  // namespace blindfetch
