#include "bench/served/replayer.h"

#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <future>

#include "base/bytes.h"
#include "base/thread_pool.h"

namespace blindfetch::bench {
namespace {

// A server allows 128. One thread at a time works on a connection, so fewer spread the work better.
constexpr size_t kStreamsOnAConnection = 32;

bool has_bytes(const grpc::ByteBuffer& buffer, std::string_view bytes) {
  std::vector<grpc::Slice> slices;
  if (!buffer.Dump(&slices).ok()) return false;
  for (const grpc::Slice& slice : slices) {
    if (!bytes.starts_with(text_of(ByteView(slice.begin(), slice.size())))) return false;
    bytes.remove_prefix(slice.size());
  }
  return bytes.empty();
}

// One thread's streams during one run, on a completion queue of their own.
class ReplayLoop {
 public:
  using Clock = Replayed::Clock;

  ReplayLoop(std::span<Endpoint> connections, std::span<const Recording> recordings, bool compares,
             Clock::time_point until)
      : connections_(connections), compares_(compares), until_(until) {
    for (Endpoint& connection : connections) stubs_.emplace_back(connection.channel());
    for (const Recording& recording : recordings) scripts_.emplace_back(recording);
  }

  Replayed run(size_t count) {
    std::vector<Replay> replays(count);
    result_.first_start = Clock::now();
    for (size_t i = 0; i < count; ++i) {
      replays[i].connection = i % connections_.size();
      start(replays[i]);
    }
    const auto patience = connections_[0].stream_timeout() + scripts_[0].recording->extra_patience;
    while (open_ > 0) {
      void* tag = nullptr;
      bool ok = false;
      if (queue_.AsyncNext(&tag, &ok, Endpoint::Clock::now() + patience) ==
          grpc::CompletionQueue::GOT_EVENT) {
        advance(*static_cast<Replay*>(tag), ok);
        continue;
      }
      note_failure({ErrorKind::kUnavailable, concat("the server has been silent for ",
                                                    patience / std::chrono::seconds(1), " s")});
      for (Replay& replay : replays) replay.cancel();
    }
    if (failure_) throw Error(*failure_);
    return std::move(result_);
  }

 private:
  // A recording, with its requests ready for gRPC, which neither copies nor frees their bytes.
  struct Script {
    explicit Script(const Recording& recorded) : recording(&recorded) {
      for (const Recording::Message& message : recorded.messages) {
        if (message.is_request) last_request = buffers.size();
        const grpc::Slice slice(message.bytes.data(), message.bytes.size(),
                                grpc::Slice::STATIC_SLICE);
        buffers.emplace_back(&slice, 1);
      }
    }

    const Recording* recording;
    std::vector<grpc::ByteBuffer> buffers;  // for each message
    size_t last_request = 0;
  };

  // A look-up in progress. It has one operation in progress, whose tag is its address.
  struct Replay {
    enum class Operation : uint8_t { kWrite, kRead, kFinish };

    void cancel() {
      if (context) context->TryCancel();
    }

    size_t connection = 0;
    const Script* script = nullptr;
    size_t position = 0;  // among the script's messages
    bool is_compared = false;
    Operation pending = Operation::kWrite;
    Clock::time_point start;
    std::optional<grpc::ClientContext> context;
    std::unique_ptr<grpc::GenericClientAsyncReaderWriter>
        stream;  // it lies in the context's memory
    grpc::ByteBuffer response;
    grpc::Status status;
  };

  void start(Replay& replay) {
    // The second term makes the comparisons fall on every recording in turn.
    replay.script = &scripts_[(started_ + (started_ / Replayer::kComparedOneIn)) % scripts_.size()];
    replay.is_compared = compares_ && started_ % Replayer::kComparedOneIn == 0;
    replay.position = 0;
    replay.start = Clock::now();
    replay.stream = nullptr;
    grpc::ClientContext& context = replay.context.emplace();
    // The headers then go with the first request, and starting the call has no tag of its own.
    context.set_initial_metadata_corked(true);
    replay.stream = stubs_[replay.connection].PrepareCall(&context, method_, &queue_);
    replay.stream->StartCall(nullptr);
    ++started_;
    ++open_;
    send_or_read(replay);
  }

  // The read after the last message checks that the server has nothing more to say.
  static void send_or_read(Replay& replay) {
    const Script& script = *replay.script;
    if (replay.position > script.last_request ||
        !script.recording->messages[replay.position].is_request) {
      replay.pending = Replay::Operation::kRead;
      replay.stream->Read(&replay.response, &replay);
      return;
    }
    replay.pending = Replay::Operation::kWrite;
    if (replay.position == script.last_request) {
      replay.stream->WriteLast(script.buffers[replay.position], {}, &replay);
    } else {
      replay.stream->Write(script.buffers[replay.position], &replay);
    }
  }

