// `blindfetch-server serve`: from paths to a listening server, and back down on a signal.
#include <semaphore.h>

#include <csignal>
#include <iostream>
#include <optional>
#include <semaphore>

#include "base/text.h"
#include "cli/server/commands.h"
#include "cli/server/rank.h"
#include "cli/server/signals.h"
#include "host/memory/system_memory.h"
#include "host/shards/leader.h"
#include "server/calibration.h"
#include "server/listener_config.h"

namespace blindfetch {
namespace {

// Both are safe in a signal handler. A post that leaves the flag clear asks for a reload.
sem_t signalled;
std::atomic<bool> stopping = false;

void on_signal(int number) {
  if (number != SIGHUP) stopping = true;
  sem_post(&signalled);
}

HostEvents logged_events() {
  return {
      .moved_to_fallback =
          [](const Error& cause) {
            log::write(log::Level::kWarning, "moved_to_cpu",
                       concat(cause.what(), "; moving to the CPU"));
          },
      .warn =
          [](const std::string& message) { log::write(log::Level::kWarning, "host", message); }};
}

void log_devices(const Batcher& batcher, uint64_t available) {
  const DeviceInfo device = batcher.device_info();
  log::write(log::Level::kInfo, "computing",
             concat("computing on ", batcher.devices() > 1 ? concat(batcher.devices(), " x ") : "",
                    device.kind, " (", device.isa, "), ", device.model, ", within ",
                    format_size(batcher.memory_budget()), " of memory"),
             {{"device", device.kind},
              {"isa", device.isa},
              {"devices", batcher.devices()},
              {"memory_bytes", batcher.memory_budget()}});
  if (batcher.memory_budget() > available) {
    log::write(
        log::Level::kWarning, "memory_short",
        concat("--memory is more than the ", format_size(available), " that were available"));
  }
}

// A party's seeds and shares are secret, where another server has only ciphertexts.
void keep_secrets_off_disk(const ServeOptions& options) {
  if (options.scheme_options.party == 0 || keep_memory_off_disk() || options.allow_swap) return;
  fail(ErrorKind::kInput,
       "seeds and shares could be swapped to disk; run under `ulimit -l unlimited`, or if the swap "
       "is encrypted, give --allow-swap");
}

// False if no signal came within a second.
bool await_signal() {
  timespec limit{};
  clock_gettime(CLOCK_MONOTONIC, &limit);
  ++limit.tv_sec;
  return sem_clockwait(&signalled, CLOCK_MONOTONIC, &limit) == 0;
}

// Runs a lone server, or rank 0 of several.
void lead(const ServeOptions& options, DatabaseLoader& loader, Leader* leader) {
  ListenerConfig listener_config(options);

  sem_init(&signalled, 0, 0);
  std::ignore = std::signal(SIGHUP, on_signal);
  std::promise<Error> device_failure;
  std::once_flag failed_once;
  HostEvents events = logged_events();
  events.failed = [&](const Error& cause) {
    std::call_once(failed_once, [&] { device_failure.set_value(cause); });
    on_signal(SIGTERM);
  };
  const uint64_t available = available_memory();
  const DeviceChoice devices = choose_device(options.device);
  if (!devices.warning.empty()) log::write(log::Level::kWarning, "gpu_unusable", devices.warning);
  Batcher batcher(devices, events, options.limits, leader);
  if (leader != nullptr) leader->start();
  DatabaseRegistry registry(batcher);
  registry.set_retention(options.retention());
  registry.set_secret(options.build.hiding_secret);
  std::unique_ptr<NetworkServer> server =
      options.listen_when_ready ? nullptr : listener_config.listen(registry);
  registry.set_calibration(server_calibration(batcher, options));
  loader.publish_all(registry, leader);
  if (!server) server = listener_config.listen(registry);
  log_devices(batcher, available);
  listener_config.log();
  if (options.build.hiding_secret && !options.service.limits.keys_per_day) {
    log::write(log::Level::kWarning, "no_key_limit",
               "without --max-keys-per-day, a client can guess keys as fast as they are answered");
  }

  for (const int number : {SIGINT, SIGTERM}) std::ignore = std::signal(number, on_signal);
  server->start_serving();
  std::cout << "listening on " << server->address().to_string() << '\n' << std::flush;

  std::binary_semaphore watcher_done(0);
  std::jthread watcher([&](const std::stop_token& stop) {
    loader.watch(registry, stop);
    watcher_done.release();
  });
  while (!stopping) {
    server->refresh();
    if (!await_signal() || stopping) continue;
    listener_config.reload_tokens(*server);
    loader.request_reload();
  }
  // A second signal ends the wait for open streams.
  die_of_stop_signals();
  watcher.request_stop();
  batcher.stop_preparing();
  server->drain();
  server = nullptr;
  if (leader != nullptr) leader->finish();
  auto failure = device_failure.get_future();
  if (failure.wait_for(std::chrono::seconds(0)) == std::future_status::ready) throw failure.get();
  // A rebuild cannot be interrupted, and has only nameless files to leave behind.
  if (!watcher_done.try_acquire_for(std::chrono::seconds(1))) std::_Exit(0);
}

}  // namespace

void serve_command(ServeOptions options) {
  if (options.service.limits.keys_per_day && !options.build.hiding_secret) {
    fail(ErrorKind::kInput,
         "--max-keys-per-day needs --hide-records, without which one reply holds many keys");
  }
  limit_allocator_arenas();
  const std::unique_ptr<Ranks> ranks = join_ranks();
  const RankPlace place = ranks ? ranks->place() : RankPlace();
  log::start(options.log_format, place.rank);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);  // the log's reader may go away
  if (ranks) fit_to_rank(options, place);
  DatabaseLoader loader(options);
  keep_secrets_off_disk(options);
  if (!ranks) {
    lead(options, loader, nullptr);
  } else if (place.rank == 0) {
    Leader leader(*ranks, fatal_watchdog());
    lead(options, loader, &leader);
  } else {
    follow(*ranks, options, loader, logged_events());
  }
}

}  // namespace blindfetch
