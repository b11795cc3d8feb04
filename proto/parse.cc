#include "proto/parse.h"

#include <google/protobuf/stubs/logging.h>

#include <climits>
#include <memory>

namespace blindfetch {

bool has_unknown_fields(const google::protobuf::Message& message) {
  const std::unique_ptr<google::protobuf::Message> known(message.New());
  known->CopyFrom(message);
  known->DiscardUnknownFields();
  return known->ByteSizeLong() != message.ByteSizeLong();
}

bool parse_quietly(std::string_view bytes, google::protobuf::Message& message) {
  const google::protobuf::LogSilencer silence;
  return bytes.size() <= INT_MAX &&
         message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

}  // namespace blindfetch
