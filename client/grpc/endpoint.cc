#include "client/grpc/endpoint.h"

#include <grpcpp/create_channel.h>

#include <map>
#include <set>

#include "base/sizes.h"
#include "client/core/status.h"
#include "proto/base64.h"
#include "rpc/credentials.h"

namespace blindfetch {
namespace {

std::shared_ptr<grpc::ChannelCredentials> tls_credentials(const ConnectionOptions& options) {
  grpc::SslCredentialsOptions files;
  if (!options.authorities.empty()) files.pem_root_certs = read_certificates(options.authorities);
  if (options.certificate.empty() != options.key.empty()) {
    fail(ErrorKind::kInput, "a client's certificate and its key go together; give both");
  }
  if (!options.certificate.empty()) {
    TlsIdentity identity = TlsIdentity::read(options.certificate, options.key);
    if (!identity.is_current) {
      fail(ErrorKind::kInput, options.certificate, " has expired or is not yet valid");
    }
    files.pem_cert_chain = std::move(identity.chain);
    files.pem_private_key = std::move(identity.key);
  }
  return grpc::SslCredentials(files);
}

}  // namespace

bool could_not_connect(const grpc::Status& status) {
  return status.error_message().starts_with("failed to connect");
}

Endpoint::Endpoint(const Address& server, const ConnectionOptions& options)
    : server_(server),
      name_(server.to_string()),
      proxy_(proxy_for(server)),
      encrypted_(options.tls || !options.authorities.empty() || !options.certificate.empty() ||
                 !options.key.empty() || (!server.is_loopback() && !options.allow_plaintext)),
      credentials_(encrypted_ ? tls_credentials(options) : grpc::InsecureChannelCredentials()),
      describe_timeout_(options.describe_timeout),
      stream_timeout_(options.stream_timeout),
      total_timeout_(options.total_timeout) {
  if (options.tokens.empty()) return;
  token_ = options.tokens[0];
  if (const std::string fault = token_fault(token_); !fault.empty()) fail(ErrorKind::kInput, fault);
}

std::shared_ptr<grpc::Channel> Endpoint::new_channel() const {
  grpc::ChannelArguments arguments;
  // gRPC reads few of the environment's proxies, and goes round any that it cannot parse. Here the
  // proxy is the channel's target, so nothing else can be dialled or resolved.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (proxy_) {
    arguments.SetString("grpc.http_connect_server", name_);
    arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, name_);
    if (encrypted_) arguments.SetSslTargetNameOverride(server_.bare_host());
    if (!proxy_->credentials.empty()) {
      arguments.SetString("grpc.http_connect_headers",
                          "Proxy-Authorization:Basic " + to_base64(bytes_of(proxy_->credentials)));
    }
  }
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // Left to itself, gRPC widens its window without bound while the server outpaces decryption.
  // This much still fills 1 Gbit/s over a round trip of 130 ms.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 16 * kMiB);
  // It would inflate a message whole, to as much as 4 GiB, before looking at its size.
  arguments.SetInt(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  arguments.SetInt(GRPC_COMPRESSION_CHANNEL_ENABLED_ALGORITHMS_BITSET, 1 << GRPC_COMPRESS_NONE);
  // The socket is this connection's alone, so that `disconnect` closes it.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // A write that is stuck in a socket cannot be cancelled. These two have the system give up on a
  // peer that takes no bytes; the pings that they also ask for are too far off to be sent.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 7 * 24 * 3600 * 1000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 30 * 1000);
  // The explicit scheme keeps a host named, say, "unix" from being read as one.
  return grpc::CreateCustomChannel("dns:///" + (proxy_ ? proxy_->address.to_string() : name_),
                                   credentials_, arguments);
}

void Endpoint::start_timeout() {
  if (total_timeout_) deadline_ = Clock::now() + *total_timeout_;
}

