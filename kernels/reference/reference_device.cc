#include "kernels/reference/reference_device.h"

#include <vector>

#include "base/sizes.h"
#include "kernels/centred_limits.h"
#include "kernels/chacha.h"
#include "kernels/cmux.h"
#include "kernels/gf256.h"
#include "kernels/host_memory_device.h"
#include "kernels/table_aes.h"

namespace blindfetch {
namespace {

// Matrices are row-major.
int8_t& entry(const ByteMatrix& matrix, size_t row, size_t column) {
  return matrix.memory
      .data<int8_t>()[((matrix.top + row) * matrix.whole_columns) + matrix.left + column];
}

uint32_t* entry(const RingView& ring, const RingMatrix& matrix, size_t row, size_t column) {
  return matrix.data + (((row * matrix.columns) + column) * ring.poly_words());
}

uint32_t times(uint64_t a, uint64_t b, uint32_t prime) {
  return static_cast<uint32_t>(a * b % prime);
}

uint32_t reduce(int64_t x, int64_t prime) {
  return static_cast<uint32_t>(((x % prime) + prime) % prime);
}

template <class Visit>
void for_each_poly(const Polys& polys, Visit visit) {
  for (size_t row = 0; row < polys.rows; ++row) {
    for (size_t column = 0; column < polys.columns; ++column) visit(row, column);
  }
}

void transform(const RingView& ring, size_t index, uint32_t* x) {
  const uint32_t prime = ring.primes[index].value;
  for (size_t blocks = 1, half = ring.degree() / 2; half > 0; blocks *= 2, half /= 2) {
    for (size_t block = 0; block < blocks; ++block) {
      for (size_t i = 2 * block * half; i < ((2 * block) + 1) * half; ++i) {
        const uint32_t twisted = times(x[i + half], ring.roots(index)[blocks + block], prime);
        x[i + half] = (x[i] + prime - twisted) % prime;
        x[i] = (x[i] + twisted) % prime;
      }
    }
  }
}

void transform_back(const RingView& ring, size_t index, uint32_t* x) {
  const uint32_t prime = ring.primes[index].value;
  for (size_t blocks = ring.degree() / 2, half = 1; blocks > 0; blocks /= 2, half *= 2) {
    for (size_t block = 0; block < blocks; ++block) {
      for (size_t i = 2 * block * half; i < ((2 * block) + 1) * half; ++i) {
        const uint32_t difference = x[i] + prime - x[i + half];
        x[i] = (x[i] + x[i + half]) % prime;
        x[i + half] = times(difference, ring.inverse_roots(index)[blocks + block], prime);
      }
    }
  }
  for (size_t i = 0; i < ring.degree(); ++i) {
    x[i] = times(x[i], ring.primes[index].inverse_degree, prime);
  }
}

// Coefficient `index` of a polynomial, in [0, Q).
int64_t whole(const RingView& ring, const uint32_t* poly, size_t index) {
  const PrimePair& pair = prime_pair(ring);
  const int64_t low = poly[index];
  const uint32_t gap = reduce(poly[ring.degree() + index] - low, pair.second);
  return low + (int64_t{pair.first} * times(gap, pair.inverse, pair.second));
}

int64_t centred(const RingView& ring, const uint32_t* poly, size_t index) {
  const auto modulus = static_cast<int64_t>(ring.pair.modulus());
  const int64_t x = whole(ring, poly, index);
  return x > modulus / 2 ? x - modulus : x;
}

// Returns the NTT form of the digits of second - first.
std::vector<uint32_t> transformed_digits(const RingView& ring, const uint32_t* first,
                                         const uint32_t* second, uint32_t base) {
  std::vector<uint32_t> poly(ring.poly_words());
  for (size_t p = 0; p < ring.prime_count; ++p) {
    for (size_t i = 0; i < ring.degree(); ++i) {
      const int64_t difference = static_cast<int32_t>(second[i] - first[i]);
      const int64_t digit = ((difference * base) + (int64_t{1} << 31U)) >> 32U;
      poly[(p * ring.degree()) + i] = reduce(digit, ring.primes[p].value);
    }
    transform(ring, p, &poly[p * ring.degree()]);
  }
  return poly;
}

template <class Sum>
void add_products(const ByteMatrix& matrix, size_t batch, Rows<const uint32_t> words,
                  Rows<Sum> sums) {
  for (size_t query = 0; query < batch; ++query) {
    for (size_t row = 0; row < matrix.rows; ++row) {
      const int64_t word = words[query][row];
      const int8_t* entries = &entry(matrix, row, 0);
      Sum* sum = sums[query];
      for (size_t column = 0, columns = matrix.columns; column < columns; ++column) {
        sum[column] += static_cast<Sum>(word * entries[column]);
      }
    }
  }
}

class ReferenceDevice final : public HostMemoryDevice {
 public:
  DeviceInfo info() const override {
    return {"reference", "portable", "plain loops", 1, 64 * kMiB};
  }

