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
  const grpc::Status status = methods_.attempt(context_, [&](const Caller& caller) {
    AdmissionController::Admitted admitted = service_.admission().admit_stream(caller);
    place_ = std::move(admitted.place);
    flow_ = std::move(admitted.flow);
    client_ = admitted.client;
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
      if (!ok || has_sent_status_) end_with(ok ? grpc::Status::OK : grpc::Status::CANCELLED);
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
    if (!outcome_ && !has_sent_status_) awaits_request = serve(now);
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
  if (!outcome_ || is_closed_) return;
  if (is_writing) {
    discard_requests();
    return;
  }
  is_closed_ = true;
  service_.metrics().count_call(method_, *outcome_);
  place_ = {};
  if (!has_sent_status_) finish(*outcome_, begin(Operation::kFinish));
}

void StreamCall::end_with(const grpc::Status& status) {
  if (outcome_) return;
  outcome_ = status;
  release(status);
}

}  // namespace blindfetch
