#include "bench/served/load_process.h"

#include <algorithm>
#include <future>

#include "base/stopwatch.h"
#include "bench/served/recording_client.h"
#include "bench/served/replayer.h"
#include "rpc/quiet_grpc.h"
#include "server/listener.h"

namespace blindfetch::bench {
namespace {

// The forked process's side. It has a function for each of LoadProcess's.
class LoadClients {
 public:
  Json answer(const Json& request) {
    if (request.at("call") == "record") return record(request.at("servers"), request.at("checks"));
    if (request.at("call") == "run") return run(request.at("is_real"), request.at("seconds"));
    connect(Address::parse(request.at("null_server").get<std::string>()), request.at("streams"));
    return nullptr;
  }

 private:
  using Clock = Replayed::Clock;

  Json record(const std::vector<std::string>& servers, bool checks) {
    constexpr size_t kMostRecordings = 8;
    constexpr double kEnoughSeconds = 2;
    constexpr uint64_t kEnoughBytes = 64 * kMiB;
    quiet_grpc();
    raise_descriptor_limit();
    first_party_ = Address::parse(servers[0]);
    checks_ = checks;
    client_ = std::make_unique<RecordingClient>(servers, checks);
    const Stopwatch watch;
    do {
      recordings_.push_back(client_->look_up());
    } while (recordings_.size() < kMostRecordings && watch.seconds() < kEnoughSeconds &&
             recordings_.size() * recordings_[0].traffic.total() < kEnoughBytes);

    // A schedule fixes the sizes, so any recording gives the shape of all.
    const Recording& first = recordings_[0];
    Json responses = Json::array();
    for (const Recording::Message& message : first.messages) {
      if (!message.is_request) responses.push_back({message.bytes.size(), message.after_requests});
    }
    return {{"requests", first.messages.size() - responses.size()},
            {"responses", responses},
            {"up", first.traffic.up},
            {"down", first.traffic.down}};
  }

  void connect(const Address& null_server, size_t streams) {
    to_real_ = std::make_unique<Replayer>(first_party_, recordings_, streams);
    to_null_ = std::make_unique<Replayer>(null_server, recordings_, streams);
  }

  Json run(bool is_real, double seconds) {
    const bool checks = is_real && checks_;
    const bool compares = checks && !client_->has_handshake();
    Replayer& replayer = is_real ? *to_real_ : *to_null_;
    std::future<Replayed> replaying =
        std::async(std::launch::async, [&] { return replayer.run(seconds, compares); });
    // This is the only check of a scheme with a handshake. It pauses between look-ups, so that it
    // adds little to the load.
    std::vector<Clock::time_point> fresh_finishes;
    while (checks) {
      client_->look_up();
      fresh_finishes.push_back(Clock::now());
      if (replaying.wait_for(std::chrono::milliseconds(250)) == std::future_status::ready) break;
    }
    const Replayed replayed = replaying.get();
    const auto fresh_within = static_cast<size_t>(
        std::ranges::upper_bound(fresh_finishes, replayed.last_finish) - fresh_finishes.begin());
    const std::chrono::duration<double> elapsed = replayed.last_finish - replayed.first_start;
    return {{"lookups", replayed.latencies.size() + fresh_within},
            {"seconds", elapsed.count()},
            {"latencies", replayed.latencies},
            {"checked", replayed.compared + fresh_finishes.size()}};
  }

  Address first_party_;
  bool checks_ = false;
  std::unique_ptr<RecordingClient> client_;
  std::vector<Recording> recordings_;
  std::unique_ptr<Replayer> to_real_;
  std::unique_ptr<Replayer> to_null_;
};

}  // namespace

LoadProcess::LoadProcess()
    : process_("the load process", [clients = std::make_shared<LoadClients>()](
                                       const Json& request) { return clients->answer(request); }) {}

LoadProcess::Recorded LoadProcess::record(const std::vector<std::string>& servers, bool checks) {
  const Json answer = process_.ask({{"call", "record"}, {"servers", servers}, {"checks", checks}});
  Recorded recorded{.shape = {.requests = answer.at("requests")},
                    .traffic = {answer.at("up"), answer.at("down")}};
  for (const Json& response : answer.at("responses")) {
    recorded.shape.responses.push_back({response.at(0), response.at(1)});
  }
  return recorded;
}

void LoadProcess::connect(const Address& null_server, size_t streams) {
  process_.ask(
      {{"call", "connect"}, {"null_server", null_server.to_string()}, {"streams", streams}});
}

LoadProcess::Run LoadProcess::run(Target target, double seconds,
                                  const std::function<void()>& while_waiting) {
  const Json answer = process_.ask(
      {{"call", "run"}, {"is_real", target == Target::kReal}, {"seconds", seconds}}, while_waiting);
  return {answer.at("lookups"), answer.at("seconds"),
          answer.at("latencies").get<std::vector<double>>(), answer.at("checked")};
}

}  // namespace blindfetch::bench