  uint32_t read(const uint32_t* words, size_t count) override {
    uint32_t result = 0;
    for (size_t i = 0; i < count; ++i) result ^= words[i];
    return result;
  }

  size_t matrix_bytes(size_t rows, size_t columns) const override { return rows * columns; }

  void write_rows(ByteMatrix& matrix, size_t first_row, ByteView rows) override {
    upload(&entry(matrix, first_row, 0), rows);
  }

  void word_product(const ByteMatrix& matrix, size_t batch, Rows<const uint32_t> words,
                    Rows<uint32_t> sums) override {
    add_products(matrix, batch, words, sums);
  }

  void exact_word_product(const ByteMatrix& matrix, size_t batch, Rows<const uint32_t> words,
                          Rows<int64_t> sums) override {
    add_products(matrix, batch, words, sums);
  }

  void field_product(std::span<const ByteMatrix> terms, size_t batch, Rows<const uint8_t> factors,
                     std::span<const Rows<uint8_t>> sums) override {
    const size_t columns = terms[0].columns;
    Bytes row_sum(columns);
    Bytes products(batch * columns);
    for (size_t row = 0; row < terms[0].rows; ++row) {
      std::ranges::fill(row_sum, 0);
      for (const ByteMatrix& term : terms) {
        xor_into(row_sum, {reinterpret_cast<const uint8_t*>(&entry(term, row, 0)), columns});
      }
      for (size_t query = 0; query < batch; ++query) {
        const uint8_t factor = factors[query][row];
        const uint8_t* from = row_sum.data();
        uint8_t* product = &products[query * columns];
        for (size_t c = 0; c < columns; ++c) product[c] ^= gf256::multiply(factor, from[c]);
      }
    }
    for (const Rows<uint8_t>& to : sums) {
      for (size_t query = 0; query < batch; ++query) {
        xor_into({to[query], columns}, ByteView(products).subspan(query * columns));
      }
    }
  }

  void add_blocks(const ByteMatrix& to, std::span<const ByteMatrix> terms) override {
    for (size_t row = 0; row < to.rows; ++row) {
      for (size_t column = 0; column < to.columns; ++column) {
        int sum = 0;
        for (const ByteMatrix& term : terms) sum ^= static_cast<uint8_t>(entry(term, row, column));
        entry(to, row, column) = static_cast<int8_t>(sum);
      }
    }
  }

  void xor_product(const XorProduct& product) override {
    for (size_t query = 0; query < product.batch; ++query) {
      for (size_t row = 0; row < product.rows; ++row) {
        if ((product.selections[query][row / 8] >> (row % 8)) % 2 == 0) continue;
        xor_into({product.sums[query], product.columns}, {product.matrix[row], product.columns});
      }
    }
  }

  void expand_keys(const KeyStreams& streams) override {
    for (size_t i = 0; i < streams.count; ++i) {
      for (uint32_t block = 0; block < streams.blocks; ++block) {
        uint32_t words[kChachaWords];
        chacha20(words, streams.keys[i], block, streams.nonce, 0);
        std::copy_n(words, kChachaWords, streams.to[i] + (size_t{block} * kChachaWords));
      }
    }
  }

