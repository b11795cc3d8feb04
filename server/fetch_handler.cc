#include "server/fetch_handler.h"

#include "proto/parse.h"

namespace blindfetch {

FetchRequestView::FetchRequestView(std::span<const ByteView> pieces) : frame_(view_frame(pieces)) {
  for (const ByteView piece : pieces) wire_bytes_ += piece.size();
  if (frame_) return;
  std::string whole;
  for (const ByteView piece : pieces) whole += text_of(piece);
  v1::FetchRequest request;
  if (!parse_quietly(whole, request)) {
    fail(ErrorKind::kInput, "malformed query: a request is not a FetchRequest");
  }
  request.DiscardUnknownFields();
  parsed_.CopyFrom(request);  // a copy has none of their memory
  if (parsed_.has_frame()) frame_ = FrameView::of(parsed_.frame());
}

FetchHandler::~FetchHandler() {
  outgoing_.clear();
  // The last stream of a replaced version frees that version, which takes too long for this thread.
  if (expiry() != Clock::time_point::max()) {
    service_.background().post([last = std::shared_ptr(std::move(stream_))] {});
  }
}

bool FetchHandler::poll_take(const FetchRequestView& request, Urgency further,
                             uint64_t unread_bytes, const Waker& wake) {
  if (stream_ ? request.frame() == nullptr : request.open() == nullptr) {
    fail(ErrorKind::kInput, "malformed query: a stream is one Open, then frames");
  }
  if (!stream_) {
    take_open(*request.open());
  } else if (!poll_take_frame(*request.frame(), unanswered_ == 0 ? Urgency::kQuery : further,
                              unread_bytes, wake)) {
    return false;
  }
  traffic_.up += request.wire_bytes();
  return true;
}

void FetchHandler::take_open(const v1::Open& open) {
  stream_ = service_.registry().open(open, flow_);
  open_.set_database(open.database());
  open_.set_version(open.version());
  open_.mutable_offer()->set_scheme(open.offer().scheme());
  has_progress_ = true;
  if (auto preamble = stream_->start()) outgoing_.push_back(std::move(*preamble));
}

bool FetchHandler::poll_take_frame(const FrameView& frame, Urgency urgency, uint64_t unread_bytes,
                                   const Waker& wake) {
  const bool starts_query = frame.header.kind() == v1::KIND_QUERY && frame.header.offset() == 0;
  if (const size_t most = service_.limits().queries; starts_query && queries_ == most) {
    throw OverLimit("queries", concat("a stream may have at most ", most, " queries"));
  }
  if (!stream_->poll_room(frame, urgency, unread_bytes, wake)) return false;
  queries_ += starts_query ? 1 : 0;
  if (progress_.add(frame.bytes, frame.header.last())) has_progress_ = true;
  if (std::optional<Outgoing> reply = stream_->take(frame)) {
    outgoing_.push_back(std::move(*reply));
    ++messages_;
    ++unanswered_;
  }
  return true;
}

void FetchHandler::end_requests() const {
  if (!stream_) fail(ErrorKind::kInput, "malformed query: the stream ended before it was opened");
  stream_->end();
}

std::optional<FetchHandler::Response> FetchHandler::poll_response(const Waker& wake) try {
  std::optional<SharedFrame> frame =
      outgoing_.empty() ? std::nullopt : outgoing_.front().poll_frame(wake);
  if (!frame) return std::nullopt;
  Response response{std::move(*frame), outgoing_.front().room()};
  const v1::Frame& header = response.frame.header;
  if (header.last()) {
    outgoing_.pop_front();
    unanswered_ -= header.kind() == v1::KIND_PREAMBLE ? 0U : 1U;
  }
  traffic_.down += kGrpcPrefix + response.frame.response_prefix().size() + response.frame.bytes;
  return response;
} catch (const Error& error) {
  if (error.kind() == ErrorKind::kVerification) service_.registry().note_damage(open_);
  throw;
}

FetchHandler::Clock::duration FetchHandler::patience() const {
  return service_.limits().idle + (stream_ ? stream_->extra_patience() : std::chrono::seconds(0));
}

void FetchHandler::require_in_time(Clock::time_point now) const {
  if (now >= expiry()) fail(ErrorKind::kStale, "the database was replaced during the look-up");
}

void FetchHandler::note_success() const {
  const std::chrono::duration<double> time = Clock::now() - start_;
  service_.metrics().time_stream(open_, time.count(), traffic_);
}

}  // namespace blindfetch
