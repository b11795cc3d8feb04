#include "client/api/session.h"

#include <utility>

#include "base/spool.h"
#include "client/cache/folder_cache.h"
#include "client/cache/serial_folder.h"
#include "client/core/server_memory.h"
#include "crypto/key_files.h"
#include "rpc/credentials.h"

namespace blindfetch::api {
namespace {

constexpr std::chrono::milliseconds kCheckInterval(50);
constexpr size_t kMostIdleDrivers = 16;

// Another task, with a check at intervals.
class CheckedTask final : public Task {
 public:
  CheckedTask(Task& task, const Driver& clock, std::function<void()> check)
      : task_(task), clock_(clock), check_(std::move(check)) {}

  // The driver's own clock stands still while queries are made, which may take long too.
  bool advance() override {
    if (const TimePoint now = std::chrono::steady_clock::now(); now >= next_check_) {
      next_check_ = now + kCheckInterval;
      check_();
    }
    return task_.advance();
  }

  std::shared_ptr<Call> call(size_t party) const override { return task_.call(party); }

  std::optional<TimePoint> wake_time() const override {
    return std::min(task_.wake_time().value_or(TimePoint::max()), clock_.now() + kCheckInterval);
  }

 private:
  Task& task_;
  const Driver& clock_;
  std::function<void()> check_;
  TimePoint next_check_ = std::chrono::steady_clock::now() + kCheckInterval;
};

ConnectionOptions connection_of(const Settings& settings) {
  const ClientOptions& options = settings.options;
  if (!options.tokens.empty() && !settings.token_files.empty()) {
    fail(ErrorKind::kInput, "give every token in the same way, so that their order is clear");
  }
  ConnectionOptions connection{.allow_plaintext = options.allow_plaintext,
                               .tls = options.tls,
                               .authorities = options.tls_ca,
                               .certificate = options.tls_cert,
                               .key = options.tls_key,
                               .tokens = options.tokens,
                               .total_timeout = options.timeout};
  for (const std::string& path : settings.token_files)
    connection.tokens.push_back(read_token(path));
  return connection;
}

}  // namespace

Session::Session(const Settings& settings, Use use)
    : use_(use),
      options_(settings.for_lookup()),
      make_driver_(make_grpc_drivers(settings.options.servers, connection_of(settings))) {
  std::ranges::copy(read_publisher_keys(settings.options.publisher_keys),
                    std::back_inserter(options_.publisher.keys));
  options_.publisher.serials = make_user_serials();
  options_.make_store = Spool::factory();
  if (!settings.options.no_cache) options_.cache = make_user_cache();
  if (use == Use::kMany) options_.memory = std::make_shared<ServerMemory>();
}

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): freeing them in a fork would hang
Session::~Session() {
  if (getpid() != process_) std::ignore = new (std::nothrow) std::vector(std::move(idle_));
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

std::shared_ptr<Driver> Session::take_driver() {
  if (getpid() != process_)
    fail(ErrorKind::kInput, "the client was made before this process was forked");
  const std::scoped_lock lock(mutex_);
  if (is_closed_) fail(ErrorKind::kInput, "the client is closed");
  if (idle_.empty()) return make_driver_();
  std::shared_ptr<Driver> driver = std::move(idle_.back());
  idle_.pop_back();
  return driver;
}

void Session::put_back(const std::shared_ptr<Driver>& driver) {
  std::unique_lock lock(mutex_);
  if (use_ == Use::kMany && !is_closed_ && idle_.size() < kMostIdleDrivers) {
    idle_.push_back(driver);
    return;
  }
  lock.unlock();
  driver->disconnect();
}

// What becomes of the connections is settled before anything is decoded, and never by a key. They
// are closed by hand, since a thread that still decodes may share the driver.
Outcome Session::run(Request request, const std::function<void()>& check) {
  const std::shared_ptr<Driver> driver = take_driver();
  std::unique_ptr<Operation> operation;
  try {
    operation = std::make_unique<Operation>(*driver, options_, std::move(request));
    CheckedTask task(operation->task(), *driver, [&] {
      if (is_closed_) fail(ErrorKind::kUnavailable, "the client was closed during the look-up");
      if (check) check();
    });
    driver->run(task);
  } catch (const std::exception&) {
    if (operation) driver->disconnect();
    put_back(driver);
    throw;
  }
  put_back(driver);
  return operation->finish();
}

void Session::close() {
  if (getpid() != process_) return;
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  for (const std::shared_ptr<Driver>& driver : std::exchange(idle_, {})) driver->disconnect();
}

}  // namespace blindfetch::api