  void expand_points(const PointKeys& points) override {
    using namespace point_function;
    for (size_t i = 0; i < points.count; ++i) {
      for (uint32_t leaf = 0; leaf < points.leaves; ++leaf) {
        Node node = root_of(points.keys[i]);
        for (uint32_t depth = 0; depth < points.levels; ++depth) {
          Node children[2];
          split(host_table_aes(), points.keys[i], depth, node, children);
          node = children[((points.first_leaf + leaf) >> (points.levels - 1 - depth)) % 2];
        }
        Block blocks[4];
        select(host_table_aes(), points.keys[i], points.levels, node, blocks);
        std::memcpy(points.to[i] + (size_t{leaf} * kLeafWords), blocks, sizeof blocks);
      }
    }
  }

  void add_rows(const RowSum& sum) override {
    const int64_t sign = sum.subtract ? -1 : 1;
    for (size_t row = 0; row < sum.rows; ++row) {
      for (size_t i = 0; i < sum.count; ++i) {
        const uint64_t a = sum.first.data == nullptr ? 0 : sum.first[row][i];
        const uint64_t b = sum.second[row][i];
        const auto residue = [&](uint32_t shift) {
          const int64_t total =
              static_cast<uint32_t>(a >> shift) + (sign * static_cast<uint32_t>(b >> shift));
          return uint64_t{reduce(total, sum.modulus)} << shift;
        };
        if (sum.kind == RowSum::Kind::kTwoResidues) {
          sum.to[row][i] = residue(0) | residue(32);
        } else {
          sum.to[row][i] =
              sum.kind == RowSum::Kind::kXor ? a ^ b : a + (static_cast<uint64_t>(sign) * b);
        }
      }
    }
  }

  void pack(const BitFields& fields, Rows<uint8_t> to, Rows<const uint32_t> from) override {
    const uint64_t unit = uint64_t{1} << fields.shift;
    for (size_t row = 0; row < fields.rows; ++row) {
      zero(to[row], fields.row_bytes());
      for (size_t bit = 0; bit < fields.count * fields.bits; ++bit) {
        const uint64_t field = (from[row][bit / fields.bits] + (unit / 2)) / unit;
        to[row][bit / 8] |=
            static_cast<uint8_t>(((field >> (bit % fields.bits)) & 1U) << (bit % 8));
      }
    }
  }

  void unpack(const BitFields& fields, Rows<uint32_t> to, Rows<const uint8_t> from) override {
    for (size_t row = 0; row < fields.rows; ++row) {
      zero(to[row], fields.count * sizeof(uint32_t));
      for (size_t bit = 0; bit < fields.count * fields.bits; ++bit) {
        const uint32_t value = (uint32_t{from[row][bit / 8]} >> (bit % 8)) & 1U;
        to[row][bit / fields.bits] |= value << (fields.shift + (bit % fields.bits));
      }
      for (size_t i = 0; i < fields.count; ++i) {
        if (to[row][i] >= fields.modulus) to[row][i] -= fields.modulus;
      }
    }
  }

  void ntt(const RingView& ring, const Polys& polys) override {
    for_each_poly(polys, [&](size_t row, size_t column) {
      for (size_t p = 0; p < ring.prime_count; ++p) {
        transform(ring, p, polys.at(row, column) + (p * ring.degree()));
      }
    });
  }

  void inverse_ntt(const RingView& ring, const Polys& polys) override {
    for_each_poly(polys, [&](size_t row, size_t column) {
      for (size_t p = 0; p < ring.prime_count; ++p) {
        transform_back(ring, p, polys.at(row, column) + (p * ring.degree()));
      }
    });
  }

  void lift(const RingView& ring, const Polys& to, const Polys& from, uint32_t modulus) override {
    for_each_poly(to, [&](size_t row, size_t column) {
      for (size_t p = 0; p < ring.prime_count; ++p) {
        for (size_t i = 0; i < ring.degree(); ++i) {
          const int64_t x = from.at(row, column)[i];
          to.at(row, column)[(p * ring.degree()) + i] =
              reduce(2 * x < modulus ? x : x - modulus, ring.primes[p].value);
        }
      }
    });
    ntt(ring, to);
  }

