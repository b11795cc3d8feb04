#include "schemes/multiserver/chunks/client.h"

#include <openssl/evp.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "crypto/secret_random.h"

namespace blindfetch::chunks {
namespace {

rows::Sizes sizes_of(const Params& params, const ThreatModel& threat_model) {
  rows::Sizes sizes{params,       params.query_bytes(), params.columns(),
                    kMostQueries, threat_model.parties, threat_model.parties};
  if (params.variant().is_cut) {
    sizes.security = kSeedSecurity;
  } else {
    // Whole vectors are held until every party has had its own.
    sizes.most_queries =
        std::min(kMostQueries, kMaxMessageBytes / sizes.query_bytes / threat_model.parties);
  }
  return sizes;
}

}  // namespace

Scheme::Scheme(const Params& params, const ThreatModel& threat_model)
    : rows::Scheme(sizes_of(params, threat_model)),
      params_(params),
      numbers_(threat_model.numbers) {
  const std::string_view name = params.variant().name;
  if (threat_model.ramp > 1)
    fail(ErrorKind::kInput, name, " has no --ramp; leave it out, or use goldberg");
  if (!params.variant().is_cut) {
    if (product_within(params.query_bytes() * params.rows_per_lookup(), threat_model.parties,
                       4 * kMaxMessageBytes))
      return;
    refuse_offer(name,
                 concat(params.rows(), " rows are past the client's limits for this many parties"));
  }
  if (threat_model.parties != params.chunks()) {
    fail(ErrorKind::kInput, name, " is served by ", params.chunks(), " parties, and ",
         threat_model.parties, " are named; give a --server for each");
  }
  if (params.held() <= threat_model.threshold) {
    fail(ErrorKind::kNotFound, "under the servers' ", name, ", ", params.held(), " of the ",
         threat_model.parties, " parties together could learn the key; pass --threshold ",
         params.held() - 1, " to accept that");
  }
}

std::vector<uint32_t> Scheme::own_chunks() const {
  std::vector<uint32_t> in_order(params_.chunks());
  std::iota(in_order.begin(), in_order.end(), 0);
  if (numbers_.empty()) return in_order;
  std::vector<uint32_t> own = numbers_;
  for (uint32_t& chunk : own) --chunk;
  if (!std::ranges::is_permutation(own, in_order)) {
    refuse_offer(params_.variant().name, concat("the parties' numbers are not 1 to ", own.size()));
  }
  return own;
}

std::vector<size_t> Scheme::combine(std::span<const std::optional<ByteSource>> replies,
                                    uint64_t count, uint64_t width, ByteStore& rows) const {
  rows::xor_replies(replies, count, width, rows);
  return {};
}

// No branch or address depends on the row.
void add_unit(const Params& params, uint32_t chunk, uint32_t row, ByteSpan selection) {
  const auto chunk_rows = static_cast<uint32_t>(params.chunk_rows());
  const uint32_t place = row - (chunk * chunk_rows);  // it wraps round for an earlier chunk
  const auto inside = static_cast<uint32_t>((uint64_t{place} - chunk_rows) >> 63U);
  const uint32_t bit = inside << (place % 8);
  uint8_t* bytes = selection.data();
  for (uint32_t i = 0, size = static_cast<uint32_t>(selection.size()); i < size; ++i) {
    bytes[i] ^= static_cast<uint8_t>(equal_mask(i, place / 8) & bit);
  }
}

void add_expansion(ByteView seed, uint32_t chunk, ByteSpan selection) {
  Secret<uint8_t> key(kKeyBytes);
  write_key(seed, key);
  std::array<uint8_t, 16> counter_and_nonce{};
  store_le(&counter_and_nonce[4], chunk);
  const std::shared_ptr<EVP_CIPHER_CTX> cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  int written = 0;
  if (!cipher ||
      EVP_EncryptInit_ex(cipher.get(), EVP_chacha20(), nullptr, key.data(),
                         counter_and_nonce.data()) != 1 ||
      EVP_EncryptUpdate(cipher.get(), selection.data(), &written, selection.data(),
                        static_cast<int>(selection.size())) != 1) {
    fail(ErrorKind::kUnavailable, "OpenSSL cannot run ChaCha20");
  }
}

SeededSharing::SeededSharing(const Scheme& scheme, Secret<uint32_t> wanted)
    : params_(scheme.params()),
      own_chunks_(scheme.own_chunks()),
      wanted_(std::move(wanted)),
      seeds_(params_.chunks(), Secret<uint8_t>(wanted_.size() * kSeedBytes)) {
  for (Secret<uint8_t>& seeds : seeds_) fill_with_secrets(seeds);
}

Secret<uint8_t> SeededSharing::of_party(size_t party, size_t first_query, size_t count) const {
  const uint32_t own = own_chunks_[party];
  const size_t shown = params_.variant().query_seed_bytes;
  Secret<uint8_t> message(count * params_.query_bytes());
  for (size_t i = 0; i < count; ++i) {
    const auto seed_of = [&](uint32_t chunk) {
      return ByteView(seeds_[chunk]).subspan((first_query + i) * kSeedBytes, kSeedBytes);
    };
    const ByteSpan query =
        ByteSpan(message).subspan(i * params_.query_bytes(), params_.query_bytes());
    std::ranges::copy(seed_of(own).first(shown), query.begin());
    add_unit(params_, own, wanted_[first_query + i], query.subspan(shown));
    for (uint32_t back = 1; back < params_.held(); ++back) {
      add_expansion(seed_of((own + params_.chunks() - back) % params_.chunks()), own,
                    query.subspan(shown));
    }
  }
  return message;
}

}  // namespace blindfetch::chunks
