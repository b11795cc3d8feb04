// A call of one request and one response, on an event loop.
#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/async_unary_call.h>

#include "server/event_loop.h"

namespace blindfetch {

// Waits for the next call of one method, and answers it at once.
template <class Service, class Request, class Response>
class UnaryCall final : public EventLoop::Call {
 public:
  // The service's generated function that asks gRPC for a call.
  using Await = void (Service::*)(grpc::ServerContext*, Request*,
                                  grpc::ServerAsyncResponseWriter<Response>*,
                                  grpc::CompletionQueue*, grpc::ServerCompletionQueue*, void*);
  // The function that answers one. It must not block or throw.
  using Answer = grpc::Status (Service::*)(const grpc::ServerContext&, const Request&, Response&);

  // `service` must outlive the loop.
  UnaryCall(Service& service, Await await, Answer answer)
      : service_(service), await_(await), answer_(answer) {}

 private:
  void start() override {
    (service_.*await_)(&context_, &request_, &writer_, loop().queue(), loop().queue(),
                       begin(Operation::kAccept));
  }

  void complete(Operation operation, bool ok) override {
    if (operation != Operation::kAccept || !ok) return;
    loop().add(std::make_unique<UnaryCall>(service_, await_, answer_));
    Response response;
    const grpc::Status status =
        (service_.*answer_)(context_, std::exchange(request_, {}), response);
    writer_.Finish(response, status, begin(Operation::kFinish));
  }

  Service& service_;
  Await await_;
  Answer answer_;
  grpc::ServerContext context_;
  Request request_;
  grpc::ServerAsyncResponseWriter<Response> writer_{&context_};
};

}  // namespace blindfetch
