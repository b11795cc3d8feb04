// The threads of the HTTP port.
#pragma once

#include "server/http/router.h"
#include "server/tls_context.h"

namespace blindfetch::http {

// Runs a Session for each connection, on a few threads that never block.
class Server {
 public:
  // Returns the context for a new connection. Any thread may call it.
  using TlsSource = std::function<std::shared_ptr<SSL_CTX>()>;

  // `router` must outlive the server. Without `tls`, connections are not encrypted.
  Server(const Router& router, TlsSource tls, size_t threads);
  // Drops every connection.
  ~Server();

  // Takes over a connection's descriptor. One thread calls it at a time.
  void take(int descriptor);

 private:
  class Loop;

  const Router& router_;
  TlsSource tls_;
  std::vector<std::unique_ptr<Loop>> loops_;
  size_t connections_ever_ = 0;
};

}  // namespace blindfetch::http