  void uniform(const RingView& ring, const Polys& to, const Polys& seeds) override {
    for_each_poly(to, [&](size_t row, size_t column) {
      uint32_t* next = to.at(row, column);
      for (uint32_t p = 0; p < ring.prime_count; ++p) {
        for (uint32_t block = 0; block < ring.degree() / kChachaWords; ++block) {
          uint32_t residues[kChachaWords];
          uniform_block(residues, seeds.at(row, column), block, p, ring.primes[p].value);
          next = std::copy_n(residues, kChachaWords, next);
        }
      }
    });
  }

  void write_plaintexts(const RingView& ring, const RingMatrix& matrix, size_t first_row,
                        size_t first_column, const Plaintexts& plaintexts) override {
    std::vector<uint32_t> fields(ring.degree());
    for (size_t row = 0; row < plaintexts.rows; ++row) {
      for (size_t column = 0; column < plaintexts.columns(); ++column) {
        unpack({1, ring.degree(), plaintexts.bits, 0}, {fields.data(), 0},
               {plaintexts.at(row, column, ring.degree()), 0});
        lift(ring, {entry(ring, matrix, first_row + row, first_column + column)}, {fields.data()},
             1U << plaintexts.bits);
      }
    }
  }

  void ring_product(const RingView& ring, const Polys& to, const Polys& vectors,
                    const RingMatrix& matrix, Output output) override {
    for_each_poly(to, [&](size_t vector, size_t column) {
      for (size_t row = 0; row < matrix.rows; ++row) {
        multiply(ring, {to.at(vector, column)}, {vectors.at(vector, row)},
                 {entry(ring, matrix, row, column)}, row == 0 ? output : Output::kAdd);
      }
    });
  }

  void make_factors(const RingView& ring, const Polys& polys) override {
    for_each_poly(polys, [&](size_t row, size_t column) {
      uint32_t* poly = polys.at(row, column);
      for (size_t i = 0; i < ring.poly_words(); ++i) {
        const uint32_t prime = ring.primes[i >> ring.log_degree].value;
        poly[ring.poly_words() + i] = static_cast<uint32_t>((uint64_t{poly[i]} << 32U) / prime);
      }
    });
  }

  void multiply(const RingView& ring, const Polys& to, const Polys& from, const Polys& factors,
                Output output) override {
    for_each_poly(to, [&](size_t row, size_t column) {
      for (size_t i = 0; i < ring.poly_words(); ++i) {
        const uint32_t prime = ring.primes[i >> ring.log_degree].value;
        const uint32_t product = times(from.at(row, column)[i], factors.at(row, column)[i], prime);
        uint32_t& result = to.at(row, column)[i];
        result = output == Output::kAdd ? (result + product) % prime : product;
      }
    });
  }

  void column_product(const RingView& ring, const Polys& to, const ByteMatrix& matrix,
                      size_t first_column, const Polys& factors, Output output) override {
    std::vector<uint32_t> block(ring.poly_words());
    for_each_poly(to, [&](size_t row, size_t column) {
      const size_t source = first_column + (row * to.columns) + column;
      for (size_t t = 0; t * ring.degree() < matrix.rows; ++t) {
        for (size_t p = 0; p < ring.prime_count; ++p) {
          for (size_t i = 0; i < ring.degree(); ++i) {
            const size_t r = (t * ring.degree()) + i;
            block[(p * ring.degree()) + i] =
                r < matrix.rows ? reduce(entry(matrix, r, source), ring.primes[p].value) : 0;
          }
        }
        ntt(ring, {block.data()});
        multiply(ring, {to.at(row, column)}, {block.data()}, {factors.at(0, t)},
                 t == 0 ? output : Output::kAdd);
      }
    });
  }

  void automorphism(const RingView& ring, const Polys& to, const Polys& from,
                    const uint32_t* exponents) override {
    for_each_poly(to, [&](size_t row, size_t column) {
      const std::vector<uint32_t> source(from.at(row, column),
                                         from.at(row, column) + ring.poly_words());
      for (size_t i = 0; i < source.size(); ++i) {
        const size_t position = i % ring.degree();
        to.at(row, column)[i] =
            source[i - position + ring.source_position(position, exponents[column])];
      }
    });
  }

