#include "cli/server/service_flags.h"

#include "cli/common/flags.h"
#include "cli/server/demo_files.h"

namespace blindfetch {
namespace {

void add_access_flags(CLI::App& group, ServeOptions& options) {
  group.add_option("--listen", options.listen, "Port 0 picks a free one")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  group.add_flag("--listen-when-ready", options.listen_when_ready,
                 "Refuse connections until prepared, for a proxy that checks no health");
  ServerTls& tls = options.service.tls;
  CLI::Option* certificate =
      add_path(group, "--tls-cert", tls.certificate, "Serve TLS with this chain, in PEM");
  certificate->needs(add_path(group, "--tls-key", tls.key, "Its private key")->needs(certificate));
  add_path(group, "--tls-client-ca", tls.client_authorities,
           "Take only clients whose certificates one of these signed")
      ->needs(certificate);
  add_path(group, "--token-file", options.token_file,
           "Take only calls with one of these tokens, one a line");
  group.add_flag("--allow-plaintext", options.allow_plaintext,
                 "Go beyond loopback without encryption");
  group.add_flag("--allow-swap", options.allow_swap,
                 "Be a party although memory cannot be kept out of swap");
}

void add_http_flags(CLI::App& group, http::Options& options) {
  CLI::Option* address =
      group.add_option("--http")
          ->description("Also answer over HTTP here, for browsers and curl")
          ->type_name("HOST:PORT")
          ->each([&](const std::string& text) { options.address = Address::parse(text); });
  group.add_option("--allow-origin")
      ->description("Let the pages of this site ask; repeat it for others")
      ->type_name("ORIGIN")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->each([&](const std::string& text) {
        options.allowed_origins.push_back(http::parse_origin(text));
      })
      ->needs(address);
  group
      .add_flag_callback(
          "--demo", [&] { options.files = demo_files(); }, "Serve a page on which to try a look-up")
      ->needs(address);
}

void add_limit_flags(CLI::App& group, ServeOptions& options) {
  ServiceLimits& limits = options.service.limits;
  const CLI::Validator count = CLI::Range(1, 1'000'000).description("");
  group.add_option("--max-connections", limits.connections)->check(count)->capture_default_str();
  group.add_option("--max-streams", limits.streams, "Open at once")
      ->check(count)
      ->capture_default_str();
  group.add_option("--max-queries", limits.queries, "In one stream")
      ->check(count)
      ->capture_default_str();
  // With less, the queries that one client may have in flight could fill the queue.
  add_size(group, "--max-queue", options.limits.queue,
           "Of queries, keys and answers in hand; 1GiB by default", 256 * kMiB)
      ->each([&](const std::string& /*text*/) { limits.buffer_bytes = options.limits.queue / 2; });
  add_seconds(group, "--idle-timeout", 0.01, limits.idle,
              "That a client may keep the server waiting; 30 by default");
  group
      .add_option("--max-client-streams", limits.client_streams,
                  "That one client has open; no limit by default")
      ->check(count);
  add_number(
      group, "--max-rate", 0.01, 1e6, [&](double rate) { limits.rate = rate; },
      "Of one client, in calls a second; no limit by default");
  group
      .add_option("--max-keys-per-day", limits.keys_per_day,
                  "That one client may ask of hidden records; no limit by default")
      ->type_name("N")
      ->check(CLI::Range(uint64_t{1}, uint64_t{1'000'000'000'000}).description(""));
}

void add_monitoring_flags(CLI::App& group, ServeOptions& options) {
  add_text(group, "--metrics", options.metrics, "Serve /metrics for Prometheus here")
      ->type_name("HOST:PORT");
  group
      .add_option_function<std::string>(
          "--log-format",
          [&](const std::string& name) {
            options.log_format = name == "json" ? log::Format::kJson : log::Format::kText;
          },
          "text by default")
      ->check(CLI::IsMember({"text", "json"}));
}

}  // namespace

void add_service_flags(CLI::App& serve, ServeOptions& options) {
  add_access_flags(*serve.add_option_group("Access"), options);
  add_http_flags(*serve.add_option_group("HTTP"), options.service.http);
  add_limit_flags(*serve.add_option_group("Limits"), options);
  add_monitoring_flags(*serve.add_option_group("Monitoring"), options);
}

}  // namespace blindfetch
