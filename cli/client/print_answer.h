// How `blindfetch` writes answers and catalogs.
#pragma once

#include <functional>
#include <string>

#include "layouts/files/reader.h"

namespace blindfetch {

using Write = std::function<void(std::string_view)>;

// A JSON record is passed on as it was written, so no number is rounded or respelled.
std::string record_json(const v1::Manifest& manifest, const Record& record);

// One line of JSON.
void write_json(const v1::Manifest& manifest, const std::string& key, const Answer& answer,
                const Write& write);

// A table's records, a cell a line, with a blank line between records.
void write_records(const v1::Manifest& manifest, const std::string& key, const Answer& answer,
                   const Write& write);
// The line of JSON for a key that has no answer.
std::string unfit_json(const std::string& key, const std::string& reason);

// Raw bytes for a terminal: line ends and tabs stay, and all else that could steer it is escaped.
void write_escaped(const ByteSource& bytes, const Write& write);

// `verified` is against a root that the user gave.
std::string proof_json(const std::string& key, const std::optional<merkle::Proof>& proof,
                       bool verified);
std::string proof_text(const std::string& key, const std::optional<merkle::Proof>& proof,
                       bool verified);

std::string catalog_line(const files::Entry& entry, bool json);

}  // namespace blindfetch
