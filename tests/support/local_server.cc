#include "tests/support/local_server.h"

#include <deque>
#include <utility>

#include "base/spool.h"
#include "kernels/cpu/cpu_device.h"
#include "schemes/api/scheme_client.h"
#include "schemes/dj/tree/params.h"
#include "schemes/multiserver/cip/params.h"
#include "server/evaluation.h"

namespace blindfetch::testing {

DeviceChoice plain_cpu() {
  return {[] { return make_cpu_device(2); }, nullptr};
}

class LocalServer::Stream final : public Transport {
 public:
  Stream(Tap& server, std::unique_ptr<ServerStream> server_stream)
      : server_(server), server_stream_(std::move(server_stream)) {
    if (auto preamble = server_stream_->start()) outgoing_.push_back(std::move(*preamble));
  }
  ~Stream() override { server_.note("drop"); }

  void write(v1::Frame frame) override {
    // A real server would stop reading here, and the two could wait on each other for ever.
    if (unanswered_ >= server_stream_->window())
      throw std::logic_error("the client passed its window");
    if (server_.on_request) server_.on_request(frame);
    note("up", frame);
    if (auto reply = server_stream_->receive(frame)) {
      outgoing_.push_back(std::move(*reply));
      ++unanswered_;
    }
  }

  void end_writes() override {
    server_.note("end");
    server_stream_->end();
    ended_ = true;
  }

  std::optional<v1::Frame> read() override {
    if (server_.before_read) server_.before_read();
    if (outgoing_.empty()) {
      if (!ended_) throw std::logic_error("the client waits for a reply that it did not ask for");
      return std::nullopt;
    }
    v1::Frame frame = outgoing_.front().next_frame();
    if (frame.last()) outgoing_.pop_front();
    if (frame.last() && frame.kind() != v1::KIND_PREAMBLE) --unanswered_;
    if (server_.on_response) server_.on_response(frame);
    note("down", frame);
    return frame;
  }

 private:
  void note(const char* direction, const v1::Frame& frame) {
    server_.note(concat(direction, ' ', frame.kind(), ' ', frame.query(), ' ', frame.offset(), '+',
                        frame.data().size(), frame.last() ? " last" : ""));
  }

  Tap& server_;
  std::unique_ptr<ServerStream> server_stream_;
  std::deque<Outgoing> outgoing_;
  size_t unanswered_ = 0;
  bool ended_ = false;
};

class LocalServer::Twin final : public Connection {
 public:
  explicit Twin(const DatabaseRegistry& registry) : registry_(registry) {}

  v1::DescribeResponse describe(const v1::DescribeRequest& request) override {
    return registry_.describe(request);
  }
  Bytes catalog(const v1::CatalogRequest& request) override {
    return registry_.catalog(request).all();
  }
  std::unique_ptr<Transport> fetch(const v1::Open& open) override {
    return std::make_unique<Stream>(tap_, registry_.open(open));
  }

 private:
  const DatabaseRegistry& registry_;
  Tap tap_;
};

Connections LocalServer::parties() {
  Connections all{borrowed(*this)};
  for (const v1::DescribeResponse all_described = registry.describe();
       const v1::Database& database : all_described.databases()) {
    while (all.size() < least_threat_model(database.offers(0)).parties) {
      all.push_back(std::make_shared<Twin>(is_numbered_ ? second_party : registry));
    }
  }
  return all;
}

void LocalServer::publish(const Snapshot& database, const std::vector<std::string>& schemes,
                          SchemeOptions options) {
  const std::vector<ServerScheme> named = named_schemes(schemes, options);
  if (!options.has(cip::kPoolOption)) options.set({cip::kPoolOption, 4});
  if (!options.has(tree::kModulusBitsOption)) options.set({tree::kModulusBitsOption, 256});
  const bool is_tree = find_client_scheme(schemes[0])->must_be_named;
  is_weak = is_tree && options.number(tree::kModulusBitsOption) < 3072U;
  scheme_to_name = is_tree ? schemes[0] : "";
  is_numbered_ = options.party == 0 && std::ranges::any_of(named, &ServerScheme::several_parties);
  if (is_numbered_) {
    options.party = options.parties = 2;
    second_party.publish("test", database, {named, options}, {{}, database.delta != nullptr});
    options.party = 1;
  }
  registry.publish("test", database, {named, options}, {cache_folder, database.delta != nullptr});
}

Bytes LocalServer::catalog(const v1::CatalogRequest& request) {
  note("catalog");
  Bytes bytes = registry.catalog(request).all();
  if (on_catalog) on_catalog(bytes);
  return bytes;
}

v1::DescribeResponse LocalServer::describe(const v1::DescribeRequest& request) {
  note("describe");
  v1::DescribeResponse response = registry.describe(request);
  if (on_describe) on_describe(response);
  return response;
}

std::unique_ptr<Transport> LocalServer::fetch(const v1::Open& open) {
  note(concat("open ", open.offer().scheme(), ' ', open.ByteSizeLong()));
  if (open.batch()) ++batches_opened;
  return std::make_unique<Stream>(*this, registry.open(open));
}

v1::EvaluateResponse LocalServer::evaluate(const v1::EvaluateRequest& request) {
  note(concat("evaluate ", count_keys(request, registry.secret().get()), ' ', request.more()));
  v1::EvaluateResponse response = evaluate_keys(request, *registry.secret());
  if (on_evaluate) on_evaluate(request, response);
  return response;
}

std::vector<std::string> Tap::take_transcript() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(transcript_, {});
}

void Tap::note(std::string event) {
  const std::scoped_lock lock(mutex_);
  transcript_.push_back(std::move(event));
}

void await(const std::function<bool()>& condition) {
  for (size_t tries = 0; !condition(); ++tries) {
    if (tries == 12000) throw std::runtime_error("a condition never came about");
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

Fetched get(Driver& driver, const std::vector<std::string>& keys, LookupOptions options) {
  options.make_store = Spool::factory();
  Fetched fetched;
  fetched.stats =
      look_up(driver, options, keys, [&](const auto&, const auto&, const Answer& answer) {
        fetched.answers.push_back(kept(answer));
      });
  return fetched;
}

}  // namespace blindfetch::testing
