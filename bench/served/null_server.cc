#include "bench/served/null_server.h"

#include <grpcpp/alarm.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <list>
#include <thread>

#include "base/bytes.h"
#include "base/error.h"
#include "base/thread_pool.h"

namespace blindfetch::bench {

// The calls on one completion queue, which one thread at a time serves.
class NullServer::Queue {
 public:
  // The service, the shape and `zeros`, which is as long as any response, must outlive it.
  Queue(std::unique_ptr<grpc::ServerCompletionQueue> queue, grpc::AsyncGenericService& service,
        const StreamShape& shape, ByteView zeros)
      : queue_(std::move(queue)), service_(service), shape_(shape) {
    for (const StreamShape::Response& response : shape.responses) {
      const grpc::Slice slice(zeros.data(), response.bytes, grpc::Slice::STATIC_SLICE);
      responses_.emplace_back(&slice, 1);
    }
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  // The server must have shut down.
  ~Queue() {
    queue_->Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue_->Next(&tag, &ok);) {
    }
  }

  // Asks gRPC for enough calls that a burst of new ones does not wait in its list.
  void start_accepting() {
    for (size_t i = 0; i < 64; ++i) accept();
  }

  // Serves until a stop is requested.
  void serve(const std::stop_token& stop) {
    grpc::Alarm alarm;
    const std::stop_callback wake(
        stop, [&] { alarm.Set(queue_.get(), gpr_inf_past(GPR_CLOCK_MONOTONIC), this); });
    void* tag = nullptr;
    for (bool ok = false; queue_->Next(&tag, &ok) && tag != this;) {
      complete(*static_cast<Operation*>(tag), ok);
    }
  }

 private:
  struct Call;

  // The tag of an operation. A call has at most one read and one write in progress.
  struct Operation {
    std::list<Call>::iterator call;
    bool is_pending = false;
  };

  struct Call {
    grpc::GenericServerContext context;
    grpc::GenericServerAsyncReaderWriter stream{&context};
    grpc::ByteBuffer request;
    Operation accept;
    Operation read;
    Operation write;
    size_t requests = 0;   // that have come
    size_t responses = 0;  // that have been started
    bool has_failed = false;
  };

  void accept() {
    const auto call = calls_.emplace(calls_.end());
    call->accept.call = call->read.call = call->write.call = call;
    service_.RequestCall(&call->context, &call->stream, queue_.get(), queue_.get(), &call->accept);
  }

  void complete(Operation& done, bool ok) {
    Call& call = *done.call;
    done.is_pending = false;
    call.has_failed |= !ok;
    const bool has_request = ok && &done == &call.read;
    const bool is_new = ok && &done == &call.accept;
    if (has_request) take_request(call);
    if (!call.has_failed) start_operations(call);
    if (!call.read.is_pending && !call.write.is_pending) calls_.erase(done.call);
    if (is_new) accept();
  }

  void take_request(Call& call) {
    ++call.requests;
    call.has_failed |= !call.request.Dump(&slices_).ok();
    for (const grpc::Slice& slice : slices_) {
      if (slice.size() > ring_.size() - used_) used_ = 0;
      std::memcpy(ring_.data() + used_, slice.begin(), slice.size());
      used_ += slice.size();
    }
    slices_.clear();
    call.request.Clear();
  }

  // The last response carries the status, so it waits for every request.
  void start_operations(Call& call) {
    if (!call.read.is_pending && call.requests < shape_.requests) {
      call.read.is_pending = true;
      call.stream.Read(&call.request, &call.read);
    }
    if (call.write.is_pending || call.responses == responses_.size()) return;
    const bool is_last = call.responses + 1 == responses_.size();
    const size_t needed =
        is_last ? shape_.requests : shape_.responses[call.responses].after_requests;
    if (call.requests < needed) return;
    call.write.is_pending = true;
    const grpc::ByteBuffer& response = responses_[call.responses++];
    if (is_last) {
      call.stream.WriteAndFinish(response, {}, grpc::Status::OK, &call.write);
    } else {
      call.stream.Write(response, &call.write);
    }
  }

  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  grpc::AsyncGenericService& service_;
  const StreamShape& shape_;
  std::vector<grpc::ByteBuffer> responses_;
  std::list<Call> calls_;
  std::vector<grpc::Slice> slices_;
  // The ring holds gRPC's largest message, and is small enough to stay in a processor's caches.
  Bytes ring_ = Bytes(GRPC_DEFAULT_MAX_RECV_MESSAGE_LENGTH);
  size_t used_ = 0;
};

struct NullServer::Parts {
  StreamShape shape;
  Bytes zeros;
  Address address{"127.0.0.1", 0};
  grpc::AsyncGenericService service;
  std::unique_ptr<grpc::Server> server;
  std::deque<Queue> queues;
};

NullServer::NullServer(StreamShape shape) : parts_(std::make_unique<Parts>()) {
  parts_->zeros.resize(std::ranges::max(shape.responses, {}, &StreamShape::Response::bytes).bytes);
  parts_->shape = std::move(shape);
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(parts_->address.to_string(), grpc::InsecureServerCredentials(), &port);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 4 * kMiB);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, kMiB);
  // It would inflate a message to more than the ring holds.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  builder.RegisterAsyncGenericService(&parts_->service);
  while (parts_->queues.size() < std::clamp<size_t>(available_threads() / 2, 2, 16)) {
    parts_->queues.emplace_back(builder.AddCompletionQueue(), parts_->service, parts_->shape,
                                parts_->zeros);
  }
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) fail(ErrorKind::kUnavailable, "gRPC could not start the null server");
  parts_->address.port = static_cast<uint16_t>(port);
  for (Queue& queue : parts_->queues) queue.start_accepting();
}

// Shutting down waits until the queues have let go of their calls.
NullServer::~NullServer() {
  serve_during([this] { parts_->server->Shutdown(std::chrono::system_clock::now()); });
}

const Address& NullServer::address() const { return parts_->address; }

void NullServer::serve_during(const std::function<void()>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(parts_->queues.size());
  for (Queue& queue : parts_->queues) {
    threads.emplace_back([&queue](const std::stop_token& stop) { queue.serve(stop); });
  }
  work();
}

}  // namespace blindfetch::bench
