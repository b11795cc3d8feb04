#include "server/stream_call.h"

namespace blindfetch {

void StreamCall::start() {
  // gRPC gives this tag back only if the call is accepted, so `accept` marks it as pending.
  context_.AsyncNotifyWhenDone(tag_of(Operation::kDone));
  request(begin(Operation::kAccept));
}

void StreamCall::accept() {
  is_accepted_ = true;
  begin(Operation::kDone);
  loop().add(successor());
  note_progress(Clock::now());
  const grpc::Status status = service_.attempt(context_, [&](const Caller& caller) {
    AdmissionController::Admitted admitted = service_.admission().admit_stream(caller);
    place_ = std::move(admitted.place);
    flow_ = std::move(admitted.flow);
  });
  if (!status.ok()) end_with(status);
}

void StreamCall::complete(Operation operation, bool ok) {
  switch (operation) {
    case Operation::kAccept:
      if (ok) accept();
      break;
    case Operation::kRead:
      on_read(ok);
      break;
    case Operation::kWrite:
      if (!ok) end_with(grpc::Status::CANCELLED);
      note_progress(Clock::now());
      on_written();
      break;
    case Operation::kDone:
      if (context_.IsCancelled()) end_with(grpc::Status::CANCELLED);
      break;
    case Operation::kFinish:
      break;
  }
}

void StreamCall::advance(Clock::time_point now) {
  if (!is_accepted_) return;
  bool awaits_request = false;
  try {
    if (!outcome_) awaits_request = serve(now);
  } catch (const std::exception&) {
    end_with(service_.metrics().failure());
  }
  const bool is_writing = is_pending(Operation::kWrite);
  if (!awaits_request && !is_writing) note_progress(now);
  if (is_writing && (waited(now) >= patience_ || is_out_of_time(now))) {
    context_.TryCancel();
  } else if (waited(now) >= patience_) {
    end_with({grpc::StatusCode::DEADLINE_EXCEEDED, "the stream was idle for too long"});
  }
  if (outcome_ && !is_closed_ && !is_writing) {
    const grpc::Status status = *outcome_;
    close(status);
    finish(status, begin(Operation::kFinish));
  }
}

void StreamCall::end_with(const grpc::Status& status) {
  if (!outcome_) outcome_ = status;
}

// This comes before the client can see the end, so that its next call finds this one's place free.
void StreamCall::close(const grpc::Status& status) {
  end_with(status);
  is_closed_ = true;
  release(status);
  service_.metrics().count_call(method_, status);
  flow_ = {};
  place_ = {};
}

}  // namespace blindfetch
