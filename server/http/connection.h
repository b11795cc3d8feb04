// One connection to the HTTP port: its socket, its TLS and its timer.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "server/http/router.h"
#include "server/tls_context.h"

namespace blindfetch::http {

// Lets any thread post to a loop, even one that has gone.
class Poster {
 public:
  explicit Poster(boost::asio::io_context& context) : context_(&context) {}

  void post(std::function<void()> work) {
    const std::scoped_lock lock(mutex_);
    if (context_ != nullptr) boost::asio::post(*context_, std::move(work));
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    context_ = nullptr;
  }

 private:
  std::mutex mutex_;
  boost::asio::io_context* context_;
};

// Takes over a descriptor, and has the loop of `context` and `poster` serve it until it closes. Any
// thread may call it. `tls` is null for none, and `router` must outlive the loop.
void serve_connection(boost::asio::io_context& context, const std::shared_ptr<Poster>& poster,
                      int descriptor, const Router& router, std::shared_ptr<SSL_CTX> tls);

}  // namespace blindfetch::http
