#include "bench/fault_injector.h"

#include <algorithm>
#include <random>

#include "base/error.h"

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

[[noreturn]] void hang_up() { fail(ErrorKind::kUnavailable, "it hung up on purpose"); }

class BrokenStream final : public Transport {
 public:
  BrokenStream(std::unique_ptr<Transport> real, uint64_t seed)
      : real_(std::move(real)),
        random_(seed),
        fault_(static_cast<Fault>(random_() % static_cast<uint64_t>(Fault::kCount))) {}

  void write(v1::Frame frame) override {
    std::string& data = *frame.mutable_data();
    if (fault_ == Fault::kHangUpEarly) frame.set_last(false);
    if (fault_ == Fault::kCut) data.resize(random_() % (data.size() + 1));
    if (fault_ == Fault::kLengthen) data.resize(data.size() + 1 + (random_() % 100'000));
    if (fault_ == Fault::kNoise)
      std::ranges::generate(data, [&] { return static_cast<char>(random_()); });
    if (fault_ == Fault::kMisplace) frame.set_offset(random_());
    if (fault_ == Fault::kWrongKind) frame.set_kind(static_cast<v1::Kind>(random_() % 10));
    real_->write(std::move(frame));
    if (fault_ == Fault::kHangUpEarly) hang_up();
  }

  void end_writes() override { real_->end_writes(); }

  // The server may be waiting for what was never sent, so it is told that nothing more will come.
  std::optional<v1::Frame> read() override {
    if (fault_ != Fault::kHangUpWaiting) {
      real_->end_writes();
      while (real_->read()) {
      }
    }
    hang_up();
  }

 private:
  std::unique_ptr<Transport> real_;
  std::mt19937_64 random_;
  Fault fault_;
};

class FaultInjector final : public Connection {
 public:
  FaultInjector(std::shared_ptr<Connection> real, uint64_t seed)
      : real_(std::move(real)), random_(seed) {}

  v1::DescribeResponse describe(const v1::DescribeRequest& request) override {
    return real_->describe(request);
  }
  void catalog(const v1::CatalogRequest& request,
               const std::function<void(ByteView)>& take) override {
    real_->catalog(request, take);
  }
  std::unique_ptr<Transport> fetch(const v1::Open& open) override {
    return std::make_unique<BrokenStream>(real_->fetch(open), random_());
  }
  void interrupt() override { real_->interrupt(); }
  void close() override { real_->close(); }

 private:
  std::shared_ptr<Connection> real_;
  std::mt19937_64 random_;
};

}  // namespace

std::shared_ptr<Connection> sabotaged(std::shared_ptr<Connection> server, uint64_t seed) {
  return std::make_shared<FaultInjector>(std::move(server), seed);
}

}  // namespace blindfetch::bench
