// Many streams at once: the threads that they take, and how they share the queue.
#include <grpcpp/create_channel.h>
#include <gtest/gtest.h>

#include <future>

#include "blindfetch/v1/pir.grpc.pb.h"
#include "schemes/api/scheme_client.h"
#include "schemes/lwe/params.h"
#include "server/network_server.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/remote_server.h"

namespace blindfetch::testing {
namespace {

using namespace std::chrono_literals;

class Crowd : public ::testing::Test {
 protected:
  static constexpr uint64_t kQueue = 32 * kMiB;

  void start(const ServiceLimits& limits = {}, const std::string& scheme = "lwe") {
    local_.publish(database_, {scheme});
    server_ = std::make_unique<NetworkServer>(Address{"127.0.0.1", 0}, local_.registry,
                                              ServiceOptions{limits});
    server_->start_serving();
    const v1::Database described = local_.describe({}).databases(0);
    open_ = open_message(described, described.offers(0));
  }

  // Each is on a connection that has room for it.
  Transport& open_stream() {
    if (streams_.size() % 100 == 0) connections_.push_back(connect(server_->address()));
    return *streams_.emplace_back(connections_.back()->fetch(open_));
  }

  Bytes query() const {
    return Bytes(
        lwe::Params::parse(database_->manifest(), open_.offer().parameters()).query_bytes());
  }

  // Sends all its queries before it reads, behind so small a window that the preamble is stuck.
  std::unique_ptr<grpc::ClientReaderWriter<v1::FetchRequest, v1::FetchResponse>> unread_stream(
      size_t queries) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 1024);
    stub_ = v1::Pir::NewStub(grpc::CreateCustomChannel(
        server_->address().to_string(), grpc::InsecureChannelCredentials(), arguments));
    auto stream = stub_->Fetch(&context_);
    v1::FetchRequest request;
    *request.mutable_open() = open_;
    EXPECT_TRUE(stream->Write(request));
    const Bytes bytes = query();
    for (uint32_t number = 0; number < queries; ++number) {
      *request.mutable_frame() = FrameSlice({number, v1::KIND_QUERY}, 0, bytes.size()).frame;
      request.mutable_frame()->set_data(bytes.data(), bytes.size());
      EXPECT_TRUE(stream->Write(request));
    }
    stream->WritesDone();
    return stream;
  }

  static size_t count_threads() {
    return static_cast<size_t>(
        std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task")));
  }

  SharedDatabase database_ = build("t.csv", numbered_csv(3000));
  LocalServer local_{plain_cpu(), {}, {kQueue}};
  std::unique_ptr<NetworkServer> server_;
  v1::Open open_;
  std::vector<std::unique_ptr<Connection>> connections_;
  std::vector<std::unique_ptr<Transport>> streams_;
  std::unique_ptr<v1::Pir::Stub> stub_;
  grpc::ClientContext context_;
};

TEST_F(Crowd, OpenStreamsTakeNoThreadsAndKeepNobodyOut) {
  start({.idle = 5min});
  open_stream().read();
  const size_t before = count_threads();
  while (streams_.size() < 1000) open_stream().read();
  EXPECT_LT(count_threads(), before + 50);  // gRPC starts a few of its own
  EXPECT_EQ(local_.batcher.queued_bytes(), 0);
  EXPECT_TRUE(get(*driver_for(server_->address()), {"key1"}).answers[0].found);
}

TEST_F(Crowd, BulkClientsAreSlowedDownAndAllFinish) {
  start();
  std::vector<std::string> keys;
  while (keys.size() < 64) keys.push_back(concat("key", keys.size()));
  // These leave room for one such client.
  const auto others = local_.batcher.queue().claim(kQueue / 16 * 3, Urgency::kReadAhead, 0);
  ASSERT_GT(2 * keys.size() * query().size(), kQueue / 16);
  std::optional<Batcher::DeviceLock> hold = local_.batcher.lock_devices();
  std::vector<std::future<Fetched>> bulk;
  while (bulk.size() < 5) {
    bulk.push_back(std::async(std::launch::async, [&] {
      return get(*driver_for(server_->address()), keys, {.patience = {}});
    }));
  }
  await([&] { return local_.batcher.queued_bytes() > (kQueue / 4) + kStreamWindowBytes; });
  // One more query gets in at once, although those clients wait.
  const size_t queued = local_.batcher.queued_stripes();
  EXPECT_LT(queued, 2 * keys.size());
  open_stream().send({0, v1::KIND_QUERY}, query());
  await([&] { return local_.batcher.queued_stripes() > queued; });
  EXPECT_LE(local_.batcher.queued_bytes(), kQueue);
  hold.reset();
  for (auto& client : bulk) {
    for (const KeptAnswer& answer : client.get().answers) EXPECT_TRUE(answer.found);
  }
}

TEST_F(Crowd, SingleQueriesWaitForRoomAndOnlyTheExcessIsRefused) {
  start({.idle = 5min});
  const Bytes one = query();
  const size_t count = (kQueue / one.size()) + 20;
  std::optional<Batcher::DeviceLock> hold = local_.batcher.lock_devices();
  while (streams_.size() < count) {
    Transport& stream = open_stream();
    stream.read();
    stream.send({0, v1::KIND_QUERY}, one);
    EXPECT_LE(local_.batcher.queued_bytes(), kQueue);
  }
  EXPECT_THAT([&] { streams_.back()->read(); }, fails(ErrorKind::kUnavailable, "queue is full"));
  streams_.pop_back();
  const size_t admitted = local_.batcher.queued_stripes();
  hold.reset();
  size_t answered = 0;
  for (const auto& stream : streams_) {
    try {
      answered += stream->read() ? 1 : 0;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("queue is full"));
    }
  }
  EXPECT_GE(answered, admitted + (kQueue / 8 * 3 / one.size()));
}

