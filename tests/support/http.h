// HTTP by hand over a socket, so that a test can send any bytes at any pace.
#pragma once

#include "base/address.h"
#include "base/file.h"
#include "blindfetch/v1/pir.pb.h"

namespace blindfetch::testing {

struct HttpResponse {
  // Returns a stream's messages without the last, and that one: its status in JSON.
  std::vector<std::string> messages() const;
  std::string end() const;

  int status = 0;  // zero if the server closed the connection first
  std::string head;
  std::string body;
};

class HttpSocket {
 public:
  explicit HttpSocket(const Address& loopback);

  // Returns false if the server no longer takes bytes.
  bool send(std::string_view bytes) const;
  bool has_response() const;
  HttpResponse receive();
  HttpResponse ask(std::string_view request) {
    send(request);
    return receive();
  }

 private:
  bool fill(size_t size);
  std::string take(size_t size);
  std::string take_through(std::string_view end);

  File socket_;
  std::string unread_;
};

// `headers` are whole lines.
std::string post_head(const std::string& method, size_t bytes, const std::string& headers = "");
std::string post(const std::string& method, const std::string& body,
                 const std::string& headers = "");

std::string enveloped(const google::protobuf::Message& message);

// The body of a Fetch call.
std::string fetch_body(const v1::Open& open, const std::vector<std::string>& queries = {});

}  // namespace blindfetch::testing
