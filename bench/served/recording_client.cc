#include "bench/served/recording_client.h"

#include <algorithm>
#include <deque>
#include <map>

#include "base/spool.h"
#include "bench/generated.h"
#include "client/core/service_calls.h"
#include "client/grpc/driver.h"
#include "layouts/registry.h"

namespace blindfetch::bench {
namespace {

// Passes a FetchCall's messages through, and keeps a copy of each.
class RecordedCall final : public Call {
 public:
  explicit RecordedCall(std::shared_ptr<FetchCall> fetch)
      : Call(Method::kFetch), fetch_(std::move(fetch)) {}

  std::chrono::seconds extra_patience() const override { return fetch_->extra_patience(); }

  std::vector<Recording::Message> messages;

 private:
  Action next_action() override {
    Action action = fetch_->next();
    if (action.step == Step::kSend) messages.push_back({true, action.request});
    if (action.step == Step::kClose) fetch_->is_done();  // throws the cause, if it has failed
    return action;
  }

  bool on_response(std::string_view response) override {
    messages.push_back({false, std::string(response)});
    return fetch_->receive(response);
  }

  void on_end() override {
    fetch_->end(std::nullopt);
    fetch_->is_done();  // throws if the stream was cut off
  }

  std::shared_ptr<FetchCall> fetch_;
};

// A call with each party. It is finished when they all are, and fails when any does.
class CallToEachParty final : public Task {
 public:
  bool advance() override {
    if (std::ranges::all_of(fetches, &FetchCall::is_paused)) {
      for (const auto& fetch : fetches) fetch->resume();
    }
    return std::ranges::count_if(calls, &Call::is_done) == std::ssize(calls);
  }

  std::shared_ptr<Call> call(size_t party) const override { return calls[party]; }
  std::optional<TimePoint> wake_time() const override { return std::nullopt; }

  std::vector<std::shared_ptr<Call>> calls;
  std::vector<std::shared_ptr<FetchCall>> fetches;  // that the calls carry, if they are Fetch calls
};

// A preamble needs only Open. Any other response needs the latest request that has its query's
// number: the last frame of that query, or of the handshake.
void link_responses(std::vector<Recording::Message>& messages) {
  std::map<uint32_t, size_t> requests_until;
  size_t requests = 0;
  v1::FetchRequest request;
  v1::FetchResponse response;
  for (Recording::Message& message : messages) {
    const bool is_parsed = message.is_request ? request.ParseFromString(message.bytes)
                                              : response.ParseFromString(message.bytes);
    if (!is_parsed) throw std::logic_error("a recorded message is malformed");
    if (message.is_request) {
      requests_until[request.frame().query()] = ++requests;
    } else if (response.frame().kind() == v1::KIND_PREAMBLE) {
      message.after_requests = 1;
    } else {
      message.after_requests = requests_until.at(response.frame().query());
    }
  }
}

}  // namespace

RecordingClient::RecordingClient(const std::vector<std::string>& servers, bool decodes)
    : driver_(make_grpc_driver(servers)), decodes_(decodes) {
  std::vector<std::shared_ptr<DescribeCall>> describes(servers.size());
  for (auto& call : describes) call = std::make_shared<DescribeCall>(v1::DescribeRequest());
  CallToEachParty task;
  task.calls.assign(describes.begin(), describes.end());
  driver_->run(task);
  for (const auto& call : describes) databases_.push_back(call->description().databases(0));

  ThreatModel threat_model = ThreatModel::among(servers.size());
  threat_model.least_cover_bytes = 0;
  threat_model.least_security = 0;
  layout_ = open_layout(databases_[0].manifest());
  scheme_ = open_offer(databases_[0].manifest(), databases_[0].offers(0), threat_model);
}

Recording RecordingClient::look_up() {
  const v1::Manifest& manifest = databases_[0].manifest();
  const uint64_t index = random_() % manifest.record_count();
  const std::string key = std::to_string(index);
  const uint64_t slot = layout_->locate(key);
  const std::shared_ptr<QueryBatch> batch = scheme_->make_batch({&slot, 1});
  const Schedule schedule = scheme_->schedule(1);

  std::deque<Spool> stores;
  CallToEachParty task;
  for (const v1::Database& database : databases_) {
    const size_t party = task.fetches.size();
    task.fetches.push_back(std::make_shared<FetchCall>(
        open_message(database, database.offers(0)), schedule, batch, party, stores.emplace_back()));
  }
  const auto recorded = std::make_shared<RecordedCall>(task.fetches[0]);
  task.calls.assign(task.fetches.begin(), task.fetches.end());
  task.calls[0] = recorded;
  driver_->run(task);

  if (decodes_) {
    std::vector<std::optional<ByteSource>> replies;
    replies.reserve(stores.size());
    for (const Spool& store : stores) replies.emplace_back(store.source());
    Spool scratch;
    const Decoded decoded = batch->decoder()(replies, scratch);
    const ByteSource slots = decoded.runs[0].lookup_at(manifest, slot);
    const Answer answer = layout_->resolve(key, slot_contents(slots, manifest));
    if (answer.bytes.all() != generated(index, manifest.array().record_size())) {
      fail(ErrorKind::kVerification, "record ", index, " came back wrong");
    }
  }
  link_responses(recorded->messages);
  return {std::move(recorded->messages), task.fetches[0]->traffic(), schedule.extra_patience};
}

}  // namespace blindfetch::bench