TEST_F(Crowd, AStreamThatGetsNoRoomIsToldToTryAgain) {
  start({.idle = 3s});
  const auto full = local_.batcher.queue().claim(kQueue, Urgency::kQuery, 0);
  Transport& stream = open_stream();
  stream.read();
  stream.send({0, v1::KIND_QUERY}, query());
  EXPECT_THAT([&] { stream.read(); }, fails(ErrorKind::kUnavailable, "queue is full"));
}

TEST_F(Crowd, AFloodPastGrpcsOwnLimitCostsOnlyItsStreams) {
  start({.idle = 5min, .buffer_bytes = 4 * kMiB});
  const Bytes one = query();
  {
    const auto full = local_.batcher.queue().claim(kQueue, Urgency::kQuery, 0);
    size_t cut = 0;
    while (streams_.size() < 2 * kQueue / one.size() && cut < 20) {
      try {
        Transport& stream = open_stream();
        stream.read();
        stream.send({0, v1::KIND_QUERY}, one);
      } catch (const Error&) {
        ++cut;
      }
    }
    streams_.clear();
  }
  await([&] { return local_.batcher.queued_bytes() == 0; });
  EXPECT_TRUE(get(*driver_for(server_->address()), {"key1"}).answers[0].found);
}

TEST_F(Crowd, AStreamWhoseClientReadsNothingYetIsStillRead) {
  start();
  const auto bulk = local_.batcher.queue().claim(kQueue / 4, Urgency::kReadAhead, 0);
  const auto stream = unread_stream(8);
  await([&] {
    return local_.batcher.queued_bytes() >= (kQueue / 4) + (8 * query().size()) &&
           local_.batcher.queued_bytes() < (kQueue / 4) + kStreamWindowBytes;
  });
  size_t responses = 0;
  for (v1::FetchResponse response; stream->Read(&response);) ++responses;
  EXPECT_EQ(responses, 9);
  EXPECT_TRUE(stream->Finish().ok());
}

TEST_F(Crowd, AClientThatOnlyWritesIsStillToldOfARefusal) {
  start({.idle = 3s});
  const auto full = local_.batcher.queue().claim(kQueue / 8 * 3, Urgency::kSetup, 0);
  const auto stream = unread_stream(3 * kStreamWindowBytes / query().size());
  for (v1::FetchResponse response; stream->Read(&response);) {
  }
  EXPECT_EQ(stream->Finish().error_message(), "the server's queue is full");
}

TEST_F(Crowd, HybridStreamsTakeTheRoomForTheirKeysWithThatOfTheirBlocks) {
  local_.publish(build_array(random_bytes(4 * kMiB), 256), {"hybrid"});
  std::optional<uint64_t> with_blocks;
  Reservation rest;
  local_.on_request = [&](v1::Frame& frame) {
    if (frame.kind() != v1::KIND_KEYS || with_blocks) return;
    with_blocks = local_.batcher.queued_bytes();
    rest = local_.batcher.queue()
               .claim(kQueue / 8 * 3 - *with_blocks, Urgency::kSetup, 0)
               ->room.poll([] {})
               .value_or(Reservation());
    EXPECT_EQ(local_.batcher.queued_bytes(), kQueue / 8 * 3);
  };
  EXPECT_TRUE(get(local_, {"1"}).answers[0].found);
  EXPECT_TRUE(with_blocks);
}

TEST_F(Crowd, DownloadsHoldNoMoreThanTheQueueAllows) {
  database_ = build_array(random_bytes(40 * kMiB), 4096);
  start({}, "trivial");
  while (streams_.size() < 16) open_stream();
  await([&] { return local_.batcher.queued_bytes() > 7 * kMiB; });
  std::this_thread::sleep_for(200ms);
  EXPECT_LE(local_.batcher.queued_bytes(), kQueue / 4);
  streams_.erase(streams_.begin(), streams_.end() - 1);
  EXPECT_EQ(streams_[0]->receive({0, v1::KIND_PREAMBLE}).size(),
            database_bytes(database_->manifest()));
}

}  // namespace
}  // namespace blindfetch::testing
