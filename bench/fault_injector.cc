#include "bench/fault_injector.h"

#include <algorithm>
#include <random>

#include "base/error.h"
#include "blindfetch/v1/pir.pb.h"

namespace blindfetch::bench {
namespace {

enum class Fault : uint8_t {
  kHangUpEarly,
  kHangUpWaiting,
  kCut,
  kLengthen,
  kNoise,
  kMisplace,
  kWrongKind,
  kCount
};

class BrokenStream final : public Call {
 public:
  BrokenStream(std::shared_ptr<Call> real, uint64_t seed)
      : Call(Method::kFetch),
        real_(std::move(real)),
        random_(seed),
        fault_(static_cast<Fault>(random_() % static_cast<uint64_t>(Fault::kCount))) {
    needs_new_connection = real_->needs_new_connection;
  }

  bool wraps(const std::shared_ptr<Call>& call) const { return call == real_; }

  // Fails the real call once the server has ended the stream, with whatever status.
  void pass_on_end() {
    try {
      if (is_done()) hang_up();
    } catch (const Error&) {
      hang_up();
    }
  }

 private:
  Action next_action() override {
    if (is_draining_) return {Step::kReceive};
    if (has_sent_frame_ && fault_ == Fault::kHangUpEarly) return hang_up();
    Action action = real_->next();
    if (action.step == Step::kSend) damage(action.request);
    if (action.step != Step::kReceive) return action;
    if (fault_ == Fault::kHangUpWaiting) return hang_up();
    // The server may be waiting for what was never sent, so it is told that nothing more will come.
    is_draining_ = true;
    return {Step::kEndRequests};
  }

  bool on_response(std::string_view /*response*/) override { return true; }

  Action hang_up() {
    real_->end(Error(ErrorKind::kUnavailable, "it hung up on purpose"));
    return {Step::kClose};
  }

  void damage(std::string& bytes) {
    v1::FetchRequest request;
    if (!request.ParseFromString(bytes) || !request.has_frame()) return;
    v1::Frame& frame = *request.mutable_frame();
    std::string& data = *frame.mutable_data();
    if (fault_ == Fault::kHangUpEarly) frame.set_last(false);
    if (fault_ == Fault::kCut) data.resize(random_() % (data.size() + 1));
    if (fault_ == Fault::kLengthen) data.resize(data.size() + 1 + (random_() % 100'000));
    if (fault_ == Fault::kNoise) {
      std::ranges::generate(data, [&] { return static_cast<char>(random_()); });
    }
    if (fault_ == Fault::kMisplace) frame.set_offset(random_());
    if (fault_ == Fault::kWrongKind) frame.set_kind(static_cast<v1::Kind>(random_() % 10));
    bytes = request.SerializeAsString();
    has_sent_frame_ = true;
  }

  std::shared_ptr<Call> real_;
  std::mt19937_64 random_;
  Fault fault_;
  bool has_sent_frame_ = false;
  bool is_draining_ = false;
};

// The same task, with a broken stream in the place of each of its own.
class BrokenTask final : public Task {
 public:
  BrokenTask(Task& real, size_t parties, std::mt19937_64& random)
      : real_(real), random_(random), streams_(parties) {}

  bool advance() override {
    for (const std::shared_ptr<BrokenStream>& stream : streams_) {
      if (stream) stream->pass_on_end();
    }
    const bool is_finished = real_.advance();
    for (size_t party = 0; party < streams_.size(); ++party) {
      const std::shared_ptr<Call> call = real_.call(party);
      if (!call || call->method() != Call::Method::kFetch) {
        streams_[party] = nullptr;
      } else if (!streams_[party] || !streams_[party]->wraps(call)) {
        streams_[party] = std::make_shared<BrokenStream>(call, random_());
      }
    }
    return is_finished;
  }

  std::shared_ptr<Call> call(size_t party) const override {
    return streams_[party] ? streams_[party] : real_.call(party);
  }
  std::optional<TimePoint> wake_time() const override { return real_.wake_time(); }

 private:
  Task& real_;
  std::mt19937_64& random_;
  std::vector<std::shared_ptr<BrokenStream>> streams_;
};

class FaultInjector final : public Driver {
 public:
  FaultInjector(std::unique_ptr<Driver> real, uint64_t seed)
      : real_(std::move(real)), random_(seed) {}

  std::vector<std::string> names() const override { return real_->names(); }
  void disconnect() override { real_->disconnect(); }

  void run(Task& task) override {
    BrokenTask broken(task, names().size(), random_);
    real_->run(broken);
  }

 private:
  std::unique_ptr<Driver> real_;
  std::mt19937_64 random_;
};

}  // namespace

std::unique_ptr<Driver> with_faults(std::unique_ptr<Driver> real, uint64_t seed) {
  return std::make_unique<FaultInjector>(std::move(real), seed);
}

}  // namespace blindfetch::bench
