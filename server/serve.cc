// `blindfetch-server serve`: from paths to a listening server, and back down on a signal.
#include <semaphore.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <iostream>
#include <set>

#include "base/stopwatch.h"
#include "base/text.h"
#include "server/commands.h"
#include "server/grpc_server.h"

namespace blindfetch {
namespace {

// Posting is safe in a signal handler.
sem_t stop_requested;

struct Source {
  std::string name;
  Input input;
  bool built;
};

// Opens every path before any long work, so that a slip shows at once.
std::vector<Source> open_sources(const ServeOptions& options) {
  std::vector<Source> sources;
  std::set<std::string> names;
  for (const std::string& path : options.paths) {
    Input input = Input::open(path);
    // A database with a damaged start must not be mistaken for text.
    const std::filesystem::path extension = input.path.extension();
    const bool named_so = !options.build.any() && (extension == ".bfdb" || extension == ".db");
    const bool built = input.file && (named_so || Database::looks_like_one(*input.file));
    sources.push_back({input.database_name(), std::move(input), built});
    if (!names.insert(sources.back().name).second) {
      fail(ErrorKind::kInput, "two databases would be named ", quote(sources.back().name),
           "; rename one file");
    }
  }
  if (options.build.any() && std::ranges::all_of(sources, &Source::built)) {
    fail(ErrorKind::kInput, "options such as --key apply when an input is built, and ",
         options.paths[0], " is built already; leave them out");
  }
  return sources;
}

std::shared_ptr<const Database> open_database(Source& source, const BuildOptions& options) {
  if (source.built && source.input.file) {
    return std::make_shared<const Database>(std::move(*source.input.file));
  }
  File built = File::temporary();
  build_database(std::move(source.input), options, {built}, std::cerr);
  return std::make_shared<const Database>(std::move(built));
}

}  // namespace

void serve_command(const ServeOptions& options) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("blindfetch"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S %l: %v");
  const Address address = Address::parse(options.listen);
  if (!address.is_loopback() && !options.allow_plaintext) {
    fail(ErrorKind::kInput, "listening on ", address.to_string(),
         " would serve other machines without encryption; pass --allow-plaintext to accept that");
  }
  const std::vector<ServerScheme> schemes = named_schemes(options.schemes, options.scheme_options);
  std::vector<Source> sources = open_sources(options);

  sem_init(&stop_requested, 0, 0);
  std::promise<Error> device_failure;
  std::once_flag failed_once;
  const Batcher::Events events{
      [](const Error& cause) { spdlog::warn("{}; moving to the CPU", printable(cause.what())); },
      [&](const Error& cause) {
        std::call_once(failed_once, [&] { device_failure.set_value(cause); });
        sem_post(&stop_requested);
      }};
  Batcher batcher(choose_device(options.device), events);
  Library library(batcher);
  GrpcServer server(address, library);

  // Logged once all has gone well, so that a failure to start is one line.
  std::vector<std::string> prepared;
  for (Source& source : sources) {
    const Stopwatch watch;
    const auto database = open_database(source, options.build);
    const v1::Manifest& manifest = database->manifest();
    library.publish(source.name, database,
                    schemes.empty() ? default_schemes(manifest, options.scheme_options) : schemes,
                    options.scheme_options);
    const std::string key =
        manifest.has_table() ? " keyed by " + quote(manifest.table().key_column()) : "";
    prepared.push_back(fmt::format("{}: {} records{} in {}, {} a look-up, ready in {:.1f} s",
                                   source.name, manifest.record_count(), key,
                                   format_size(database_bytes(manifest)),
                                   format_size(lookup_bytes(manifest)), watch.seconds()));
  }
  for (const std::string& line : prepared) spdlog::info("{}", line);
  const DeviceInfo device = batcher.device_info();
  spdlog::info("computing on {} ({}), {}", device.kind, device.isa, printable(device.model));

  for (const int number : {SIGINT, SIGTERM}) {
    std::ignore = std::signal(number, [](int /*number*/) { sem_post(&stop_requested); });
  }
  server.start_serving();
  std::cout << "listening on " << server.address().to_string() << '\n' << std::flush;
  while (sem_wait(&stop_requested) != 0) {
  }
  auto failure = device_failure.get_future();
  if (failure.wait_for(std::chrono::seconds(0)) == std::future_status::ready) throw failure.get();
}

}  // namespace blindfetch
