#include "schemes/rlwe/hypercube/client.h"

#include <algorithm>
#include <deque>

#include "base/progress.h"
#include "crypto/secret_random.h"
#include "schemes/rlwe/eval_keys/client.h"

namespace blindfetch::hypercube {
namespace {

// Reads one reply from front to back. The last dimension's ciphertexts arrive on the stream, and
// those of each earlier one are the plaintexts of the next.
class ReplyReader {
 public:
  ReplyReader(const Params& params, const rlwe::Cipher& cipher, const rlwe::SecretKey& key,
              eval_keys::Incoming& reply)
      : params_(params),
        cipher_(cipher),
        key_(key),
        reply_(reply),
        ciphertexts_(params.shape().dimensions.size(),
                     Secret<uint8_t>(params.spread() * params.plaintext_bytes())) {}

  void next_plaintext(uint8_t* to, size_t dimension = 0) {
    Secret<uint8_t>& ciphertext = ciphertexts_[dimension];
    if (dimension + 1 == ciphertexts_.size()) {
      reply_.read(ByteSpan(ciphertext).first(params_.ciphertext_bytes()));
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
  eval_keys::Incoming& reply_;
  std::vector<Secret<uint8_t>> ciphertexts_;
};

class Client final : public eval_keys::Client {
 public:
  Client(Params params, GeneratorFactory make_generator)
      : eval_keys::Client(params.element_bytes(), params.sizes()),
        params_(std::move(params)),
        make_generator_(make_generator) {}

  std::optional<uint32_t> security() const override {
    return params_.rlwe_params().chain().security();
  }
  Estimate estimate(size_t lookups) const override { return params_.estimate(lookups); }

 private:
  Secret<Place> fetch(Channel& channel, std::span<const uint64_t> first_slots,
                      Spool& replies) const override {
    const rlwe::Cipher cipher(params_.rlwe_params().chain());
    const std::unique_ptr<QueryGenerator> generator = make_generator_(params_, cipher);
    const uint64_t aggregation = params_.shape().aggregation;

    Progress progress("fetching", first_slots.size() * params_.width());
    std::deque<rlwe::SecretKey> secrets;
    Secret<Place> places;
    const auto ask = [&](uint64_t first_slot, Bytes& query) {
      secrets.push_back(
          generator->ask(selection_message(params_, first_slot / aggregation), query));
    };
    exchange(channel, generator->keys(), first_slots, ask,
             [&](uint64_t first_slot, eval_keys::Incoming& reply) {
               places.push_back({first_slot / aggregation * aggregation, replies.size()});
               ReplyReader reader(params_, cipher, secrets.front(), reply);
               Secret<uint8_t> plaintext(params_.plaintext_bytes());
               for (uint64_t i = 0; i < params_.width(); ++i) {
                 reader.next_plaintext(plaintext.data());
                 replies.append(plaintext);
                 progress.advance(1);
               }
               secrets.pop_front();
             });
    return places;
  }

  Params params_;
  GeneratorFactory make_generator_;
};

}  // namespace

Secret<uint64_t> selection_message(const Params& params, uint64_t element) {
  const uint64_t scale = params.rlwe_params().modulus() >> params.shape().plaintext_bits;
  Secret<uint64_t> message;
  message.reserve(params.selections());
  for (const uint32_t length : params.shape().dimensions) {
    const auto wanted = static_cast<uint32_t>(element % length);
    element /= length;
    for (uint32_t i = 0; i < length; ++i) message.push_back(scale * (equal_mask(i, wanted) & 1U));
  }
  return message;
}

std::unique_ptr<SchemeClient> make_client(Params params, GeneratorFactory make_generator) {
  return std::make_unique<Client>(std::move(params), make_generator);
}

}  // namespace blindfetch::hypercube
