// `blindfetch-server serve`: from paths to a listening server, and back down on a signal.
#include <semaphore.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <iostream>
#include <optional>
#include <semaphore>

#include "base/text.h"
#include "host/memory.h"
#include "server/grpc_server.h"
#include "server/publisher.h"
#include "server/speeds.h"

namespace blindfetch {
namespace {

// Both are safe in a signal handler. A post that leaves the flag clear asks for a reload.
sem_t signalled;
std::atomic<bool> stopping = false;

void on_signal(int number) {
  if (number != SIGHUP) stopping = true;
  sem_post(&signalled);
}

}  // namespace

OfferPolicy ServeOptions::policy() const {
  OfferPolicy policy{named_schemes(schemes, scheme_options), scheme_options, wishes};
  if (!client_driven) return policy;
  v1::ClientLimits& allowed = policy.client_limits.emplace();
  allowed.set_memory_bytes(client_memory.value_or(256 * kMiB));
  allowed.set_seconds(client_seconds.value_or(10));
  if (std::isnan(allowed.seconds())) fail(ErrorKind::kInput, "--client-seconds is not a number");
  client_limits(policy);
  return policy;
}

void serve_command(const ServeOptions& options) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("blindfetch"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S %l: %v");
  const Address address = Address::parse(options.listen);
  if (!address.is_loopback() && !options.allow_plaintext) {
    fail(ErrorKind::kInput, "listening on ", address.to_string(),
         " would serve other machines without encryption; pass --allow-plaintext to accept that");
  }
  Publisher publisher(options);
  const bool secrets_may_swap = options.scheme_options.party != 0 && !keep_memory_off_disk();

  sem_init(&signalled, 0, 0);
  std::ignore = std::signal(SIGHUP, on_signal);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);  // the log's reader may go away
  std::promise<Error> device_failure;
  std::once_flag failed_once;
  const Batcher::Events events{
      [](const Error& cause) { spdlog::warn("{}; moving to the CPU", printable(cause.what())); },
      [&](const Error& cause) {
        std::call_once(failed_once, [&] { device_failure.set_value(cause); });
        on_signal(SIGTERM);
      },
      [](const std::string& message) { spdlog::warn("{}", printable(message)); }};
  const uint64_t available = available_memory();
  Batcher batcher(choose_device(options.device), events, options.limits);
  Library library(batcher);
  std::optional<GrpcServer> server(std::in_place, address, library);
  library.set_speeds(server_speeds(batcher, options));
  publisher.publish_all(library);
  const DeviceInfo device = batcher.device_info();
  spdlog::info("computing on {}{} ({}), {}, within {} of memory",
               batcher.devices() > 1 ? concat(batcher.devices(), " x ") : "", device.kind,
               device.isa, printable(device.model), format_size(batcher.memory_budget()));
  if (secrets_may_swap) {
    spdlog::warn(
        "seeds and shares could be swapped to disk; run under `ulimit -l unlimited`, or without "
        "swap");
  }
  if (batcher.memory_budget() > available) {
    spdlog::warn("--memory is more than the {} that were available", format_size(available));
  }

  for (const int number : {SIGINT, SIGTERM}) std::ignore = std::signal(number, on_signal);
  server->start_serving();
  std::cout << "listening on " << server->address().to_string() << '\n' << std::flush;

  std::binary_semaphore watcher_done(0);
  std::jthread watcher([&](const std::stop_token& stop) {
    publisher.watch(library, stop);
    watcher_done.release();
  });
  while (!stopping) {
    if (sem_wait(&signalled) == 0 && !stopping) publisher.request_reload();
  }
  // A second signal ends the wait for open streams.
  for (const int number : {SIGINT, SIGTERM}) std::ignore = std::signal(number, SIG_DFL);
  watcher.request_stop();
  batcher.stop_preparing();
  server.reset();
  auto failure = device_failure.get_future();
  if (failure.wait_for(std::chrono::seconds(0)) == std::future_status::ready) throw failure.get();
  // A rebuild cannot be interrupted, and has only nameless files to leave behind.
  if (!watcher_done.try_acquire_for(std::chrono::seconds(1))) std::_Exit(0);
}

}  // namespace blindfetch
