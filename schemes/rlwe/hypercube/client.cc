#include "schemes/rlwe/hypercube/client.h"

#include <algorithm>
#include <deque>

#include "crypto/secret_random.h"
#include "schemes/rlwe/eval_keys/client.h"

namespace blindfetch::hypercube {
namespace {

class Batch final : public QueryBatch {
 public:
  Batch(const Params& params, GeneratorFactory make_generator,
        std::span<const uint64_t> first_slots)
      : params_(params),
        cipher_(params.rlwe_params().chain()),
        generator_(make_generator(params, cipher_)),
        inner_(params.shape().dimensions.size() - 1,
               {Secret<uint8_t>(params.spread() * params.plaintext_bytes())}),
        plaintext_(params.plaintext_bytes()) {
    const uint64_t aggregation = params.shape().aggregation;
    for (const uint64_t slot : first_slots) {
      elements_.push_back(slot / aggregation);
      run_slots_.push_back(elements_.back() * aggregation);
    }
  }

  void write(size_t /*party*/, MessageId id, Bytes& message) override {
    if (id == eval_keys::kKeys) {
      message = generator_->keys();
    } else {
      secrets_.push_back(generator_->ask(selection_message(params_, elements_[id.query]), message));
    }
  }

  // The last dimension's ciphertexts arrive on the stream. Their plaintexts are pieces of the
  // ciphertexts of the dimension before, and so on; those of the first dimension are the slots.
  void read(size_t /*party*/, MessageId /*id*/, ByteView ciphertext, ByteStore& replies) override {
    for (InnerCiphertext& inner : inner_) {
      decrypt(ciphertext, &inner.bytes[inner.filled]);
      inner.filled = (inner.filled + params_.plaintext_bytes()) % inner.bytes.size();
      if (inner.filled > 0) return;
      ciphertext = inner.bytes;
    }
    decrypt(ciphertext, plaintext_.data());
    replies.append(plaintext_);
    if (++plaintexts_read_ % params_.width() == 0) secrets_.pop_front();
  }

  Decoder decoder() const override {
    return plain_runs_decoder(run_slots_, params_.element_bytes());
  }

 private:
  struct InnerCiphertext {
    Secret<uint8_t> bytes;
    size_t filled = 0;
  };

  void decrypt(ByteView ciphertext, uint8_t* plaintext) const {
    cipher_.decrypt(secrets_.front(), ciphertext, params_.shape().precision,
                    params_.shape().plaintext_bits, plaintext);
  }

  const Params& params_;
  rlwe::Cipher cipher_;
  std::unique_ptr<QueryGenerator> generator_;
  Secret<uint64_t> elements_;            // the one that each look-up wants
  Secret<uint64_t> run_slots_;           // the first slot of each of those
  std::deque<rlwe::SecretKey> secrets_;  // of the queries that are unanswered
  std::vector<InnerCiphertext> inner_;   // from the last dimension but one to the first
  Secret<uint8_t> plaintext_;
  uint64_t plaintexts_read_ = 0;
};

class Client final : public SchemeClient {
 public:
  Client(Params params, GeneratorFactory make_generator)
      : params_(std::move(params)), make_generator_(make_generator) {}

  std::optional<uint32_t> security() const override {
    return params_.rlwe_params().chain().security();
  }
  Schedule schedule(size_t lookups) const override {
    return eval_keys::schedule(params_.sizes(), lookups, params_.ciphertext_bytes());
  }
  Estimate estimate(size_t lookups) const override { return params_.estimate(lookups); }

  std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> first_slots) const override {
    return std::make_unique<Batch>(params_, make_generator_, first_slots);
  }

 private:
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
