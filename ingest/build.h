// From a user's input to a database file.
#pragma once

#include <filesystem>
#include <optional>
#include <ostream>
#include <string>

#include "base/file.h"
#include "crypto/ed25519.h"
#include "ingest/readers/table_import.h"
#include "layouts/hiding/owner_secret.h"
#include "layouts/layers.h"
#include "layouts/table/builder.h"
#include "proto/manifest.h"

namespace blindfetch {

// A build's options, most of which are the command line's flags of the same names. What is not set
// is inferred from the input, or takes the layout's default.
struct BuildOptions {
  std::optional<std::string> layout;
  std::optional<uint64_t> slot_size;
  std::optional<uint64_t> batch;  // the most keys of a batch code

  std::optional<uint64_t> record_size;

  std::optional<std::string> format;
  std::optional<std::string> key;
  std::optional<std::string> key_format;
  std::optional<table::OnDuplicate> on_duplicate;
  std::optional<uint64_t> max_value;
  std::optional<std::string> keywords;
  std::optional<std::string> partition;
  std::optional<std::string> encoding;
  std::vector<std::string> columns;
  std::optional<Quoting> quoting;
  bool hidden = false;  // takes a folder's dot-names and private keys too

  std::vector<std::string> more_inputs;  // the paths of further files of records
  std::optional<std::string> sql_table;  // of an SQLite database
  std::optional<std::string> sql_query;
  std::optional<std::string> rejects;
  std::optional<std::string> country;
  std::vector<std::string> show;
  std::optional<uint64_t> search_words;
  bool no_compress = false;
  std::optional<std::string> range;
  bool sorted = false;
  std::optional<uint64_t> page;
  std::optional<std::string> log_key;

  table::LookupPrice price;  // by which a table's shape is chosen

  std::shared_ptr<const ed25519::SigningKey> signing_key;  // of the slots; the head comes later
  std::shared_ptr<const hiding::OwnerSecret> hiding_secret;

  // These lift the checks that an input is all there.
  bool allow_empty = false;
  bool force = false;

  std::vector<std::string> secret_paths;  // files that never go in
  std::string token_file;                 // nor does a file that has one of its tokens

  // These return whether any option is set that applies only to tables; that applies only to text;
  // or that shapes the database at all.
  bool any_for_tables() const {
    return format || key || key_format || max_value || keywords || partition || !columns.empty() ||
           quoting || sql_table || sql_query || rejects || country || !show.empty() ||
           search_words || no_compress || range || sorted || page;
  }
  bool any_for_text() const { return encoding || on_duplicate || any_for_tables(); }
  bool any() const {
    return layout || slot_size || batch || record_size || hidden || log_key || any_for_text();
  }

  // Returns the size of what ends each slot.
  uint64_t check_bytes() const { return signing_key ? kSlotSignatureBytes : kSlotCheckBytes; }

  // Returns the settings for a table's builder, with defaults for what is not set.
  table::BuildOptions for_table(const std::filesystem::path& scratch_folder) const;
  // Returns the settings for reading a table's records.
  TableSource source() const;
};

// The file, folder or standard input that a database is built from.
struct Input {
  // Opens a path, where "-" is standard input. Throws as File::open does.
  static Input open(const std::filesystem::path& path);

  // Returns whether it is a file of SQLite's.
  bool is_sqlite() const;

  // Returns the input's name for messages.
  std::string name() const { return file ? file->name() : path.string(); }
  // Returns a name for the database: a folder's, or a file's, or that of the one in an
  // archive, without its extension and any of compression.
  std::string database_name() const;

  // Gives up the open file. Throws as `refuse_folder` does if the input is a folder.
  File take_file();
  // Throws kInput, saying what a folder can be built into.
  [[noreturn]] void refuse_folder() const;

  std::filesystem::path path;
  std::optional<File> file;  // none for a folder
};

// Where a build writes.
struct Destination {
  File& file;                            // must be empty
  std::filesystem::path scratch_folder;  // sorting spills to nameless files there
};

// Writes a database in the layout that the options name, or else in the first that recognizes the
// input, and returns its manifest. What the build skips or assumes is named on `notices`, a line
// each. Throws kInput for bad input or options, and for an input that is a secret or a database.
v1::Manifest build_database(Input input, const BuildOptions& options, const Destination& output,
                            std::ostream& notices);

}  // namespace blindfetch
