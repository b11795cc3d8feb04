// How `blindfetch` writes answers and catalogs.
#pragma once

#include <functional>
#include <string>

#include "layouts/files/reader.h"

namespace blindfetch {

// Takes the next piece of the output.
using Write = std::function<void(std::string_view)>;

// Returns a record as JSON. One that was JSON already is passed on as it was written, so no number
// is rounded or respelled.
std::string record_json(const v1::Manifest& manifest, const Record& record);

// Writes the answer for `key` as one line of JSON.
void write_json(const v1::Manifest& manifest, const std::string& key, const Answer& answer,
                const Write& write);

// Writes a table's records for `key`, a cell a line, with a blank line between records.
void write_records(const v1::Manifest& manifest, const std::string& key, const Answer& answer,
                   const Write& write);

// Returns the line of JSON for a key that could not be looked up, with `reason` as its error.
std::string unfit_json(const std::string& key, const std::string& reason);

// Writes raw bytes for a terminal. Line ends and tabs stay, and all else that could control it is
// escaped.
void write_escaped(const ByteSource& bytes, const Write& write);

// These return an inclusion proof, or its absence, as a line of JSON or as text. `verified` says
// whether it was checked against a root that the user gave.
std::string proof_json(const std::string& key, const std::optional<merkle::Proof>& proof,
                       bool verified);
std::string proof_text(const std::string& key, const std::optional<merkle::Proof>& proof,
                       bool verified);

// Returns the line that `blindfetch list` prints for one file.
std::string catalog_line(const files::Entry& entry, bool json);

// Returns one partition's line of `list --partitions`.
std::string partition_line(const v1::PartitionList::Entry& entry, bool json);

}  // namespace blindfetch
