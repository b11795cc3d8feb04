// The installed header's functions, over the client's own.
#include <algorithm>

#include "base/error.h"
#include "base/spool.h"
#include "base/text.h"
#include "client/cache/folder_cache.h"
#include "client/cache/serial_folder.h"
#include "client/core/lookup.h"
#include "client/grpc/driver.h"
#include "client/include/blindfetch/client.h"
#include "crypto/key_files.h"
#include "crypto/security.h"
#include "layouts/registry.h"

namespace blindfetch {
namespace {

Result result_of(const v1::Manifest& manifest, const Answer& answer) {
  Result result{.found = answer.found, .too_many = answer.too_many};
  if (answer.has_more.value_or(false)) result.more_after = answer.last_key;
  const std::vector<std::string> names = cell_names(manifest);
  for (const Record& record : answer.records) {
    auto& cells = result.records.emplace_back();
    for (size_t i = 0; i < record.size(); ++i) cells.emplace(names.at(i), record[i]);
  }
  result.bytes.resize(answer.bytes.size);
  if (answer.bytes.size > 0) answer.bytes.read(0, writable_bytes_of(result.bytes));
  return result;
}

ClientError::Kind kind_of(const Error& error) {
  return static_cast<ClientError::Kind>(exit_code(error.kind()));
}

LookupOptions lookup_options(const ClientOptions& options) {
  if (std::ranges::count(kSecurityLevels, options.security) == 0) {
    fail(ErrorKind::kInput, "the security level is 128, 192 or 256, not ", options.security);
  }
  if (options.servers.empty()) fail(ErrorKind::kInput, "no server was given");
  if (options.after && !options.prefix) fail(ErrorKind::kInput, "`after` needs `prefix`");
  if (options.threshold == 0U) fail(ErrorKind::kInput, "a threshold of 0 would hide nothing");
  if (options.max_lag.count() < 0) fail(ErrorKind::kInput, "`max_lag` cannot be negative");
  return {.database = options.db,
          .partition = options.partition,
          .scheme = options.scheme,
          .security = options.security,
          .keys = {options.prefix, options.after, options.country},
          .publisher = {read_publisher_keys(options.publisher_keys), options.max_lag,
                        make_user_serials()},
          .threshold = options.threshold,
          .patience = options.patience,
          .most_download_bytes = options.max_download,
          .make_store = Spool::factory(),
          .cache = options.no_cache ? nullptr : make_user_cache(),
          .check_manifest = [](const v1::Manifest& manifest) {
            if (!manifest.has_ct_log()) return;
            fail(ErrorKind::kInput,
                 "the database is a log, whose proofs `blindfetch proof` verifies");
          }};
}

}  // namespace

std::vector<Result> get_many(const std::vector<std::string>& keys, const ClientOptions& options) {
  try {
    const LookupOptions lookup = lookup_options(options);
    const std::unique_ptr<Driver> driver =
        make_grpc_driver(options.servers, {.allow_plaintext = options.allow_plaintext,
                                           .tls = options.tls,
                                           .authorities = options.tls_ca,
                                           .certificate = options.tls_cert,
                                           .key = options.tls_key,
                                           .tokens = options.tokens,
                                           .total_timeout = options.timeout});
    PartialResults::Results some;
    some.reserve(keys.size());
    std::optional<Error> failure;
    const auto take = [&](const v1::Manifest& manifest, const std::string& /*key*/,
                          const Answer& answer) {
      some.push_back(answer.unfit.empty() ? std::optional(result_of(manifest, answer))
                                          : std::nullopt);
      if (!answer.unfit.empty() && !failure) failure = {ErrorKind::kInput, answer.unfit};
    };
    if (const LookupStats stats = look_up(*driver, lookup, keys, take); stats.unfinished) {
      failure = stats.unfinished;
    }
    some.resize(keys.size());
    if (failure)
      throw PartialResults(kind_of(*failure), printable(failure->what()), std::move(some));
    std::vector<Result> results;
    results.reserve(some.size());
    for (std::optional<Result>& one : some) results.push_back(std::move(one).value_or(Result()));
    return results;
  } catch (const ClientError&) {
    throw;
  } catch (const Error& error) {
    throw ClientError(kind_of(error), printable(error.what()));
  } catch (const std::exception& error) {
    throw ClientError(ClientError::Kind::kUnavailable, printable(error.what()));
  }
}

Result get(const std::string& key, const ClientOptions& options) {
  return std::move(get_many({key}, options).at(0));
}

}  // namespace blindfetch
