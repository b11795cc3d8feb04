// `blindfetch-server build`, `inspect` and `verify`.
#include "cli/server/commands.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/file_kind.h"
#include "base/text.h"
#include "cli/common/summary.h"
#include "cli/server/delta_summary.h"
#include "cli/server/replacing.h"
#include "host/storage/head_file.h"
#include "ingest/safeguards.h"
#include "layouts/registry.h"
#include "layouts/signing/head.h"
#include "planner/batches.h"
#include "schemes/api/scheme_server.h"
#include "schemes/batch/server.h"

namespace blindfetch {
namespace {

// Describes a database as a server would, with every scheme that can serve it. A scheme of several
// parties is given two.
Summary describe(const std::string& path, const Snapshot& snapshot) {
  const v1::Manifest& manifest = snapshot.base->manifest();
  open_layout(manifest);
  open_layout(snapshot.top().manifest());
  v1::Database description;
  description.set_name(Input::open(path).database_name());
  *description.mutable_manifest() = manifest;
  const SchemeOptions options{.party = 1, .parties = 2};
  for (const ServerScheme& scheme : server_schemes()) {
    try {
      *description.add_offers() = scheme.offer(manifest, options);
    } catch (const Error& error) {
      std::cerr << printable(error.what()) << '\n';
    }
  }
  Summary summary = Summary::of(description);
  for (SchemeLine& line : summary.lines) {
    const ServerScheme& scheme = server_scheme_named(line.scheme);
    if (!manifest.has_batch() || !batch::serves_batches(scheme)) continue;
    try {
      line.batch = weigh_batches(scheme, description, options);
    } catch (const Error& error) {
      line.batch_refusal = error.what();
    }
  }
  add_offered_delta(summary, snapshot, options);
  summary.head = snapshot.head;
  return summary;
}

// Returns nothing under --force, or if the file is empty or so damaged that it must be built again.
std::optional<v1::Manifest> manifest_at(const std::string& path, const BuildOptions& options) {
  File file = File::open(path);
  if (file.size() == 0 || options.force) return std::nullopt;
  try {
    return Snapshot::with_base(path, std::make_shared<const Database>(std::move(file))).manifest();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kVerification) throw;
    return std::nullopt;
  }
}

}  // namespace

void build_command(const std::string& input, const std::string& output, const BuildOptions& options,
                   const HeadTerms& terms) {
  Input source = Input::open(input);
  const std::string input_name = source.name();
  if (output == "-" || OutputFile::is_written_in_place(output)) {
    fail(ErrorKind::kInput, "-o must name a regular file, not a folder, pipe or device");
  }
  require_distinct(output, input);
  for (const std::string& other : options.more_inputs) require_distinct(output, other);
  if (options.rejects) require_distinct(*options.rejects, output);
  require_replaceable(output, FileKind::kDatabase);
  if (!options.force) require_no_stray_base(output);
  OutputFile database(output);
  const v1::Manifest manifest =
      build_database(std::move(source), options, {database.file(), database.folder()}, std::cerr);
  require_records(manifest, input_name, options);
  std::optional<File> locked;
  if (std::error_code ignored; std::filesystem::exists(output, ignored)) {
    locked = open_locked(output);
    require_replaceable(output, FileKind::kDatabase);
    if (const auto earlier = manifest_at(output, options)) {
      require_like(*earlier, manifest, output, options);
    }
  }
  std::cout << publish(database, output, options, terms);
  locked.reset();
  remove_unused_bases(output);
}

void inspect_command(const std::string& path, bool json) {
  const Snapshot snapshot = Snapshot::open(path);
  const Summary description = describe(path, snapshot);
  if (!json) {
    std::cout << description.text();
    if (snapshot.delta)
      std::cout << "  base      " << printable(snapshot.base->file().name()) << '\n';
    return;
  }
  nlohmann::ordered_json summary = description.json();
  summary["format_version"] = file_format::kVersion;
  summary["file_bytes"] = snapshot.top().file_bytes();
  if (snapshot.delta) summary["delta"]["base_file"] = snapshot.base->file().name();
  std::cout << json_line(summary);
}

void verify_command(const std::string& path, std::span<const ed25519::PublicKey> publisher_keys) {
  Snapshot snapshot = Snapshot::open(path);
  if (const std::string fault = take_renewal(path, snapshot); !fault.empty()) {
    fail(ErrorKind::kVerification, fault);
  }
  require_own_head(snapshot);
  const v1::SignedHead head = snapshot.head.value_or(v1::SignedHead());
  const std::string name =
      path == "-" ? head.head().name() : Input{path, File(-1, path)}.database_name();
  const WallTime now = std::chrono::system_clock::now();
  if (!publisher_keys.empty()) signing::require_trusted(head, publisher_keys, name, now);
  for (const auto& database : {snapshot.delta, snapshot.base}) {
    if (!database) continue;
    open_layout(database->manifest())->set_catalog(database->catalog().all());
    database->verify();
  }
  const v1::Manifest& manifest = snapshot.top().manifest();
  std::cout << printable(path) << " is intact: version " << to_hex(bytes_of(manifest.version()))
            << '\n';
  if (snapshot.head) {
    const std::string fault = signing::term_fault(head.head(), name, now);
    std::cout << printable(
                     concat("it is signed ", head_text(head),
                            publisher_keys.empty() ? "; --publisher-key checks whose that is" : "",
                            fault.empty() ? "" : "; clients refuse it, since " + fault))
              << '\n';
  }
  if (!snapshot.delta) return;
  std::cout << "it is a delta of " << delta_text(manifest) << ", which is intact too in "
            << printable(snapshot.base->file().name()) << '\n';
}

}  // namespace blindfetch
