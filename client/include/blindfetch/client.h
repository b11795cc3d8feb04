// Reads records from a blindfetch server, which cannot learn which.
//
// Later releases add to this header, and change nothing in it. blindfetch.h has the same for C.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)

namespace blindfetch {

// The settings of a look-up. Each means what the option of `blindfetch get` with that name does.
// NOLINTBEGIN(readability-redundant-member-init): a caller who names some is not warned of the rest
struct ClientOptions {
  std::vector<std::string> servers{"127.0.0.1:7077"};  // HOST:PORT; several are parties
  std::string db{};
  std::string scheme{};
  std::optional<std::string> partition{};  // which the server learns
  std::optional<unsigned> threshold{};
  unsigned security = 128;

  bool tls = false;
  std::string tls_ca{};  // these three are paths
  std::string tls_cert{};
  std::string tls_key{};
  bool allow_plaintext = false;
  std::vector<std::string> tokens{};  // none, or one for each server
  std::optional<std::chrono::milliseconds> timeout{};
  std::chrono::milliseconds patience = std::chrono::seconds(30);
  std::uint64_t max_download = std::uint64_t{2} << 30U;
  bool no_cache = false;

  bool prefix = false;
  std::optional<std::string> after{};
  std::string country{};

  std::vector<std::string> publisher_keys{};  // paths
  std::chrono::milliseconds max_lag = std::chrono::minutes(10);

  unsigned ramp = 1;
  std::optional<std::uint64_t> cover{};
  std::chrono::milliseconds wait = std::chrono::seconds(2);
  std::string up{};  // these two are rates, such as "20Mbit"
  std::string down{};
  std::string optimize{};

  // If set, it is given a line for each party that lied or was left out, before the call returns.
  std::function<void(const std::string& warning)> warn{};
};

// The tree head against which a log's proofs are verified. Give `root` and `tree_size`; or
// `checkpoint` or `sth`, with `log_key`. Those three are the contents of the files that `blindfetch
// proof` takes.
struct TrustedHead {
  std::string root{};  // in hex or base64
  std::uint64_t tree_size = 0;
  std::string checkpoint{};
  std::string sth{};
  std::string log_key{};
};
// NOLINTEND(readability-redundant-member-init)

// The answer for one key. The database's layout decides which members are filled.
struct Result {
  bool found = false;
  // The records of a table or a list of hashes, each as cells by their columns' names. A record
  // from JSON Lines is one cell, "json".
  std::vector<std::map<std::string, std::string>> records;
  // An array's record, or a file.
  std::string bytes;
  // For a keyword that has more records than its table keeps, their number; otherwise zero.
  std::uint64_t too_many = 0;
  // For a prefix that more keys have than a page holds, what to give as `after` for the next page.
  std::optional<std::string> more_after;
};

// A leaf's audit path, which has been verified. Hashes are 32 bytes each, and not text.
struct InclusionProof {
  std::uint64_t leaf_index = 0;
  std::uint64_t tree_size = 0;
  std::string leaf_hash;
  std::vector<std::string> path;  // from the leaf up
};

// A file and its size in bytes, or a partition's value and its number of records.
struct ListEntry {
  std::string name;
  std::uint64_t size = 0;
};

// The failure of a look-up. A key that is absent is not a failure.
class ClientError : public std::runtime_error {
 public:
  // The values are the exit codes of `blindfetch`.
  enum class Kind : std::uint8_t {
    kInput = 2,         // a key or an option is wrong
    kUnavailable = 3,   // safe to retry
    kVerification = 4,  // do not retry: asking again could show the server which key it was
  };

  ClientError(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  // Returns the kind of failure, which says whether to retry.
  Kind kind() const noexcept { return kind_; }

 private:
  Kind kind_;
};

// What `get_many` throws where only some keys have a result: others were unfit for the database
// (kInput), or the servers failed before the last were asked.
class PartialResults : public ClientError {
 public:
  using Results = std::vector<std::optional<Result>>;

  PartialResults(Kind kind, const std::string& message, Results results)
      : ClientError(kind, message), results_(std::make_shared<Results>(std::move(results))) {}

  // Returns an item for each key, in order, which is empty if that key has no result.
  const Results& results() const noexcept { return *results_; }

 private:
  std::shared_ptr<const Results> results_;
};

// Connects, looks up one key, hangs up, and returns the result. Throws ClientError. It may run on
// several threads at once, and so may `get_many`.
Result get(const std::string& key, const ClientOptions& options = {});
// Does as `get` for several keys, and returns a result for each, in order. The keys share streams
// and the server's scans of the database. Throws ClientError, or PartialResults.
std::vector<Result> get_many(const std::vector<std::string>& keys,
                             const ClientOptions& options = {});

// A client for many look-ups. It keeps its connections and the database's description, so a server
// can tell that they come from one client. It checks the description in each look-up.
// Several threads may use it at once. Its functions throw ClientError.
class Client {
 public:
  // Checks the options and reads their files. It connects when it is first used.
  explicit Client(const ClientOptions& options = {});
  Client(Client&& other) noexcept;
  Client& operator=(Client&& other) noexcept;
  ~Client();

  // These do as the functions above.
  Result get(const std::string& key) const;
  std::vector<Result> get_many(const std::vector<std::string>& keys) const;

  // Returns a page of a sorted database's records whose keys start so, and follow `after` if given.
  Result get_prefix(const std::string& prefix, const std::optional<std::string>& after = {}) const;

  // Returns how often each UTF-8 password is in a list of hashes, which is zero if it is not.
  std::vector<std::uint64_t> password_counts(const std::vector<std::string>& passwords) const;

  // Returns the proof of each leaf, given by its hash or index, or nothing if the head's tree does
  // not have it.
  std::vector<std::optional<InclusionProof>> proofs(const std::vector<std::string>& keys,
                                                    const TrustedHead& head) const;

  // These return what is public: the files of a folder, or the partitions of a table.
  std::vector<ListEntry> list_files() const;
  std::vector<ListEntry> list_partitions() const;

  // Hangs up for good. Calls that other threads have begun soon fail as kUnavailable.
  void close() const;

 private:
  std::shared_ptr<void> state_;
};

}  // namespace blindfetch

#pragma GCC visibility pop
