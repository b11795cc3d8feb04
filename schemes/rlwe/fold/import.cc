#include "schemes/rlwe/fold/import.h"

#include "kernels/buffer.h"
#include "schemes/rlwe/fold/columns.h"

namespace blindfetch::fold {
namespace {

using eval_keys::Block;

// The fewest bits in which every residue of kPlainModulus is positive as a signed number.
constexpr uint32_t kCoefficientBits = 18;

class Encoder {
 public:
  Encoder(const MemoryManager& memory_manager, const Database& database, const Params& params)
      : device_(memory_manager.device()),
        database_(database),
        params_(params),
        columns_(params.shape()),
        plain_ring_(device_, columns_.ring()),
        ring_(device_, Ring(params.shape().degree, params.top_chain().primes)),
        most_plaintexts_(
            std::clamp<size_t>(memory_manager.work_bytes() / (size_t{16} * params.shape().degree),
                               1, std::max<size_t>(64, device_.info().parallel_transforms))) {}

  void operator()(const Block& block, const RingMatrix& matrix,
                  const std::function<void(uint64_t)>& done) {
    const size_t degree = params_.shape().degree;
    // A row's plaintexts share the file's pages, so a piece has as many of them as it can.
    const uint64_t most_rows = std::max<uint64_t>(1, most_plaintexts_ / block.width);
    for (const Block& piece : eval_keys::cut_pieces(block, most_rows, most_plaintexts_)) {
      read(piece);
      const size_t count = piece.rows * piece.columns();
      const BitFields values{count, degree, 8 * kValueBytes, 0};
      const BitFields coefficients{count, degree, kCoefficientBits, 0};
      uint8_t* bytes = staged_.reserve(device_, count * coefficients.row_bytes());
      uint32_t* words = words_.reserve(device_, count * degree);
      device_.upload(bytes, values_);
      device_.wait();
      device_.unpack(values, {words, degree}, {bytes, values.row_bytes()});
      device_.inverse_ntt(plain_ring_.view(), Polys::list(words, count, degree));
      device_.pack(coefficients, {bytes, coefficients.row_bytes()}, {words, degree});
      device_.write_plaintexts(ring_.view(), matrix, piece.first_row - block.first_row,
                               piece.first_column() - block.first_column(),
                               {bytes, piece.groups, piece.rows, piece.width, kCoefficientBits});
      done(count);
    }
  }

 private:
  // Reads the values of the piece's plaintexts into `values_`, in the order that Plaintexts has.
  void read(const Block& piece) {
    const size_t size = params_.piece_bytes();
    const size_t period = params_.shape().period;
    const SlotView view{params_.element_stride(), params_.element_bytes(),
                        params_.groups() * params_.group_rows() * period, params_.width() * size};
    const Stripe wanted{(piece.stripe.first_column + piece.left) * size, piece.width * size};
    const Stripe stripe =
        view.columns - wanted.columns < kPageBytes ? Stripe{0, view.columns} : wanted;
    const size_t skipped = wanted.first_column - stripe.first_column;
    elements_.resize(period * stripe.columns);
    values_.resize(piece.rows * piece.groups * period * wanted.columns);
    uint8_t* plaintext = values_.data();
    for (size_t i = 0; i < piece.groups * piece.rows; ++i) {
      const uint64_t row = ((piece.first_group + (i / piece.rows)) * params_.group_rows()) +
                           piece.first_row + (i % piece.rows);
      read_rows(database_.slots(), view, stripe, row * period, elements_);
      for (size_t left = skipped; left < skipped + wanted.columns;
           left += size, plaintext += period * size) {
        columns_.for_each_run([&](size_t column, size_t place, size_t start) {
          std::memcpy(plaintext + (start * kValueBytes),
                      &elements_[(column * stripe.columns) + left + (place * kValueBytes)],
                      size / 2);
        });
      }
    }
  }

  Device& device_;
  const Database& database_;
  const Params& params_;
  Columns columns_;
  DeviceRing plain_ring_;
  DeviceRing ring_;
  size_t most_plaintexts_;
  Bytes elements_;
  Bytes values_;
  Buffer<uint8_t> staged_;
  Buffer<uint32_t> words_;
};

}  // namespace

TileSpec import_spec(MemoryManager& memory_manager, std::shared_ptr<const Database> database,
                     const Params& params, std::vector<Block> blocks, size_t tile_bytes) {
  const Database& source = *database;
  return eval_keys::block_spec(source, params.serialize(), params.top_chain().poly_words(),
                               std::move(blocks), tile_bytes,
                               [&memory_manager, database = std::move(database), params] {
                                 return Encoder(memory_manager, *database, params);
                               });
}

}  // namespace blindfetch::fold
