#include "client/core/service_calls.h"

#include <utility>

#include "proto/parse.h"

namespace blindfetch {
namespace {

// Weighing an offer takes time, so a description must not be full of them.
constexpr int kMostOffers = 32;

template <class... Parts>
[[noreturn]] void distrust(const Parts&... cause) {
  fail(ErrorKind::kVerification, cause..., "; do not trust this server");
}

bool has_too_many_offers(const v1::Database& database) {
  return database.offers_size() > kMostOffers || database.batch_offers_size() > kMostOffers ||
         database.client_limits().schemes_size() > kMostOffers;
}

void parse_response(std::string_view bytes, google::protobuf::Message& response) {
  if (!parse_quietly(bytes, response)) distrust("the server's response is malformed");
}

v1::CatalogRequest catalog_request(const v1::Database& database) {
  v1::CatalogRequest request;
  request.set_database(database.name());
  request.set_version(database.manifest().version());
  request.set_accepts_replaced(true);
  return request;
}

v1::ProbeRequest probe_request(size_t bytes_up, size_t bytes_down) {
  v1::ProbeRequest request;
  request.set_padding(probe_padding(bytes_up));
  request.set_reply_bytes(static_cast<uint32_t>(bytes_down));
  return request;
}

}  // namespace

Call::Action OneRequestCall::next_action() {
  std::optional<std::string> request = std::exchange(request_, std::nullopt);
  return request ? Action{Step::kSend, std::move(*request)} : Action{Step::kReceive};
}

bool DescribeCall::on_response(std::string_view response) {
  if (std::exchange(has_response_, true)) distrust("the server sent two descriptions");
  parse_response(response, description_);
  for (const v1::Database& database : description_.databases()) {
    if (has_too_many_offers(database) || has_too_many_offers(database.base())) {
      distrust("the server makes more than ", kMostOffers, " offers for one database");
    }
  }
  return true;
}

void DescribeCall::on_end() {
  if (!has_response_) distrust("the server sent no description");
}

CatalogCall::CatalogCall(const v1::Database& database)
    : OneRequestCall(Method::kCatalog, catalog_request(database)),
      size_(database.manifest().catalog_bytes()),
      progress_(std::in_place, "reading the catalog", size_) {
  catalog_.reserve(size_);
}

bool CatalogCall::on_response(std::string_view response) {
  v1::CatalogResponse piece;
  parse_response(response, piece);
  if (piece.data().empty() || piece.data().size() > size_ - catalog_.size()) {
    distrust("the catalog is not the size that the server described");
  }
  append(catalog_, bytes_of(piece.data()));
  if (progress_) progress_->advance(piece.data().size());
  return tracker_.add(piece.data().size(), false);
}

ProbeCall::ProbeCall(const Driver& clock, size_t bytes_up, size_t bytes_down)
    : OneRequestCall(Method::kProbe, probe_request(bytes_up, bytes_down)),
      clock_(clock),
      start_(clock.now()) {}

bool ProbeCall::on_response(std::string_view response) {
  if (std::exchange(has_response_, true)) distrust("the server answered a probe twice");
  v1::ProbeResponse ignored;
  parse_response(response, ignored);
  return true;
}

bool BlindedKeysCall::on_response(std::string_view response) {
  if (traffic_.down > 0) distrust("the server answered an evaluation twice");
  parse_response(response, response_);
  traffic_.down = wire_bytes(response_);
  return true;
}

FetchCall::FetchCall(v1::Open open, const Schedule& schedule, std::shared_ptr<QueryBatch> batch,
                     size_t party, ByteStore& replies)
    : Call(Method::kFetch),
      open_(std::move(open)),
      extra_patience_(schedule.extra_patience),
      batch_(std::move(batch)),
      stream_(schedule, *batch_, party, replies) {}

Traffic FetchCall::traffic() const {
  Traffic total = stream_.traffic();
  total.up += wire_bytes(open_);
  return total;
}

Call::Action FetchCall::next_action() {
  v1::FetchRequest request;
  if (!std::exchange(has_opened_, true)) {
    *request.mutable_open() = open_;
    return {Step::kSend, request.SerializeAsString()};
  }
  switch (stream_.state()) {
    case ClientStream::State::kSending:
      *request.mutable_frame() = stream_.next_frame();
      return {Step::kSend, request.SerializeAsString()};
    case ClientStream::State::kReceiving:
      return {Step::kReceive};
    case ClientStream::State::kPaused:
      return {Step::kWait};
    case ClientStream::State::kFinished:
      break;
  }
  // The last read checks that the server has nothing more to say.
  return {std::exchange(has_ended_requests_, true) ? Step::kReceive : Step::kEndRequests};
}

bool FetchCall::on_response(std::string_view response) {
  v1::FetchResponse parsed;
  parse_response(response, parsed);
  stream_.receive(parsed.frame());
  return tracker_.add(parsed.frame().data().size(), parsed.frame().last());
}

}  // namespace blindfetch
