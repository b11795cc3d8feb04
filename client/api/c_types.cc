// Also the functions of blindfetch/blindfetch.h that make and free errors, options and results.
#include "client/api/c_types.h"

#include <deque>

#include "base/text.h"

namespace blindfetch::api::c {
namespace {

struct OwnedError : blindfetch_error {
  explicit OwnedError(const ClientError& error) : blindfetch_error(), text(error.what()) {
    code = static_cast<int>(error.kind());
    message = text.c_str();
  }

  std::string text;
};

// For when there is no memory for another. Nothing writes to it.
blindfetch_error no_memory{BLINDFETCH_ERROR_UNAVAILABLE, "there is no memory"};

blindfetch_bytes c_bytes(const std::string& text) { return {text.c_str(), text.size()}; }

class OwnedResults : public blindfetch_results {
 public:
  explicit OwnedResults(Outcome outcome) : blindfetch_results(), outcome_(std::move(outcome)) {
    for (const KeyOutcome& key : outcome_.keys) answers_.push_back(answer_of(key));
    for (const std::string& column : outcome_.columns) columns_.push_back(c_bytes(column));
    for (const ListEntry& entry : outcome_.entries)
      entries_.push_back({c_bytes(entry.name), entry.size});
    for (const std::string& warning : outcome_.warnings) warnings_.push_back(warning.c_str());
    const LookupStats& stats = outcome_.stats;
    *static_cast<blindfetch_results*>(this) = {
        answers_.data(),    answers_.size(),  columns_.data(),      columns_.size(),
        entries_.data(),    entries_.size(),  stats.scheme.c_str(), stats.traffic.up,
        stats.traffic.down, warnings_.data(), warnings_.size()};
  }

 private:
  blindfetch_answer answer_of(const KeyOutcome& key) {
    std::vector<blindfetch_bytes>& cells = cells_.emplace_back();
    for (const Record& record : key.records) {
      for (const std::string& cell : record) cells.push_back(c_bytes(cell));
    }
    blindfetch_answer answer{key.error.empty() ? nullptr : key.error.c_str(), key.found,
                             cells.data(), key.records.size(), key.too_many};
    if (key.more_after) answer.more_after = c_bytes(*key.more_after);
    answer.bytes = c_bytes(key.bytes);
    answer.count = key.count;
    if (key.proof) {
      answer.leaf_index = key.proof->leaf_index;
      answer.tree_size = key.proof->tree_size;
      answer.leaf_hash = c_bytes(key.proof->leaf_hash);
      answer.path = c_bytes(paths_.emplace_back(join(key.proof->path, "")));
    }
    return answer;
  }

  Outcome outcome_;
  std::vector<blindfetch_answer> answers_;
  std::vector<blindfetch_bytes> columns_;
  std::vector<blindfetch_entry> entries_;
  std::deque<std::vector<blindfetch_bytes>> cells_;
  std::deque<std::string> paths_;
  std::vector<const char*> warnings_;
};

}  // namespace

blindfetch_error* guarded(const std::function<void()>& work) noexcept try {
  try {
    work();
    return nullptr;
  } catch (const std::exception&) {
    return new OwnedError(current_client_error());
  }
} catch (...) {
  return &no_memory;
}

std::string_view view_of(const blindfetch_bytes& bytes) {
  if (bytes.size == 0) return "";
  return {&given(bytes.data, "the data of some bytes"), bytes.size};
}

Request request_of(const blindfetch_request& request) {
  // A caller in C may put any number there, which C++ must not read as the enum.
  const auto kind = load_le<uint32_t>(reinterpret_cast<const uint8_t*>(&request.kind));
  if (kind > BLINDFETCH_LIST_PARTITIONS)
    fail(ErrorKind::kInput, "there is no kind of request ", kind);
  const auto text = [](const blindfetch_bytes& bytes) { return std::string(view_of(bytes)); };
  Request own{.kind = static_cast<Request::Kind>(kind),
              .head = {text(request.root), request.tree_size, text(request.checkpoint),
                       text(request.sth), text(request.log_key)}};
  if (request.after.data != nullptr) own.after = text(request.after);
  if (request.key_count > 0) given(request.keys, "keys");
  own.keys.reserve(request.key_count);
  for (const blindfetch_bytes& key : std::span(request.keys, request.key_count)) {
    own.keys.push_back(text(key));
  }
  return own;
}

void give(Outcome outcome, blindfetch_results*& results) {
  const std::optional<Error> failure = outcome.failure;
  results = without_retry([&] { return new OwnedResults(std::move(outcome)); });
  if (failure) throw Error(*failure);
}

}  // namespace blindfetch::api::c

namespace c = blindfetch::api::c;

// NOLINTBEGIN(cppcoreguidelines-pro-type-static-cast-downcast): only this file makes them
void blindfetch_error_free(blindfetch_error* error) {
  if (error != &c::no_memory) delete static_cast<c::OwnedError*>(error);
}

void blindfetch_results_free(blindfetch_results* results) {
  delete static_cast<c::OwnedResults*>(results);
}
// NOLINTEND(cppcoreguidelines-pro-type-static-cast-downcast)

blindfetch_options* blindfetch_options_new() try {
  return new blindfetch_options();
} catch (const std::bad_alloc&) {
  return nullptr;
}

void blindfetch_options_free(blindfetch_options* options) { delete options; }

blindfetch_error* blindfetch_options_set(blindfetch_options* options, const char* name,
                                         const char* value) {
  return c::guarded([&] {
    c::given(options, "options").set(&c::given(name, "name"), &c::given(value, "value"));
  });
}
