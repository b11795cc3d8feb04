#include "server/admission_controller.h"

#include <arpa/inet.h>
#include <openssl/crypto.h>

#include <algorithm>

#include "base/text.h"
#include "crypto/secret_random.h"

namespace blindfetch {
namespace {

// A client that has been quiet may make this many seconds' calls at once, and always enough for a
// look-up that first times its link.
constexpr double kBurstSeconds = 10;
constexpr double kLeastBurst = 16;

// Returns a peer's address without the port. For IPv6 it is the first 64 bits, since one subscriber
// has all the rest.
std::string network_of(std::string_view peer) {
  std::string host(peer.substr(0, peer.rfind(':')));
  for (const std::string_view start : {"ipv6:%5B", "ipv6:["}) {
    if (!host.starts_with(start)) continue;
    const size_t end = host.find_first_of("%]", start.size());
    std::array<char, 16> address{};
    if (inet_pton(AF_INET6, host.substr(start.size(), end - start.size()).c_str(),
                  address.data()) == 1) {
      return {address.data(), 8};
    }
  }
  return host;
}

}  // namespace

AdmissionController::AdmissionController(const ServiceLimits& limits) : limits_(limits) {
  fill_with_secrets(salt_);
}

Digest AdmissionController::salted(std::string_view text) const {
  return sha256({salt_, bytes_of(text)});
}

void AdmissionController::set_tokens(const std::vector<std::string>& tokens) {
  auto digests = std::make_shared<std::vector<Digest>>();
  for (const std::string& token : tokens) digests->push_back(salted(token));
  const std::scoped_lock lock(tokens_mutex_);
  tokens_ = std::move(digests);
}

Digest AdmissionController::identify(const Caller& caller) const {
  if (closed_) throw NotAuthenticated("no client's certificate is trusted at present");
  std::unique_lock lock(tokens_mutex_);
  const auto tokens = tokens_;
  lock.unlock();
  if (!tokens) {
    return salted(caller.certificate.empty() ? network_of(caller.peer) : caller.certificate);
  }
  constexpr std::string_view kScheme = "bearer ";
  if (ascii_lower(caller.authorization.substr(0, kScheme.size())) != kScheme) {
    throw NotAuthenticated("a token is needed; give yours with --token-file");
  }
  // Digests are all one length, and every one is compared, so the time shows nothing of any token.
  const Digest given = salted(trim_ascii(caller.authorization.substr(kScheme.size())));
  unsigned matches = 0;
  for (const Digest& token : *tokens) {
    matches |= static_cast<unsigned>(CRYPTO_memcmp(token.data(), given.data(), given.size()) == 0);
  }
  if (matches == 0) throw NotAuthenticated("the token is not one that it knows");
  return given;
}

// Counts a call in the client's bucket. The caller holds counts_->mutex.
AdmissionController::RateBucket& AdmissionController::admit(const Digest& client,
                                                            Clock::time_point now) {
  RateBucket& bucket = counts_->buckets[load_le<uint64_t>(client.data()) % counts_->buckets.size()];
  if (!limits_.rate) return bucket;
  const double rate = *limits_.rate;
  const auto seconds = [](double count) {
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(count));
  };
  const Clock::time_point paid_until = std::max(bucket.paid_until, now) + seconds(1 / rate);
  if (paid_until > now + seconds(std::max(kBurstSeconds, kLeastBurst / rate))) {
    throw OverLimit("rate", concat("this client is past its limit of ", rate, " calls a second"));
  }
  bucket.paid_until = paid_until;
  return bucket;
}

void AdmissionController::admit_call(const Caller& caller, Clock::time_point now) {
  const Digest client = identify(caller);
  const std::scoped_lock lock(counts_->mutex);
  admit(client, now);
}

AdmissionController::Admitted AdmissionController::admit_stream(const Caller& caller,
                                                                Clock::time_point now) {
  const Digest client = identify(caller);
  std::unique_lock lock(counts_->mutex);
  RateBucket& bucket = admit(client, now);
  if (limits_.client_streams && bucket.streams >= *limits_.client_streams) {
    throw OverLimit("client_streams", concat("this client is at its limit of ",
                                             *limits_.client_streams, " open streams"));
  }
  if (counts_->streams >= limits_.streams) {
    throw OverLimit("streams",
                    concat("the server is at its limit of ", limits_.streams, " open streams"));
  }
  ++bucket.streams;
  ++counts_->streams;
  Flow flow{++counts_->streams_ever, {counts_, &bucket.streams}};
  lock.unlock();
  return {Reservation([counts = counts_, held = &bucket] {
            const std::scoped_lock relock(counts->mutex);
            --held->streams;
            --counts->streams;
          }),
          std::move(flow), load_le<uint64_t>(client.data())};
}

size_t AdmissionController::open_streams() const {
  const std::scoped_lock lock(counts_->mutex);
  return counts_->streams;
}

}  // namespace blindfetch
