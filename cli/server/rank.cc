#include "cli/server/rank.h"

#include <csignal>

#include "base/thread_pool.h"
#include "host/shards/follower.h"

namespace blindfetch {
namespace {

// No destructor may wait for a rank that is gone.
[[noreturn]] void exit_for(const char* event, const Error& cause) {
  log::write(log::Level::kError, event, cause.what());
  std::_Exit(exit_code(cause.kind()));
}

}  // namespace

void fit_to_rank(ServeOptions& options, const RankPlace& place) {
  if (options.client_driven) {
    fail(ErrorKind::kInput,
         "--client-driven has one rank read the whole database; leave it out under mpirun");
  }
  if (place.local_count < place.count && !options.allow_plaintext) {
    fail(ErrorKind::kInput,
         "MPI carries queries and answers between machines without encryption; keep the ranks on a "
         "private network, and pass --allow-plaintext to accept that");
  }
  options.device.local_rank = place.local_rank;
  if (options.device.threads == 0) options.device.threads = share_of_threads(place.local_count);
}

Watchdog fatal_watchdog() {
  return {[](const Error& cause) { exit_for("rank_lost", cause); }};
}

void follow(Ranks& ranks, const ServeOptions& options, DatabaseLoader& loader, HostEvents events) {
  std::ignore = std::signal(SIGHUP, SIG_IGN);
  Follower follower(ranks, fatal_watchdog());

  events.failed = [](const Error& cause) { exit_for("device_failed", cause); };
  const DeviceChoice devices = choose_device(options.device);
  if (!devices.warning.empty()) log::write(log::Level::kWarning, "gpu_unusable", devices.warning);
  Batcher batcher(devices, events, options.limits, &follower);
  follower.follow(
      batcher,
      [&](const std::string& name, const std::string& version) {
        loader.prepare_on_follower(batcher, name, version);
      },
      [] { std::_Exit(0); });  // a build cannot be interrupted, and leaves only nameless files
}

}  // namespace blindfetch
