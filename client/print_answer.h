// How `blindfetch get` writes an answer.
#pragma once

#include <string>

#include "schemes/layouts/layout.h"

namespace blindfetch {

// One line of JSON.
std::string answer_json(const v1::Manifest& manifest, const std::string& key, const Answer& answer);

// A table's records, a cell a line, with a blank line between records.
std::string answer_text(const v1::Manifest& manifest, const std::string& key, const Answer& answer);

}  // namespace blindfetch
