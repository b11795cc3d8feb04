#include "crypto/voprf.h"

#include <algorithm>
#include <initializer_list>

#include "crypto/sodium.h"

namespace blindfetch::voprf {
namespace {

constexpr std::string_view kContext = "OPRFV1-\x01-ristretto255-SHA512";
constexpr size_t kScalarBytes = 32;
constexpr size_t kMostElements = 65535;

// Thrown where the RFC raises an error, and caught within this file.
struct InvalidElement : std::invalid_argument {
  InvalidElement() : std::invalid_argument("an element is malformed or the identity") {}
};

// A message to hash, which may hold secrets.
struct Transcript {
  Transcript& add(ByteView part) {
    bytes.insert(bytes.end(), part.begin(), part.end());
    return *this;
  }
  Transcript& add(std::string_view text) { return add(bytes_of(text)); }
  Transcript& add_number(size_t number) {
    if (number > 0xFFFF) throw std::length_error("an input of the OPRF is too long");
    return add(std::array{static_cast<uint8_t>(number >> 8U), static_cast<uint8_t>(number)});
  }
  Transcript& add_sized(ByteView part) { return add_number(part.size()).add(part); }

  Secret<uint8_t> sha512() const {
    Secret<uint8_t> digest(crypto_hash_sha512_BYTES);
    crypto_hash_sha512(digest.data(), bytes.data(), bytes.size());
    return digest;
  }

