#include "server/http/server.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/steady_timer.hpp>

#include "server/http/connection.h"

namespace blindfetch::http {

class Server::Loop {
 public:
  Loop() = default;
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() {
    poster->close();
    context.stop();
  }

  boost::asio::io_context context{1};
  std::shared_ptr<Poster> poster = std::make_shared<Poster>(context);

 private:
  // The first timer makes the loop open its descriptors, which could fail later.
  boost::asio::steady_timer first_timer_{context};
  std::jthread thread_{[this] {
    const auto keeps_running = boost::asio::make_work_guard(context);
    context.run();
  }};
};

Server::Server(const Router& router, TlsSource tls, size_t threads)
    : router_(router), tls_(std::move(tls)) {
  while (loops_.size() < threads) loops_.push_back(std::make_unique<Loop>());
}

Server::~Server() = default;

void Server::take(int descriptor) {
  Loop& loop = *loops_[connections_ever_++ % loops_.size()];
  serve_connection(loop.context, loop.poster, descriptor, router_, tls_ ? tls_() : nullptr);
}

}  // namespace blindfetch::http
