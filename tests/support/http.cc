#include "tests/support/http.h"

#include <arpa/inet.h>
#include <poll.h>

#include "base/error.h"
#include "rpc/framing.h"

namespace blindfetch::testing {
namespace {

std::vector<std::string> split_envelopes(std::string_view body) {
  std::vector<std::string> all;
  while (!body.empty()) {
    const size_t size = ntohl(load_le<uint32_t>(bytes_of(body).data() + 1));
    if (body[0] != (5 + size == body.size() ? 2 : 0)) throw std::runtime_error("wrong flags");
    all.emplace_back(body.substr(5, size));
    body.remove_prefix(5 + size);
  }
  if (all.empty()) throw std::runtime_error("an empty stream");
  return all;
}

}  // namespace

std::vector<std::string> HttpResponse::messages() const {
  std::vector<std::string> all = split_envelopes(body);
  all.pop_back();
  return all;
}

std::string HttpResponse::end() const { return split_envelopes(body).back(); }

HttpSocket::HttpSocket(const Address& loopback)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket") {
  const sockaddr_in address{AF_INET, htons(loopback.port), {htonl(INADDR_LOOPBACK)}};
  if (::connect(socket_.descriptor(), reinterpret_cast<const sockaddr*>(&address),
                sizeof address) != 0) {
    throw std::runtime_error("cannot connect");
  }
}

bool HttpSocket::send(std::string_view bytes) const {
  return ::send(socket_.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL) ==
         std::ssize(bytes);
}

bool HttpSocket::has_response() const {
  pollfd watched{socket_.descriptor(), POLLIN, 0};
  return poll(&watched, 1, 0) > 0;
}

bool HttpSocket::fill(size_t size) {
  std::string piece(64 * kKiB, 0);
  while (unread_.size() < size) {
    const ssize_t got = recv(socket_.descriptor(), piece.data(), piece.size(), 0);
    if (got <= 0) return false;
    unread_.append(piece, 0, static_cast<size_t>(got));
  }
  return true;
}

std::string HttpSocket::take(size_t size) {
  fill(size);
  std::string taken = unread_.substr(0, size);
  unread_.erase(0, size);
  return taken;
}

std::string HttpSocket::take_through(std::string_view end) {
  while (unread_.find(end) == std::string::npos) {
    if (!fill(unread_.size() + 1)) return "";
  }
  return take(unread_.find(end) + end.size());
}

HttpResponse HttpSocket::receive() {
  HttpResponse response{.head = take_through("\r\n\r\n")};
  if (response.head.empty()) return response;
  response.status = std::stoi(response.head.substr(9));
  if (const size_t length = response.head.find("Content-Length: "); length != std::string::npos) {
    response.body = take(std::stoul(response.head.substr(length + 16)));
  } else if (response.head.find("Transfer-Encoding: chunked") != std::string::npos) {
    for (size_t size = 1; size > 0; take(2)) {
      size = std::stoul(take_through("\r\n"), nullptr, 16);
      response.body += take(size);
    }
  } else if (response.status == 200) {
    response.body = take(std::string::npos);
  }
  return response;
}

std::string post_head(const std::string& method, size_t bytes, const std::string& headers) {
  const bool is_stream = method == "Fetch" || method == "Catalog";
  return concat("POST /blindfetch.v1.Pir/", method, " HTTP/1.1\r\nHost: test\r\n", headers,
                "Content-Type: application/", is_stream ? "connect+" : "",
                "proto\r\nContent-Length: ", bytes, "\r\n\r\n");
}

std::string post(const std::string& method, const std::string& body, const std::string& headers) {
  return post_head(method, body.size(), headers) + body;
}

std::string enveloped(const google::protobuf::Message& message) {
  const std::array size{htonl(static_cast<uint32_t>(message.ByteSizeLong()))};
  return concat('\0', text_of(bytes_of(size)), message.SerializeAsString());
}

std::string fetch_body(const v1::Open& open, const std::vector<std::string>& queries) {
  v1::FetchRequest request;
  *request.mutable_open() = open;
  std::string body = enveloped(request);
  for (uint32_t number = 0; number < queries.size(); ++number) {
    for (size_t offset = 0; offset < queries[number].size(); offset += kFrameBytes) {
      const FrameSlice slice({number, v1::KIND_QUERY}, offset, queries[number].size());
      *request.mutable_frame() = slice.frame;
      request.mutable_frame()->set_data(queries[number].substr(offset, slice.bytes));
      body += enveloped(request);
    }
  }
  return body;
}

}  // namespace blindfetch::testing