  void transpose(const RingView& ring, const Polys& squares) override {
    for_each_poly(squares, [&](size_t row, size_t i) {
      for (size_t start = 0; start < ring.poly_words(); start += ring.degree()) {
        for (size_t j = 0; j < i; ++j) {
          std::swap(squares.at(row, i)[start + j], squares.at(row, j)[start + i]);
        }
      }
    });
  }

  void switch_modulus(const RingView& ring, const Polys& to, const Polys& from,
                      uint32_t bits) override {
    for_each_poly(to, [&](size_t row, size_t column) {
      for (size_t i = 0; i < ring.degree(); ++i) {
        uint64_t fraction = 0;
        for (size_t p = 0; p < ring.prime_count; ++p) {
          fraction += from.at(row, column)[(p * ring.degree()) + i] * ring.primes[p].fraction;
        }
        const uint64_t rounded = ((fraction >> (63 - bits)) + 1) / 2;
        to.at(row, column)[i] = static_cast<uint32_t>(rounded << (32 - bits));
      }
    });
  }

  void cmux(const RingView& ring, const CmuxGates& gates) override {
    check_cmux(ring, gates);
    std::vector<uint32_t> words(ring.poly_words());
    const Polys sum{words.data()};
    for_each_poly(gates.to.masks, [&](size_t row, size_t column) {
      auto a = transformed_digits(ring, gates.first.masks.at(row, column),
                                  gates.second.masks.at(row, column), gates.mask_base);
      auto b = transformed_digits(ring, gates.first.bodies.at(row, column),
                                  gates.second.bodies.at(row, column), gates.body_base);
      const auto write = [&](const Polys& to, const Polys& first, const Polys& factors) {
        multiply(ring, sum, {a.data()}, {factors.at(row, 0)}, Output::kAssign);
        multiply(ring, sum, {b.data()}, {factors.at(row, 1)}, Output::kAdd);
        inverse_ntt(ring, sum);
        switch_modulus(ring, sum, sum, 32);
        for (size_t i = 0; i < ring.degree(); ++i) {
          to.at(row, column)[i] = first.at(row, column)[i] + words[i];
        }
      };
      write(gates.to.masks, gates.first.masks, gates.mask_factors);
      write(gates.to.bodies, gates.first.bodies, gates.body_factors);
    });
  }

  void round_to_digit(const RingView& ring, const Polys& polys, uint64_t gadget) override {
    require_digits_fit(ring, gadget);
    const auto divisor = static_cast<int64_t>(gadget);
    for_each_poly(polys, [&](size_t row, size_t column) {
      uint32_t* poly = polys.at(row, column);
      for (size_t i = 0; i < ring.degree(); ++i) {
        const int64_t x = centred(ring, poly, i) + (divisor / 2);
        const int64_t digit = (x / divisor) - (x % divisor < 0 ? 1 : 0);
        poly[i] = reduce(digit, ring.pair.first);
        poly[ring.degree() + i] = reduce(digit, ring.pair.second);
      }
    });
  }

  bool write_planes(const RingView& ring, ByteMatrix& matrix, size_t first_column,
                    const Polys& polys) override {
    require_planes_aligned(first_column, polys);
    bool fits = true;
    for_each_poly(polys, [&](size_t group, size_t t) {
      for (size_t k = 0; k < ring.degree(); ++k) {
        int64_t rest = centred(ring, polys.at(group, t), k);
        for (size_t plane = 0; plane < 4; ++plane) {
          const auto byte = static_cast<int8_t>(rest);
          entry(matrix, (plane * polys.columns) + t, first_column + (group * ring.degree()) + k) =
              byte;
          rest = (rest - byte) / 256;
        }
        fits = fits && rest == 0;
      }
    });
    return fits;
  }
};

}  // namespace

std::unique_ptr<Device> make_reference_device() { return std::make_unique<ReferenceDevice>(); }

}  // namespace blindfetch
