#include "server/http/connect.h"

#include <google/protobuf/util/json_util.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "proto/parse.h"
#include "server/status.h"

namespace blindfetch::http {
namespace {

constexpr char kEndOfStreamFlag = 2;

unsigned http_status(grpc::StatusCode code) {
  static constexpr std::array<unsigned, 17> kByCode{200, 499, 500, 400, 504, 404, 409, 403, 429,
                                                    400, 409, 400, 501, 500, 503, 500, 401};
  return kByCode.at(code);
}

nlohmann::json error_json(const grpc::Status& error) {
  const bool is_cancelled = error.error_code() == grpc::StatusCode::CANCELLED;
  return {{"code", is_cancelled ? "canceled" : ascii_lower(status_name(error.error_code()))},
          {"message", error.error_message()}};
}

std::string dump(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

ResponsePart error_response(const grpc::Status& error, std::optional<unsigned> status) {
  ResponsePart response{.status = status.value_or(http_status(error.error_code())),
                        .headers = {{"Content-Type", kJsonType}},
                        .data = {shared_text(dump(error_json(error)) + '\n')}};
  if (response.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

std::string envelope(size_t message_bytes) {
  std::string bytes(kEnvelopeBytes, '\0');
  for (size_t i = 1; i < kEnvelopeBytes; ++i) {
    bytes[i] = static_cast<char>(message_bytes >> (8 * (kEnvelopeBytes - 1 - i)));
  }
  return bytes;
}

std::string end_of_stream(const grpc::Status& outcome, std::optional<Clock::duration> server_time) {
  nlohmann::json end = nlohmann::json::object();
  if (!outcome.ok()) end["error"] = error_json(outcome);
  if (server_time) {
    const auto micros = std::chrono::duration_cast<std::chrono::microseconds>(*server_time).count();
    end["metadata"]["server-timing"].push_back(
        concat("total;dur=", micros / 1000, '.', micros / 100 % 10));
  }
  const std::string text = dump(end);
  std::string bytes = envelope(text.size()) + text;
  bytes[0] = kEndOfStreamFlag;
  return bytes;
}

std::optional<ByteView> enveloped_message(ByteView bytes, size_t most_bytes) {
  if (!bytes.empty() && bytes[0] != 0) {
    fail(ErrorKind::kInput,
         "malformed request: a message is compressed, or lacks its envelope of 5 bytes");
  }
  if (bytes.size() < kEnvelopeBytes) return std::nullopt;
  size_t size = 0;
  for (const uint8_t byte : bytes.subspan(1, kEnvelopeBytes - 1)) size = (size << 8U) | byte;
  if (size > most_bytes) {
    fail(ErrorKind::kInput, "oversized request: a message may have at most ", most_bytes, " bytes");
  }
  if (bytes.size() - kEnvelopeBytes < size) return std::nullopt;
  return bytes.subspan(kEnvelopeBytes, size);
}

void decode(ByteView bytes, bool is_json, google::protobuf::Message& message) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const std::string text(text_of(bytes));
  // Protobuf would log what is wrong with text that is not UTF-8.
  if (is_json ? is_utf8(text) &&
                    google::protobuf::util::JsonStringToMessage(text, &message, options).ok()
              : parse_quietly(text, message)) {
    return;
  }
  fail(ErrorKind::kInput, "malformed request: it is not a ", message.GetTypeName(),
       is_json ? " in JSON" : "");
}

std::string encode(const google::protobuf::Message& message, bool is_json) {
  if (!is_json) return message.SerializeAsString();
  std::string text;
  if (!google::protobuf::util::MessageToJsonString(message, &text).ok()) {
    fail(ErrorKind::kUnavailable, "a response has no form in JSON");
  }
  return text + '\n';
}

}  // namespace blindfetch::http