std::shared_ptr<grpc::Channel> Endpoint::channel() {
  if (!channel_) channel_ = new_channel();
  return channel_;
}

std::unique_ptr<grpc::ClientContext> Endpoint::make_context(Clock::time_point deadline) const {
  auto context = std::make_unique<grpc::ClientContext>();
  context->set_deadline(std::min(deadline, deadline_));
  if (!token_.empty()) context->AddMetadata("authorization", "Bearer " + token_);
  return context;
}

Error Endpoint::error_of(const grpc::Status& status) const {
  Error error = error_of_status(name_, status.error_code(), status.error_message());
  if (error.kind() != ErrorKind::kUnavailable) return error;
  if (Clock::now() + std::chrono::milliseconds(10) >= deadline_) {
    return {ErrorKind::kUnavailable, name_ + " did not answer within --timeout; try again"};
  }
  return could_not_connect(status) ? unconnected(status.error_message().substr(0, 300)) : error;
}

// gRPC tells these apart only in its words, and OpenSSL's.
Error Endpoint::unconnected(const std::string& reason) const {
  const auto has = [&](const char* words) { return reason.find(words) != std::string::npos; };
  const auto cannot = [&](const std::string& cause, const char* advice) {
    return Error(ErrorKind::kUnavailable,
                 concat("cannot connect to ", name_,
                        proxy_ ? " through the proxy " + proxy_->address.to_string() : "", " (",
                        cause, "); ", advice),
                 Remedy::kReconnect);
  };
  const std::string cause = reason.substr(reason.rfind(": ") + 2);
  if (has("certificate verify failed")) {
    return cannot("its certificate is out of date, or not signed by a trusted authority",
                  "name its authority with --tls-ca");
  }
  if (has("not in peer certificate"))
    return cannot("its certificate is for another name", "check --server");
  const bool was_reached =
      has("andshake") || has("closed") || has("reset") || has("Broken pipe") || has("http1");
  if (was_reached && encrypted_) {
    return cannot(has("andshake") ? "the TLS handshake failed" : cause,
                  "it may be full, want a certificate (--tls-cert), or have no TLS, which takes "
                  "--allow-plaintext");
  }
  if (was_reached) return cannot(cause, "it may be full, or want --tls");
  return cannot(cause, "start `blindfetch-server serve`, or check --server");
}

std::vector<Endpoint> make_endpoints(std::span<const std::string> servers,
                                     const ConnectionOptions& options) {
  if (!options.tokens.empty() && options.tokens.size() != servers.size()) {
    fail(ErrorKind::kInput, "there ",
         options.tokens.size() == 1 ? "is one token"
                                    : concat("are ", options.tokens.size(), " tokens"),
         " for ", servers.size(), " servers; give one --token-file for each, in the same order");
  }
  if (std::set(options.tokens.begin(), options.tokens.end()).size() < options.tokens.size()) {
    fail(ErrorKind::kInput,
         "two servers have the same token, so each could use it at the other; give one "
         "--token-file for each, with a token of its own");
  }
  std::vector<Endpoint> all;
  for (const std::string& server : servers) {
    ConnectionOptions own = options;
    if (options.tokens.size() > 1) own.tokens = {options.tokens[all.size()]};
    all.emplace_back(Address::parse(server), own);
  }
  std::map<std::string, size_t> owners;
  for (size_t i = 0; servers.size() > 1 && i < servers.size(); ++i) {
    const Address address = Address::parse(servers[i]);
    // Behind a proxy, asking for a name here would show the network where this client is going.
    for (const std::string& spelling :
         proxy_for(address) ? std::set{address.to_string()} : address.spellings()) {
      if (const auto [owner, fresh] = owners.emplace(spelling, i); !fresh) {
        fail(ErrorKind::kInput, "--server names one address twice, as ", servers[owner->second],
             " and ", servers[i], "; two shares could show that server the key");
      }
    }
  }
  return all;
}

}  // namespace blindfetch
