// The functions of blindfetch/client.h.
#include <algorithm>

#include "client/api/session.h"

namespace blindfetch {
namespace {

using api::KeyOutcome;
using api::Outcome;
using api::Request;
using api::Session;

// Does the work, and turns any failure into a ClientError.
template <class Work>
auto as_client(const Work& work) {
  try {
    return work();
  } catch (const ClientError&) {
    throw;
  } catch (const std::exception&) {
    throw api::current_client_error();
  }
}

Result result_of(KeyOutcome key, const std::vector<std::string>& columns) {
  Result result{key.found, {}, std::move(key.bytes), key.too_many, std::move(key.more_after)};
  for (Record& record : key.records) {
    auto& cells = result.records.emplace_back();
    for (size_t i = 0; i < record.size(); ++i) cells.emplace(columns.at(i), std::move(record[i]));
  }
  return result;
}

std::vector<Result> results_of(Outcome outcome) {
  PartialResults::Results some = api::without_retry([&] {
    PartialResults::Results all(outcome.keys.size());
    for (size_t i = 0; i < all.size(); ++i) {
      KeyOutcome& key = outcome.keys[i];
      if (key.error.empty()) all[i] = result_of(std::move(key), outcome.columns);
    }
    return all;
  });
  if (outcome.failure) {
    throw PartialResults(static_cast<ClientError::Kind>(exit_code(outcome.failure->kind())),
                         outcome.failure->what(), std::move(some));
  }
  std::vector<Result> results;
  results.reserve(some.size());
  for (std::optional<Result>& one : some) results.push_back(std::move(one).value_or(Result()));
  return results;
}

// Returns one member of every key's outcome.
template <class Value>
std::vector<Value> each_of(Outcome outcome, Value KeyOutcome::* member) {
  if (outcome.failure) throw Error(*outcome.failure);
  std::vector<Value> values;
  values.reserve(outcome.keys.size());
  for (KeyOutcome& key : outcome.keys) values.push_back(std::move(key.*member));
  return values;
}

// A session that passes its warnings on.
struct WarningSession {
  WarningSession(const ClientOptions& options, Session::Use use)
      : session({options}, use), warn(options.warn) {}

  static WarningSession& in(const std::shared_ptr<void>& state) {
    if (!state) fail(ErrorKind::kInput, "the client has been moved from");
    return *static_cast<WarningSession*>(state.get());
  }

  Outcome run(Request request) {
    Outcome outcome = session.run(std::move(request));
    if (warn) std::ranges::for_each(outcome.warnings, std::cref(warn));
    return outcome;
  }

  Session session;
  std::function<void(const std::string&)> warn;
};

}  // namespace

std::vector<Result> get_many(const std::vector<std::string>& keys, const ClientOptions& options) {
  return as_client(
      [&] { return results_of(WarningSession(options, Session::Use::kOnce).run({.keys = keys})); });
}

Result get(const std::string& key, const ClientOptions& options) {
  return std::move(get_many({key}, options).at(0));
}

Client::Client(const ClientOptions& options)
    : state_(as_client(
          [&] { return std::make_shared<WarningSession>(options, Session::Use::kMany); })) {}
Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;
Client::~Client() = default;

Result Client::get(const std::string& key) const { return std::move(get_many({key}).at(0)); }

std::vector<Result> Client::get_many(const std::vector<std::string>& keys) const {
  return as_client([&] { return results_of(WarningSession::in(state_).run({.keys = keys})); });
}

Result Client::get_prefix(const std::string& prefix,
                          const std::optional<std::string>& after) const {
  return as_client([&] {
    return results_of(WarningSession::in(state_).run({Request::Kind::kPrefixes, {prefix}, after}))
        .at(0);
  });
}

std::vector<std::uint64_t> Client::password_counts(
    const std::vector<std::string>& passwords) const {
  return as_client([&] {
    return each_of(WarningSession::in(state_).run({Request::Kind::kPasswords, passwords}),
                   &KeyOutcome::count);
  });
}

std::vector<std::optional<InclusionProof>> Client::proofs(const std::vector<std::string>& keys,
                                                          const TrustedHead& head) const {
  return as_client([&] {
    return each_of(WarningSession::in(state_).run({Request::Kind::kProofs, keys, {}, head}),
                   &KeyOutcome::proof);
  });
}

std::vector<ListEntry> Client::list_files() const {
  return as_client(
      [&] { return WarningSession::in(state_).run({Request::Kind::kListFiles}).entries; });
}

std::vector<ListEntry> Client::list_partitions() const {
  return as_client(
      [&] { return WarningSession::in(state_).run({Request::Kind::kListPartitions}).entries; });
}

void Client::close() const {
  if (state_) WarningSession::in(state_).session.close();
}

}  // namespace blindfetch
