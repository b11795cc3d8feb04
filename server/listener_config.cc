#include "server/listener_config.h"

#include "rpc/credentials.h"
#include "server/listener.h"

namespace blindfetch {

ListenerConfig::ListenerConfig(const ServeOptions& options)
    : options_(options), address_(Address::parse(options.listen)) {
  const ServerTls& tls = options.service.tls;
  const bool encrypts = !tls.certificate.empty();
  for (const Address& address : {address_, options.service.http.address.value_or(address_)}) {
    if (address.is_loopback() || encrypts || options.allow_plaintext) continue;
    fail(ErrorKind::kInput, "listening on ", address.to_string(),
         " would serve other machines without encryption; pass --tls-cert and --tls-key, or "
         "--allow-plaintext to accept that");
  }
  if (options.metrics) metrics_ = Address::parse(*options.metrics);
  if (metrics_ && !metrics_->is_loopback() && !options.allow_plaintext) {
    fail(ErrorKind::kInput, "metrics on ", metrics_->to_string(),
         " would be open to other machines, with no encryption or token; pass --allow-plaintext to "
         "accept that");
  }
  if (encrypts) certificate_is_current_ = TlsIdentity::read(tls.certificate, tls.key).is_current;
  if (!tls.client_authorities.empty()) read_certificates(tls.client_authorities);
  if (!options.token_file.empty()) tokens_ = read_tokens(options.token_file);
  raise_descriptor_limit();
}

std::unique_ptr<NetworkServer> ListenerConfig::listen(const DatabaseRegistry& registry) {
  auto server = std::make_unique<NetworkServer>(address_, registry, options_.service);
  if (!tokens_.empty()) server->set_tokens(std::exchange(tokens_, {}));
  if (metrics_) metrics_ = server->expose_metrics(*metrics_);
  http_ = server->http_address();
  return server;
}

void ListenerConfig::log() const {
  if (http_) {
    const std::string url = concat(options_.service.tls.certificate.empty() ? "http" : "https",
                                   "://", http_->to_string());
    log::write(
        log::Level::kInfo, "http",
        concat(options_.service.http.files.empty() ? "HTTP at " : "HTTP and the demo page at ",
               url),
        {{"address", http_->to_string()}, {"url", url}});
  }
  if (metrics_) {
    const std::string address = metrics_->to_string();
    log::write(log::Level::kInfo, "metrics", "metrics at http://" + address + "/metrics",
               {{"address", address}});
  }
  if (!certificate_is_current_) {
    log::write(log::Level::kWarning, "certificate_out_of_date",
               options_.service.tls.certificate +
                   " has expired or is not yet valid, so clients will refuse it");
  }
}

void ListenerConfig::reload_tokens(NetworkServer& server) const {
  if (options_.token_file.empty()) return;
  // A pipe gave its tokens once, and nobody can have changed them.
  if (std::error_code ignored; std::filesystem::is_other(options_.token_file, ignored)) return;
  std::vector<std::string> tokens;
  std::string fault;
  try {
    tokens = read_tokens(options_.token_file, [&](const std::string& line_fault) {
      if (fault.empty()) fault = options_.token_file + ": " + line_fault;
    });
  } catch (const std::exception& error) {
    fault = error.what();
  }
  server.set_tokens(tokens);
  if (!fault.empty()) log::write(log::Level::kError, "tokens_failed", fault);
  log::write(
      log::Level::kInfo, "tokens",
      concat("tokens in force: ", tokens.size(), tokens.empty() ? "; nobody is admitted" : ""),
      {{"tokens", tokens.size()}});
}

}  // namespace blindfetch
