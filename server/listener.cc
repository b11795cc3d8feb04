#include "server/listener.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/error.h"

namespace blindfetch {
namespace {

// For databases, caches and the like, which connections must not crowd out.
constexpr size_t kSpareDescriptors = 128;

void set_option(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

// Sets errno where it fails. A port of zero becomes the real one.
bool listen_at(const File& socket, const addrinfo& where, uint16_t& port) {
  sockaddr_in6 storage{};  // the port has the same place in both families
  std::memcpy(&storage, where.ai_addr, where.ai_addrlen);
  storage.sin6_port = htons(port);
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = where.ai_addrlen;
  const int descriptor = socket.descriptor();
  if (descriptor < 0) return false;
  set_option(descriptor, SOL_SOCKET, SO_REUSEADDR, 1);
  if (where.ai_family == AF_INET6) set_option(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  const bool listens = bind(descriptor, address, size) == 0 && listen(descriptor, SOMAXCONN) == 0 &&
                       getsockname(descriptor, address, &size) == 0;
  port = ntohs(storage.sin6_port);
  return listens;
}

// Returns a socket's inode, or zero if the descriptor is closed or no longer a socket.
uint64_t inode_of(int descriptor) {
  struct stat status{};
  return fstatat(descriptor, "", &status, AT_EMPTY_PATH) == 0 && S_ISSOCK(status.st_mode)
             ? status.st_ino
             : 0;
}

}  // namespace

Listener::Listener(Address address, size_t most_connections) : most_connections_(most_connections) {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    most_connections_ = std::min<size_t>(
        most_connections, limit.rlim_cur - std::min<size_t>(kSpareDescriptors, limit.rlim_cur / 2));
  }
  address_ = add_port(std::move(address), "--listen", nullptr);
}

Address Listener::add_port(Address address, const char* option, const Take& take) {
  const auto cannot_listen = [&](const std::string& cause) {
    fail(ErrorKind::kUnavailable, "cannot listen on ", address.to_string(), ": ", cause,
         "; choose another with ", option, " (port 0 picks a free one)");
  };
  const size_t earlier = sockets_.size();
  std::vector<std::string> names{address.bare_host()};
  // Either wildcard means both families, where the machine has them.
  if (names[0] == "0.0.0.0" || names[0] == "::") names = {"::", "0.0.0.0"};
  for (size_t i = 0; i < names.size() && sockets_.size() == earlier; ++i) {
    const addrinfo wanted{.ai_socktype = SOCK_STREAM};
    addrinfo* first = nullptr;
    if (getaddrinfo(names[i].c_str(), nullptr, &wanted, &first) != 0) continue;
    const std::shared_ptr<addrinfo> list(first, freeaddrinfo);
    std::set<std::string> seen;
    for (const addrinfo* one = first; one != nullptr; one = one->ai_next) {
      if (!seen.emplace(reinterpret_cast<const char*>(one->ai_addr), one->ai_addrlen).second)
        continue;
      File socket(::socket(one->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                  address.host);
      if (listen_at(socket, *one, address.port)) {
        sockets_.push_back({std::move(socket), take});
      } else if (errno != EADDRNOTAVAIL && errno != EAFNOSUPPORT) {
        cannot_listen(system_message(errno));
      }
    }
  }
  if (sockets_.size() == earlier) cannot_listen("no such address on this machine");
  return address;
}

void Listener::stop() {
  acceptor_.request_stop();
  // This ends the poll.
  for (const Socket& socket : sockets_) shutdown(socket.file.descriptor(), SHUT_RDWR);
  acceptor_ = {};
  sockets_.clear();
}

void Listener::start(const Take& take, std::function<void()> refused) {
  for (Socket& socket : sockets_) {
    if (!socket.take) socket.take = take;
  }
  refused_ = std::move(refused);
  acceptor_ = std::jthread([this](const std::stop_token& stop) {
    std::vector<pollfd> watched;
    watched.reserve(sockets_.size());
    for (const Socket& socket : sockets_) watched.push_back({socket.file.descriptor(), POLLIN, 0});
    while (!stop.stop_requested()) {
      poll(watched.data(), watched.size(), 1000);
      for (const Socket& socket : sockets_) accept_from(socket);
    }
  });
}

void Listener::accept_from(const Socket& socket) {
  const int connection =
      accept4(socket.file.descriptor(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (connection < 0) {
    if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return;
  }
  std::unique_lock lock(mutex_);
  connections_.erase(connection);
  const bool fits = has_room();
  if (fits) connections_[connection] = inode_of(connection);
  lock.unlock();
  if (!fits) {
    close(connection);
    refused_();
    return;
  }
  set_option(connection, IPPROTO_TCP, TCP_NODELAY, 1);
  // A write that is stuck in a socket cannot be cancelled, so the system must give up on it.
  set_option(connection, IPPROTO_TCP, TCP_USER_TIMEOUT, 30'000);
  socket.take(socket.file.descriptor(), connection);
}

// Counting takes a system call for each connection, so under a flood it gets a tenth of the time.
bool Listener::has_room() {
  using Clock = std::chrono::steady_clock;
  if (const auto now = Clock::now();
      connections_.size() >= most_connections_ && now >= next_count_) {
    forget_closed();
    next_count_ = now + (10 * (Clock::now() - now));
  }
  return connections_.size() < most_connections_;
}

void Listener::forget_closed() {
  std::erase_if(connections_,
                [](const auto& entry) { return inode_of(entry.first) != entry.second; });
}

size_t Listener::open_connections() {
  const std::scoped_lock lock(mutex_);
  forget_closed();
  return connections_.size();
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace blindfetch
