#include "schemes/hypercube/client.h"

#include <algorithm>
#include <deque>

#include "base/progress.h"
#include "schemes/crypto/small_polys.h"

namespace blindfetch::hypercube {
namespace {

constexpr MessageId kKeys{0, v1::KIND_KEYS};

// Reads one reply from front to back. The last dimension's ciphertexts arrive on the stream, and
// those of each earlier one are the plaintexts of the next.
class ReplyReader {
 public:
  ReplyReader(const Params& params, const rlwe::Cipher& cipher, const rlwe::SecretKey& key,
              Channel& channel, uint32_t number)
      : params_(params),
        cipher_(cipher),
        key_(key),
        channel_(channel),
        id_{number, v1::KIND_REPLY},
        left_(params.reply_bytes(params.width())),
        ciphertexts_(params.shape().dimensions.size(),
                     Secret<uint8_t>(params.spread() * params.plaintext_bytes())) {}

  void next_plaintext(uint8_t* to, size_t dimension = 0) {
    Secret<uint8_t>& ciphertext = ciphertexts_[dimension];
    if (dimension + 1 == ciphertexts_.size()) {
      left_ -= params_.ciphertext_bytes();
      channel_.receive(id_, ByteSpan(ciphertext).first(params_.ciphertext_bytes()), left_ == 0);
    } else {
      for (size_t start = 0; start < ciphertext.size(); start += params_.plaintext_bytes()) {
        next_plaintext(&ciphertext[start], dimension + 1);
      }
    }
    cipher_.decrypt(key_, ciphertext, params_.shape().precision, params_.shape().plaintext_bits,
                    to);
  }

 private:
  const Params& params_;
  const rlwe::Cipher& cipher_;
  const rlwe::SecretKey& key_;
  Channel& channel_;
  MessageId id_;
  uint64_t left_;
  std::vector<Secret<uint8_t>> ciphertexts_;
};

class Client final : public OneServerClient {
 public:
  Client(const v1::Manifest& manifest, Params params, AskerFactory make_asker)
      : OneServerClient(lookup_bytes(manifest)),
        params_(std::move(params)),
        make_asker_(make_asker) {}

  std::optional<uint32_t> security() const override { return params_.suite().security(); }

  Traffic traffic(size_t lookups) const override {
    const size_t key_bytes = params_.packing().key_bytes;
    Traffic total{key_bytes == 0 ? 0 : wire_bytes(kKeys, key_bytes), 0};
    for (uint32_t number = 0; number < lookups; ++number) {
      total += {wire_bytes({number, v1::KIND_QUERY}, params_.query_bytes()),
                wire_bytes({number, v1::KIND_REPLY}, params_.reply_bytes(params_.width()))};
    }
    return total;
  }

 private:
  std::vector<uint64_t> fetch(Channel& channel, std::span<const uint64_t> first_slots,
                              Spool& replies) const override {
    const rlwe::Cipher cipher(params_.suite());
    const std::unique_ptr<Asker> asker = make_asker_(params_, cipher);
    if (const Bytes keys = asker->keys(); !keys.empty()) channel.send(kKeys, keys);

    const uint64_t aggregation = params_.shape().aggregation;
    const uint64_t slot_size = params_.element_stride() / aggregation;
    Progress progress("fetching", first_slots.size() * params_.width());
    std::deque<rlwe::SecretKey> secrets;
    std::vector<uint64_t> offsets;
    for (uint32_t sent = 0, answered = 0; answered < first_slots.size(); ++answered) {
      for (; sent < first_slots.size() && sent - answered < params_.window(); ++sent) {
        Bytes query;
        query.reserve(params_.query_bytes());
        secrets.push_back(
            asker->ask(selection_message(params_, first_slots[sent] / aggregation), query));
        channel.send({sent, v1::KIND_QUERY}, query);
      }
      offsets.push_back(replies.size() + (first_slots[answered] % aggregation * slot_size));
      ReplyReader reader(params_, cipher, secrets.front(), channel, answered);
      Secret<uint8_t> plaintext(params_.plaintext_bytes());
      for (uint64_t i = 0; i < params_.width(); ++i) {
        reader.next_plaintext(plaintext.data());
        replies.append(plaintext);
        progress.advance(1);
      }
      secrets.pop_front();
    }
    return offsets;
  }

  Params params_;
  AskerFactory make_asker_;
};

}  // namespace

Secret<uint64_t> selection_message(const Params& params, uint64_t element) {
  const uint64_t scale = params.suite().modulus() >> params.shape().plaintext_bits;
  Secret<uint64_t> message;
  message.reserve(params.selections());
  for (const uint32_t length : params.shape().dimensions) {
    const auto wanted = static_cast<uint32_t>(element % length);
    element /= length;
    for (uint32_t i = 0; i < length; ++i) message.push_back(scale * (equal_mask(i, wanted) & 1U));
  }
  return message;
}

std::unique_ptr<SchemeClient> make_client(const v1::Manifest& manifest, Params params,
                                          AskerFactory make_asker) {
  return std::make_unique<Client>(manifest, std::move(params), make_asker);
}

}  // namespace blindfetch::hypercube
