#include "server/http/connection.h"

#include <poll.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

#include "server/http/session.h"

namespace blindfetch::http {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::chrono::milliseconds kWaitTick(100);
// A connection that is between requests holds only the smaller.
constexpr size_t kFirstReadBytes = 4 * kKiB;
constexpr size_t kReadBytes = 64 * kKiB;

// Writes an address as gRPC does, so that a client is the same one on both ports.
std::string peer_of(const tcp::endpoint& peer) {
  asio::ip::address address = peer.address();
  if (address.is_v6() && address.to_v6().is_v4_mapped()) {
    address = asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6());
  }
  return address.is_v4() ? concat("ipv4:", address.to_string(), ":0")
                         : concat("ipv6:[", address.to_string(), "]:0");
}

// Does what its session asks, one operation at a time. It lives while one is pending, or it waits.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  // `tls` is null for none.
  Connection(tcp::socket socket, const Router& router, std::shared_ptr<Poster> poster,
             std::shared_ptr<SSL_CTX> tls)
      : router_(router),
        poster_(std::move(poster)),
        tls_context_(std::move(tls)),
        socket_(std::move(socket)),
        timer_(socket_.get_executor()) {}

  void start() { run(tls_context_ ? &Connection::shake_hands : &Connection::begin_session); }

 private:
  using Step = void (Connection::*)();

  // Calls a member with an operation's result. If that throws, only this connection ends.
  struct Completion {
    void operator()(const error_code& error, size_t bytes = 0) const {
      self->error_ = error;
      self->bytes_ = bytes;
      self->run(step);
    }

    std::shared_ptr<Connection> self;
    Step step;
  };

  Completion then(Step step) { return {shared_from_this(), step}; }

  void run(Step step) try {
    if (socket_.is_open()) (this->*step)();
  } catch (const std::exception&) {
    drop();
  }

  // Replaces the timer's earlier step, even if that is already due.
  void set_timer(Clock::time_point when, Step step) {
    timer_.expires_at(when);
    timer_.async_wait(
        [self = shared_from_this(), step, number = ++timers_ever_](const error_code&) {
          if (number == self->timers_ever_) self->run(step);
        });
  }

  void drop() {
    error_code ignored;
    socket_.close(ignored);  // NOLINT(bugprone-unused-return-value,cert-err33-c)
    timer_.cancel();
    is_waiting_ = false;
  }

  void shake_hands() {
    SSL_CTX_up_ref(tls_context_.get());
    asio::ssl::context context(tls_context_.get());  // the stream takes a reference of its own
    tls_ = std::make_unique<asio::ssl::stream<tcp::socket&>>(socket_, context);
    set_timer(Clock::now() + (router_.limits().idle / 3), &Connection::drop);
    tls_->async_handshake(asio::ssl::stream_base::server, then(&Connection::on_handshake));
  }

  void on_handshake() { error_ ? linger() : begin_session(); }

  void begin_session() {
    const Waker wake = [poster = poster_, weak = weak_from_this()] {
      poster->post([weak] {
        if (const auto self = weak.lock(); self && self->is_waiting_)
          self->run(&Connection::advance);
      });
    };
    session_ = std::make_unique<Session>(
        router_,
        Session::Peer{peer_of(socket_.remote_endpoint()),
                      tls_ ? client_certificate(tls_->native_handle()) : ""},
        wake, Clock::now());
    advance();
  }

  void advance() {
    const Session::Next next = session_->advance(Clock::now());
    is_waiting_ = next == Session::Next::kWait;
    switch (next) {
      case Session::Next::kRead:
        read();
        break;
      case Session::Next::kWrite:
        write();
        break;
      case Session::Next::kWait:
        set_timer(Clock::now() + kWaitTick, &Connection::on_tick);
        break;
      case Session::Next::kClose:
        close();
        break;
    }
  }

  // A query whose client has gone is dropped.
  void on_tick() {
    pollfd watched{socket_.native_handle(), POLLRDHUP, 0};
    ::poll(&watched, 1, 0) > 0 ? drop() : advance();
  }

  void read() {
    if (buffer_.empty()) buffer_.resize(kFirstReadBytes);
    set_timer(session_->deadline(), &Connection::stop_reading);
    if (tls_) {
      tls_->async_read_some(asio::buffer(buffer_), then(&Connection::on_read));
    } else {
      socket_.async_read_some(asio::buffer(buffer_), then(&Connection::on_read));
    }
  }

  // TLS reads in several steps, and between two there is nothing to cancel. So it tries again.
  void stop_reading() {
    socket_.cancel();
    set_timer(Clock::now() + kWaitTick, &Connection::stop_reading);
  }

  void on_read() {
    if (error_ && error_ != asio::error::operation_aborted) {
      drop();
      return;
    }
    session_->receive(ByteView(buffer_).first(bytes_));
    if (bytes_ == buffer_.size()) buffer_.resize(kReadBytes);
    advance();
  }

  void write() {
    buffer_ = Bytes();
    std::vector<asio::const_buffer> pieces;
    for (const SharedBytes& piece : session_->output())
      pieces.emplace_back(piece.data(), piece.size());
    set_timer(session_->deadline(), &Connection::drop);
    if (tls_) {
      asio::async_write(*tls_, pieces, then(&Connection::on_written));
    } else {
      asio::async_write(socket_, pieces, then(&Connection::on_written));
    }
  }

  void on_written() { error_ ? drop() : advance(); }

  void close() {
    session_ = nullptr;
    if (!tls_) {
      linger();
      return;
    }
    SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);  // so it awaits no answer
    set_timer(Clock::now() + (router_.limits().idle / 3), &Connection::drop);
    tls_->async_shutdown(then(&Connection::linger));
  }

  // Closing a socket that has bytes unread resets it, and the client may then lose the response.
  void linger() {
    socket_.shutdown(tcp::socket::shutdown_send);
    set_timer(Clock::now() + (router_.limits().idle / 3), &Connection::drop);
    buffer_.resize(kReadBytes);
    error_ = {};
    discard();
  }

  void discard() {
    error_ ? drop() : socket_.async_read_some(asio::buffer(buffer_), then(&Connection::discard));
  }

  const Router& router_;
  std::shared_ptr<Poster> poster_;
  std::shared_ptr<SSL_CTX> tls_context_;
  tcp::socket socket_;
  std::unique_ptr<asio::ssl::stream<tcp::socket&>> tls_;
  asio::steady_timer timer_;
  uint64_t timers_ever_ = 0;
  std::unique_ptr<Session> session_;
  Bytes buffer_;
  error_code error_;  // these two are of the last operation
  size_t bytes_ = 0;
  bool is_waiting_ = false;
};

}  // namespace

void serve_connection(asio::io_context& context, const std::shared_ptr<Poster>& poster,
                      int descriptor, const Router& router, std::shared_ptr<SSL_CTX> tls) {
  sockaddr_storage own{};
  socklen_t size = sizeof own;
  getsockname(descriptor, reinterpret_cast<sockaddr*>(&own), &size);
  tcp::socket socket(context);
  error_code error;
  // NOLINTNEXTLINE(bugprone-unused-return-value,cert-err33-c): it is `error`
  socket.assign(own.ss_family == AF_INET6 ? tcp::v6() : tcp::v4(), descriptor, error);
  if (error) {
    ::close(descriptor);
    return;
  }
  poster->post([connection = std::make_shared<Connection>(
                    std::move(socket), router, poster, std::move(tls))] { connection->start(); });
}

}  // namespace blindfetch::http