  // A failed write is passed over: a server may answer and close before the write is reported, and
  // any other cause shows in the responses or in the status.
  void advance(Replay& replay, bool ok) {
    if (replay.pending == Replay::Operation::kFinish) {
      finish(replay);
    } else if (replay.pending == Replay::Operation::kRead && !ok) {
      replay.pending = Replay::Operation::kFinish;
      replay.stream->Finish(&replay.status, &replay);
    } else {
      if (replay.pending == Replay::Operation::kRead) check_response(replay);
      ++replay.position;
      send_or_read(replay);
    }
  }

  void check_response(Replay& replay) {
    const std::vector<Recording::Message>& messages = replay.script->recording->messages;
    if (replay.position >= messages.size()) {
      note_wrong("has more responses than its recording");
      replay.cancel();
    } else if (const std::string& recorded = messages[replay.position].bytes;
               replay.response.Length() != recorded.size()) {
      note_wrong(concat("has a response of ", replay.response.Length(), " bytes in place of ",
                        recorded.size()));
    } else if (replay.is_compared && !has_bytes(replay.response, recorded)) {
      note_wrong("has a response that differs from its recording");
    }
    replay.response.Clear();
  }

  void finish(Replay& replay) {
    --open_;
    if (!replay.status.ok()) {
      const Error cause = connections_[replay.connection].error_of(replay.status);
      note_failure({cause.kind(), concat("a replayed look-up failed: ", cause.what())});
    } else if (replay.position < replay.script->buffers.size()) {
      note_wrong("has fewer responses than its recording");
    }
    const Clock::time_point now = Clock::now();
    result_.latencies.push_back(std::chrono::duration<double>(now - replay.start).count());
    result_.compared += replay.is_compared ? 1 : 0;
    result_.last_finish = now;
    if (now < until_ && !failure_) start(replay);
  }

  void note_wrong(const std::string& how) {
    note_failure({ErrorKind::kVerification, "a replayed look-up came back wrong: it " + how});
  }

  // gRPC uses a stream's memory until its operation is back, so the loop ends before it throws.
  void note_failure(const Error& error) {
    if (!failure_) failure_ = error;
  }

  const std::string method_ = "/blindfetch.v1.Pir/Fetch";
  std::span<Endpoint> connections_;
  bool compares_;
  Clock::time_point until_;
  std::vector<grpc::GenericStub> stubs_;  // for each connection
  std::vector<Script> scripts_;
  grpc::CompletionQueue queue_;
  size_t started_ = 0;
  size_t open_ = 0;
  Replayed result_;
  std::optional<Error> failure_;
};

}  // namespace

Replayer::Replayer(const Address& server, std::span<const Recording> recordings, size_t streams)
    : recordings_(recordings),
      streams_(streams),
      connections_(std::min(streams, std::clamp<size_t>(available_threads() / 2, 1, 8))) {
  const size_t each = divide_up(streams, connections_.size() * kStreamsOnAConnection);
  for (std::vector<Endpoint>& own : connections_) {
    while (own.size() < each) {
      Endpoint& connection = own.emplace_back(server, ConnectionOptions{});
      if (!connection.channel()->WaitForConnected(Endpoint::Clock::now() +
                                                  connection.describe_timeout())) {
        fail(ErrorKind::kUnavailable, "cannot make enough connections to ", connection.name(),
             " for ", streams, " streams");
      }
    }
  }
}

Replayed Replayer::run(double seconds, bool compares) {
  const auto until = Replayed::Clock::now() + std::chrono::ceil<Replayed::Clock::duration>(
                                                  std::chrono::duration<double>(seconds));
  const size_t threads = connections_.size();
  std::vector<std::future<Replayed>> parts;
  parts.reserve(threads);
  for (size_t thread = 0; thread < threads; ++thread) {
    parts.push_back(std::async(std::launch::async, [=, this] {
      return ReplayLoop(connections_[thread], recordings_, compares, until)
          .run((streams_ + thread) / threads);
    }));
  }
  Replayed all;
  for (std::future<Replayed>& part : parts) {
    const Replayed one = part.get();
    all.latencies.insert(all.latencies.end(), one.latencies.begin(), one.latencies.end());
    all.compared += one.compared;
    all.first_start = std::min(all.first_start, one.first_start);
    all.last_finish = std::max(all.last_finish, one.last_finish);
  }
  return all;
}

}  // namespace blindfetch::bench
