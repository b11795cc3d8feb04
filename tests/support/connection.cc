#include "tests/support/connection.h"

#include <deque>
#include <thread>

namespace blindfetch::testing {
namespace {

template <class Message>
Message parsed(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) throw std::logic_error("a request is malformed");
  return message;
}

}  // namespace

void Transport::send(MessageId id, ByteView message) {
  size_t offset = 0;
  do {
    FrameSlice slice(id, offset, message.size());
    slice.frame.set_data(message.data() + offset, slice.bytes);
    offset += slice.bytes;
    write(std::move(slice.frame));
  } while (offset < message.size());
}

std::string Transport::receive(MessageId id) {
  for (std::string message;;) {
    const std::optional<v1::Frame> frame = read();
    if (!frame || !continues(*frame, frame->data().size(), id, message.size()))
      throw std::logic_error("a wrong frame");
    message += frame->data();
    if (frame->last()) return message;
  }
}

class LocalDriver::LocalCall {
 public:
  LocalCall(LocalDriver& driver, Connection& server, std::shared_ptr<Call> carried)
      : call(std::move(carried)), driver_(driver), server_(server) {
    if (call->needs_new_connection) server.close();
  }

  // Returns whether anything happened.
  bool step() {
    if (is_closed_) return false;
    const Call::Action action = call->next();
    try {
      if (action.step == Call::Step::kSend) send(action.request);
      if (action.step == Call::Step::kEndRequests) stream_->end_writes();
      if (action.step == Call::Step::kReceive) return receive();
    } catch (const Error& error) {
      call->end(error);
    }
    is_closed_ = action.step == Call::Step::kClose;
    return action.step != Call::Step::kWait;
  }

  const std::shared_ptr<Call> call;

 private:
  void send(const std::string& bytes) {
    if (call->method() == Call::Method::kDescribe) {
      response_ = server_.describe(parsed<v1::DescribeRequest>(bytes)).SerializeAsString();
    } else if (call->method() == Call::Method::kCatalog) {
      v1::CatalogResponse response;
      response.set_data(std::string(text_of(server_.catalog(parsed<v1::CatalogRequest>(bytes)))));
      response_ = response.SerializeAsString();
    } else if (call->method() == Call::Method::kEvaluate) {
      response_ = server_.evaluate(parsed<v1::EvaluateRequest>(bytes)).SerializeAsString();
    } else if (call->method() == Call::Method::kProbe) {
      const auto request = parsed<v1::ProbeRequest>(bytes);
      const auto seconds = server_.probe(request.padding().size(), request.reply_bytes());
      if (!seconds) fail(ErrorKind::kUnavailable, "no probes");
      driver_.probed_ +=
          std::chrono::round<TimePoint::duration>(std::chrono::duration<double>(*seconds));
    } else if (auto request = parsed<v1::FetchRequest>(bytes); stream_) {
      stream_->write(std::move(*request.mutable_frame()));
    } else {
      stream_ = server_.fetch(request.open());
    }
  }

  bool receive() {
    if (stream_ && server_.is_silent) return false;
    if (std::optional<v1::Frame> frame = stream_ ? stream_->read() : std::nullopt) {
      v1::FetchResponse response;
      *response.mutable_frame() = std::move(*frame);
      response_ = response.SerializeAsString();
    }
    if (const std::optional<std::string> response = std::exchange(response_, std::nullopt)) {
      call->receive(*response);
    } else {
      call->end(std::nullopt);
    }
    return true;
  }

  LocalDriver& driver_;
  Connection& server_;
  std::unique_ptr<Transport> stream_;
  std::optional<std::string> response_;
  bool is_closed_ = false;
};

std::vector<std::string> LocalDriver::names() const {
  std::vector<std::string> all;
  for (const auto& server : servers_) all.push_back(server->name());
  return all;
}

void LocalDriver::run(Task& task) {
  std::deque<std::optional<LocalCall>> calls(servers_.size());
  while (!task.advance()) {
    bool has_moved = false;
    for (size_t party = 0; party < servers_.size(); ++party) {
      std::optional<LocalCall>& open = calls[party];
      const std::shared_ptr<Call> call = task.call(party);
      if (open && open->call != call) open.reset();
      if (!open && call) open.emplace(*this, *servers_[party], call);
      has_moved |= open && open->step();
    }
    if (has_moved) continue;
    const std::optional<TimePoint> wake_time = task.wake_time();
    if (!wake_time) throw std::logic_error("the task waits for nothing");
    std::this_thread::sleep_for(*wake_time - now());
  }
}

void LocalDriver::disconnect() {
  for (const auto& server : servers_) server->close();
}

}  // namespace blindfetch::testing
