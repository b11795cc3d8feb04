// Taking only what a database's publisher has signed, whoever serves it.
#pragma once

#include <functional>
#include <memory>

#include "base/times.h"
#include "blindfetch/v1/pir.pb.h"
#include "crypto/ed25519.h"

namespace blindfetch {

// Where a client keeps the serials that it has seen. Its caller supplies the storage.
class SerialStore {
 public:
  virtual ~SerialStore() = default;

  // Calls `change` once with what is kept for a server, which may be nothing or damaged, and keeps
  // the result. Other threads and processes wait meanwhile. It throws only what `change` does.
  virtual void update(const Digest& server, const std::function<Bytes(ByteView)>& change) = 0;
};

struct PublisherTrust {
  // With none, a server is taken at its word.
  std::vector<ed25519::PublicKey> keys;
  // How long a head is still taken once a later one has been seen, since replicas lag.
  std::chrono::milliseconds most_lag = std::chrono::minutes(10);
  // With none, only its expiry limits how old a head may be.
  std::shared_ptr<SerialStore> serials;
  std::function<WallTime()> now = std::chrono::system_clock::now;
};

// Throws kVerification unless a current head under one of the keys vouches for all that a
// description says in answer to the request: its manifests, and so their slots and catalogs; that
// it has a delta or none; and its partitions. With no keys it does nothing.
void require_signed(const v1::Database& database, const v1::DescribeRequest& request,
                    const PublisherTrust& trust);

}  // namespace blindfetch