  Secret<uint8_t> bytes;
};

// RFC 9380's expand_message_xmd, for the one block of 64 bytes that this suite needs.
Secret<uint8_t> expand(ByteView message, std::string_view purpose) {
  constexpr std::array<uint8_t, 128> kZeroBlock{};
  Transcript domain;
  domain.add(purpose).add(kContext);
  domain.bytes.push_back(static_cast<uint8_t>(domain.bytes.size()));
  const Secret<uint8_t> first = Transcript()
                                    .add(kZeroBlock)
                                    .add(message)
                                    .add_number(crypto_hash_sha512_BYTES)
                                    .add(std::array<uint8_t, 1>{0})
                                    .add(domain.bytes)
                                    .sha512();
  return Transcript().add(first).add(std::array<uint8_t, 1>{1}).add(domain.bytes).sha512();
}

Scalar reduced(ByteView wide) {
  Scalar scalar(kScalarBytes);
  crypto_core_ristretto255_scalar_reduce(scalar.data(), wide.data());
  return scalar;
}

Scalar hash_to_scalar(const Transcript& message, std::string_view purpose = "HashToScalar-") {
  return reduced(expand(message.bytes, purpose));
}

Secret<uint8_t> hash_to_group(ByteView input) {
  Secret<uint8_t> element(kElementBytes);
  crypto_core_ristretto255_from_hash(element.data(), expand(input, "HashToGroup-").data());
  return element;
}

bool is_zero(const Scalar& scalar) { return sodium_is_zero(scalar.data(), scalar.size()) == 1; }

bool is_canonical(ByteView scalar) {
  Bytes wide(scalar.begin(), scalar.end());
  wide.resize(2 * kScalarBytes);
  return std::ranges::equal(reduced(wide), scalar);
}

// libsodium refuses a malformed element, and a product that is the identity. Its release 1.0.18
// ignores the top bit, which RFC 9496 wants clear.
Secret<uint8_t> times(ByteView scalar, ByteView element) {
  Secret<uint8_t> product(kElementBytes);
  if (element.back() >= 0x80 ||
      crypto_scalarmult_ristretto255(product.data(), scalar.data(), element.data()) != 0) {
    throw InvalidElement();
  }
  return product;
}

Element times_generator(ByteView scalar) {
  Element product{};
  if (crypto_scalarmult_ristretto255_base(product.data(), scalar.data()) != 0) {
    throw InvalidElement();
  }
  return product;
}

Element plus(ByteView one, ByteView other) {
  Element sum{};
  if (crypto_core_ristretto255_add(sum.data(), one.data(), other.data()) != 0) {
    throw InvalidElement();
  }
  return sum;
}

ByteView element_at(ByteView elements, size_t index) {
  return elements.subspan(index * kElementBytes, kElementBytes);
}

// Returns the weights by which ComputeComposites folds all the pairs into one.
std::vector<Scalar> weights_of(ByteView public_key, ByteView blinded, ByteView evaluated) {
  const Secret<uint8_t> seed = Transcript()
                                   .add_sized(public_key)
                                   .add_sized(Transcript().add("Seed-").add(kContext).bytes)
                                   .sha512();
  std::vector<Scalar> weights(blinded.size() / kElementBytes);
  for (size_t i = 0; i < weights.size(); ++i) {
    weights[i] = hash_to_scalar(Transcript()
                                    .add_sized(seed)
                                    .add_number(i)
                                    .add_sized(element_at(blinded, i))
                                    .add_sized(element_at(evaluated, i))
                                    .add("Composite"));
  }
  return weights;
}

Element weighted_sum(const std::vector<Scalar>& weights, ByteView elements) {
  Element sum{};  // the identity
  for (size_t i = 0; i < weights.size(); ++i) {
    sum = plus(sum, times(weights[i], element_at(elements, i)));
  }
  return sum;
}

Scalar challenge_of(std::initializer_list<ByteView> elements) {
  Transcript transcript;
  for (const ByteView element : elements) transcript.add_sized(element);
  return hash_to_scalar(transcript.add("Challenge"));
}

bool is_proof_of(ByteView public_key, ByteView blinded, ByteView evaluated, ByteView proof) try {
  const ByteView challenge = proof.first(kScalarBytes);
  const ByteView response = proof.last(kScalarBytes);
  if (!is_canonical(challenge) || !is_canonical(response)) return false;
  const std::vector<Scalar> weights = weights_of(public_key, blinded, evaluated);
  const Element from = weighted_sum(weights, blinded);
  const Element to = weighted_sum(weights, evaluated);
  return std::ranges::equal(
      challenge, challenge_of({public_key, from, to,
                               plus(times_generator(response), times(challenge, public_key)),
                               plus(times(response, from), times(challenge, to))}));
} catch (const InvalidElement&) {
  return false;
}

Output output_of(ByteView input, ByteView element) {
  return Transcript().add_sized(input).add_sized(element).add("Finalize").sha512();
}

}  // namespace

Scalar random_scalar() {
  start_sodium();
  for (Secret<uint8_t> wide(2 * kScalarBytes);;) {
    fill_with_secrets(wide);
    if (Scalar scalar = reduced(wide); !is_zero(scalar)) return scalar;
  }
}

PrivateKey::PrivateKey(ByteView seed, std::string_view info) : key_(kScalarBytes) {
  if (seed.size() != kSeedBytes) throw std::logic_error("the OPRF's seed has 32 bytes");
  start_sodium();
  for (std::array<uint8_t, 1> counter{}; is_zero(key_); ++counter[0]) {
    key_ = hash_to_scalar(Transcript().add(seed).add_sized(bytes_of(info)).add(counter),
                          "DeriveKeyPair");
  }
  public_key_ = times_generator(key_);
}

Output PrivateKey::evaluate(ByteView input) const {
  return output_of(input, times(key_, hash_to_group(input)));
}

std::optional<Evaluation> PrivateKey::blind_evaluate(ByteView blinded, const Scalar& nonce) const
    try {
  const size_t count = blinded.size() / kElementBytes;
  if (count == 0 || count > kMostElements || blinded.size() % kElementBytes != 0) {
    return std::nullopt;
  }
  Evaluation reply;
  for (size_t i = 0; i < count; ++i) append(reply.elements, times(key_, element_at(blinded, i)));
  const Element from = weighted_sum(weights_of(public_key_, blinded, reply.elements), blinded);
  const Scalar challenge = challenge_of(
      {public_key_, from, times(key_, from), times_generator(nonce), times(nonce, from)});
  Scalar product(kScalarBytes);
  Scalar response(kScalarBytes);
  crypto_core_ristretto255_scalar_mul(product.data(), challenge.data(), key_.data());
  crypto_core_ristretto255_scalar_sub(response.data(), nonce.data(), product.data());
  append(reply.proof, challenge);
  append(reply.proof, response);
  return reply;
} catch (const InvalidElement&) {
  return std::nullopt;
}

void Request::add(ByteView input, Scalar blind) {
  start_sodium();
  append(blinded_, times(blind, hash_to_group(input)));
  inputs_.emplace_back(input.begin(), input.end());
  blinds_.push_back(std::move(blind));
}

std::optional<std::vector<Output>> Request::finalize(ByteView public_key, ByteView evaluated,
                                                     ByteView proof) const {
  if (public_key.size() != kElementBytes || evaluated.size() != blinded_.size() ||
      proof.size() != kProofBytes || !is_proof_of(public_key, blinded_, evaluated, proof)) {
    return std::nullopt;
  }
  std::vector<Output> outputs(inputs_.size());
  Scalar inverse(kScalarBytes);
  for (size_t i = 0; i < outputs.size(); ++i) {
    crypto_core_ristretto255_scalar_invert(inverse.data(), blinds_[i].data());
    outputs[i] = output_of(inputs_[i], times(inverse, element_at(evaluated, i)));
  }
  return outputs;
}

}  // namespace blindfetch::voprf
