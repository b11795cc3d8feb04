#include "client/grpc/grpc_call.h"

#include "base/bytes.h"

namespace blindfetch {
namespace {

// Hands the bytes to gRPC without copying them.
grpc::ByteBuffer buffer_of(std::string bytes) {
  auto* owner = new std::string(std::move(bytes));
  const grpc::Slice slice(
      owner->data(), owner->size(), [](void* held) { delete static_cast<std::string*>(held); },
      owner);
  return {&slice, 1};
}

}  // namespace

GrpcCall::GrpcCall(Endpoint& endpoint, grpc::CompletionQueue& queue, NetworkClock& clock,
                   std::shared_ptr<Call> call)
    : endpoint_(endpoint),
      queue_(queue),
      clock_(clock),
      call_(std::move(call)),
      method_(call_->method()),
      deadline_(is_stream() ? Endpoint::Clock::time_point::max()
                            : Endpoint::Clock::now() + endpoint.describe_timeout()) {}

// A stream has a limit on silence, and any other call a deadline.
bool GrpcCall::is_stream() const {
  return method_ == Call::Method::kCatalog || method_ == Call::Method::kFetch;
}

void GrpcCall::open() {
  stream_ = nullptr;
  context_ = endpoint_.make_context(deadline_);
  // The headers then go with the first request, and starting the call has no tag of its own.
  context_->set_initial_metadata_corked(true);
  stream_ =
      grpc::GenericStub(endpoint_.channel()).PrepareCall(context_.get(), path_of(method_), &queue_);
  stream_->StartCall(nullptr);
  has_write_failed_ = false;
}

bool GrpcCall::start_operation() {
  if (!call_ || pending_ != Operation::kNone) return false;
  Call::Action action = clock_.without([&] { return call_->next(); });
  switch (action.step) {
    case Call::Step::kSend:
      request_ = buffer_of(std::move(action.request));
      if (!stream_) open();
      write();
      break;
    case Call::Step::kEndRequests:
      pending_ = Operation::kEndWrites;
      stream_->WritesDone(this);
      break;
    case Call::Step::kReceive:
      read();
      break;
    case Call::Step::kWait:
      break;
    case Call::Step::kClose:
      cancel();
      return true;
  }
  return false;
}

void GrpcCall::write() {
  pending_ = Operation::kWrite;
  if (method_ == Call::Method::kFetch) {
    stream_->Write(request_, this);
  } else {
    stream_->WriteLast(request_, {}, this);
  }
}

void GrpcCall::read() {
  pending_ = Operation::kRead;
  stream_->Read(&response_, this);
}

void GrpcCall::complete(bool ok) {
  const Operation done = std::exchange(pending_, Operation::kNone);
  if (!call_) return;
  if (done == Operation::kWrite && ok) {
    waited_ = {};
  } else if (done == Operation::kWrite) {
    // The call has ended, and its status comes after whatever the server had sent. A server that
    // has answered a lone request may close before the write is reported, so that answer counts.
    has_write_failed_ = method_ == Call::Method::kFetch;
    read();
  } else if (done == Operation::kRead && ok) {
    take_response();
  } else if (done == Operation::kRead) {
    pending_ = Operation::kFinish;
    stream_->Finish(&status_, this);
  } else if (done == Operation::kFinish) {
    take_status();
  }
}

void GrpcCall::take_response() {
  if (has_write_failed_) {
    read();
    return;
  }
  grpc::Slice bytes;
  if (!response_.TrySingleSlice(&bytes).ok()) response_.DumpToSingleSlice(&bytes);
  response_.Clear();
  const std::string_view response = text_of(ByteView(bytes.begin(), bytes.size()));
  if (clock_.without([&] { return call_->receive(response); })) waited_ = {};
}

void GrpcCall::take_status() {
  if (method_ == Call::Method::kDescribe && !status_.ok()) {
    endpoint_.disconnect();
    // gRPC 1.51 now and then takes a connection in progress for a failed one, and then backs off.
    if (could_not_connect(status_) && reconnects_left_-- > 0) {
      open();
      write();
      return;
    }
  }
  std::optional<Error> failure;
  const bool is_slow_probe = method_ == Call::Method::kProbe &&
                             status_.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED;
  if (!status_.ok() && !is_slow_probe) {
    failure = endpoint_.error_of(status_);
  } else if (has_write_failed_) {
    failure = {ErrorKind::kUnavailable, endpoint_.name() + " closed the stream early; try again"};
  }
  std::exchange(call_, nullptr)->end(failure);
}

void GrpcCall::cancel() {
  if (call_ && context_) context_->TryCancel();
  call_ = nullptr;
}

std::chrono::milliseconds GrpcCall::patience() const {
  return endpoint_.stream_timeout() + call_->extra_patience();
}

void GrpcCall::note_wait(TimePoint::duration waited) {
  if (pending_ != Operation::kNone) waited_ += waited;
}

TimePoint::duration GrpcCall::patience_left() const {
  if (!call_ || !is_stream() || pending_ == Operation::kNone) return TimePoint::duration::max();
  return patience() - waited_;
}

void GrpcCall::fail_if_silent() {
  if (patience_left() > TimePoint::duration::zero()) return;
  call_->end(Error(ErrorKind::kUnavailable,
                   concat(endpoint_.name(), " has been silent, or nearly, for ",
                          std::chrono::duration<double>(patience()).count(), " s; try again")));
  cancel();
}

}  // namespace blindfetch
