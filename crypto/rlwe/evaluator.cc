#include "crypto/rlwe/evaluator.h"

namespace blindfetch::rlwe {

Evaluator::Evaluator(Device& device, const ModulusChain& chain, Transfers* transfers)
    : device_(device),
      transfers_(transfers),
      chain_(chain),
      ring_(device, Ring(chain.degree, chain.primes)) {}

size_t Evaluator::client_words(size_t columns) const {
  return 2 * columns * spaced(ring().poly_words());
}

Polys Evaluator::grid(uint32_t* data, size_t clients, size_t columns) const {
  return Polys::grid(data, 2 * clients, columns, client_words(columns) / 2, client_words(1) / 2);
}

Polys Evaluator::reserve(Buffer<uint32_t>& buffer, size_t clients, size_t columns) const {
  return grid(buffer.reserve(device_, clients * client_words(columns)), clients, columns);
}

void Evaluator::load(const Polys& to, ByteView seeded) {
  const size_t each = seeded.size() / to.columns;
  uint8_t* bytes = staged_.reserve(device_, seeded.size());
  if (transfers_ != nullptr) {
    transfers_->upload(bytes, seeded);
  } else {
    device_.upload(bytes, seeded);
  }
  device_.uniform(ring(), half_of(to, 0),
                  Polys::list(reinterpret_cast<uint32_t*>(bytes), to.columns, each / 4));
  bytes += kSeedBytes;
  uint32_t* residues = to.at(1, 0);
  for (const uint32_t prime : chain_.primes) {
    const BitFields fields = residue_fields(to.columns, chain_.degree, prime);
    device_.unpack(fields, {residues, static_cast<size_t>(to.column_stride)}, {bytes, each});
    bytes += fields.row_bytes();
    residues += chain_.degree;
  }
}

void Evaluator::compact(const Polys& from, Precision precision, Rows<uint8_t> to) {
  const auto stride = static_cast<size_t>(from.column_stride);
  const BitFields masks = BitFields::top(from.columns, chain_.degree, precision.mask_bits);
  const BitFields bodies = BitFields::top(from.columns, chain_.degree, precision.body_bits);
  device_.inverse_ntt(ring(), from);
  device_.switch_modulus(ring(), half_of(from, 0), half_of(from, 0), masks.bits);
  device_.switch_modulus(ring(), half_of(from, 1), half_of(from, 1), bodies.bits);
  device_.pack(masks, to, {from.at(0, 0), stride});
  device_.pack(bodies, {to.data + masks.row_bytes(), to.stride}, {from.at(1, 0), stride});
}

}  // namespace blindfetch::rlwe
