#include "server/tls_files.h"

#include <grpc/grpc_security.h>

#include <functional>
#include <mutex>

#include "rpc/credentials.h"
#include "server/log.h"

namespace blindfetch {
namespace {

// Logs a fault once, however long it lasts.
void attempt(const std::function<void()>& work, std::string& last_fault, const char* outcome) {
  try {
    work();
    last_fault.clear();
  } catch (const Error& error) {
    if (std::exchange(last_fault, error.what()) == error.what()) return;
    log::write(log::Level::kError, "certificate_failed", concat(outcome, ": ", error.what()));
  }
}

}  // namespace

struct TlsFiles::Shared {
  // A base for credentials that add their own port. In early gRPC the class is abstract; in later
  // ones it holds the C library's credentials, which such a subclass has no use for.
  template <class Base>
  struct BareCredentials : Base {};

  template <class Base>
    requires(!std::is_abstract_v<Base>)
  struct BareCredentials<Base> : Base {
    BareCredentials() : Base(nullptr) {}
  };

  // gRPC calls it at the start, and for each handshake.
  static grpc_ssl_certificate_config_reload_status fetch(
      void* self, grpc_ssl_server_certificate_config** config) {
    Shared& shared = *static_cast<Shared*>(self);
    const std::scoped_lock lock(shared.mutex);
    if (!std::exchange(shared.is_new, false)) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const grpc_ssl_pem_key_cert_pair pair{shared.identity.key.c_str(),
                                          shared.identity.chain.c_str()};
    // gRPC needs some authorities, even where it asks no client for a certificate.
    *config = grpc_ssl_server_certificate_config_create(
        shared.authorities.empty() ? pair.cert_chain : shared.authorities.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  std::mutex mutex;  // `refresh` alone writes the rest, and so reads it without
  TlsIdentity identity;
  std::string authorities;
  std::shared_ptr<SSL_CTX> context;
  bool is_new = true;
};

// gRPC's own watcher of files takes whatever they hold, and aborts on an empty one.
class TlsFiles::Credentials final : public Shared::BareCredentials<grpc::ServerCredentials> {
 public:
  explicit Credentials(std::shared_ptr<Shared> shared) : shared_(std::move(shared)) {}

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {
    throw std::logic_error("only the AdmissionController checks callers");
  }

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    const std::shared_ptr<grpc_server_credentials> credentials(
        grpc_ssl_server_credentials_create_with_options(
            grpc_ssl_server_credentials_create_options_using_config_fetcher(
                shared_->authorities.empty()
                    ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                    : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY,
                Shared::fetch, shared_.get())),
        grpc_server_credentials_release);
    return grpc_server_add_http2_port(server, address.c_str(), credentials.get());
  }

  std::shared_ptr<Shared> shared_;
};

TlsFiles::TlsFiles(const ServerTls& paths) : paths_(paths), shared_(std::make_shared<Shared>()) {
  shared_->identity = TlsIdentity::read(paths.certificate, paths.key);
  if (!paths.client_authorities.empty()) {
    shared_->authorities = read_certificates(paths.client_authorities);
  }
  shared_->context = make_tls_context(shared_->identity, paths.certificate, shared_->authorities);
}

std::shared_ptr<SSL_CTX> TlsFiles::context() const {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->context;
}

std::shared_ptr<grpc::ServerCredentials> TlsFiles::credentials() const {
  return std::make_shared<Credentials>(shared_);
}

bool TlsFiles::refresh() {
  const auto renew_pair = [&] {
    TlsIdentity identity = TlsIdentity::read(paths_.certificate, paths_.key);
    TlsIdentity& earlier = shared_->identity;
    if (identity.chain == earlier.chain && identity.key == earlier.key) return;
    auto context = make_tls_context(identity, paths_.certificate, shared_->authorities);
    if (!identity.is_current) {
      fail(ErrorKind::kInput, paths_.certificate, " has expired or is not yet valid");
    }
    std::unique_lock lock(shared_->mutex);
    earlier = std::move(identity);
    shared_->context = std::move(context);
    shared_->is_new = true;
    lock.unlock();
    log::write(log::Level::kInfo, "certificate", paths_.certificate + " is in force");
  };
  attempt(renew_pair, pair_fault_, "the earlier certificate stays in force");
  if (paths_.client_authorities.empty()) return true;

  const auto renew_authorities = [&] {
    std::string authorities = read_certificates(paths_.client_authorities);
    if (authorities == shared_->authorities) return;
    auto context = make_tls_context(shared_->identity, paths_.certificate, authorities);
    const std::scoped_lock lock(shared_->mutex);
    shared_->context = std::move(context);
    shared_->authorities = std::move(authorities);
    shared_->is_new = true;
  };
  attempt(renew_authorities, authorities_fault_, "nobody is admitted");
  return authorities_fault_.empty();
}

}  // namespace blindfetch
