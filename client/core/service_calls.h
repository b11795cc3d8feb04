// A Call for each method of the service. Each refuses a response that is malformed or too long.
#pragma once

#include "base/progress.h"
#include "client/core/driver.h"
#include "schemes/api/client_stream.h"

namespace blindfetch {

// A call that sends one request, and then only receives.
class OneRequestCall : public Call {
 public:
  // Serializes the request at once, so it need not outlive the call.
  OneRequestCall(Method method, const google::protobuf::Message& request)
      : Call(method), request_(request.SerializeAsString()) {}

 private:
  Action next_action() final;

  std::optional<std::string> request_;
};

// Asks a server for its databases and their offers.
class DescribeCall final : public OneRequestCall {
 public:
  explicit DescribeCall(const v1::DescribeRequest& request)
      : OneRequestCall(Method::kDescribe, request) {}

  // Returns the server's description, once the call is done.
  v1::DescribeResponse& description() { return description_; }

 private:
  bool on_response(std::string_view response) override;
  void on_end() override;

  v1::DescribeResponse description_;
  bool has_response_ = false;
};

// Downloads the catalog of one version of a database.
class CatalogCall final : public OneRequestCall {
 public:
  // Takes no more than the manifest's `catalog_bytes`.
  explicit CatalogCall(const v1::Database& database);

  // Returns what has come. It has not been checked against the manifest's hash.
  Bytes& catalog() { return catalog_; }

 private:
  bool on_response(std::string_view response) override;
  void on_end() override { progress_.reset(); }

  uint64_t size_;
  Bytes catalog_;
  ProgressTracker tracker_;
  std::optional<Progress> progress_;
};

// Moves bytes that mean nothing, in order to time the link.
class ProbeCall final : public OneRequestCall {
 public:
  // Sends and asks for that many bytes. It reads the time from `clock`, which must outlive it.
  ProbeCall(const Driver& clock, size_t bytes_up, size_t bytes_down);

  // Returns the time from its making to its end, once the call is done.
  double seconds() const { return std::chrono::duration<double>(end_ - start_).count(); }

 private:
  bool on_response(std::string_view response) override;
  void on_end() override { end_ = clock_.now(); }

  const Driver& clock_;
  TimePoint start_;
  TimePoint end_;
  bool has_response_ = false;
};

// Has a server apply the secret of hidden records to blinded keys.
class BlindedKeysCall final : public OneRequestCall {
 public:
  explicit BlindedKeysCall(const v1::EvaluateRequest& request)
      : OneRequestCall(Method::kEvaluate, request), traffic_{wire_bytes(request), 0} {}

  // Returns the response, once the call is done. Its proof has not been checked.
  const v1::EvaluateResponse& response() const { return response_; }

  // Returns the bytes that have passed so far.
  const Traffic& traffic() const { return traffic_; }

 private:
  bool on_response(std::string_view response) override;

  v1::EvaluateResponse response_;
  Traffic traffic_;
};

// One party's stream for a batch of look-ups.
class FetchCall final : public Call {
 public:
  // Sends `open`, then the batch's messages to that party as the schedule orders them, and appends
  // what comes back to `replies`, which must outlive the call.
  FetchCall(v1::Open open, const Schedule& schedule, std::shared_ptr<QueryBatch> batch,
            size_t party, ByteStore& replies);

  // Returns whether the handshake is over. The call then waits until `resume`.
  bool is_paused() const { return stream_.state() == ClientStream::State::kPaused; }
  // Lets a paused call go on to its queries.
  void resume() { stream_.resume(); }

  // Returns the bytes that have passed so far, even if the call has failed.
  Traffic traffic() const;

  std::chrono::seconds extra_patience() const override { return extra_patience_; }

 private:
  Action next_action() override;
  bool on_response(std::string_view response) override;
  void on_end() override { stream_.end(); }

  v1::Open open_;
  std::chrono::seconds extra_patience_;
  std::shared_ptr<QueryBatch> batch_;
  ClientStream stream_;
  ProgressTracker tracker_;
  bool has_opened_ = false;
  bool has_ended_requests_ = false;
};

}  // namespace blindfetch
