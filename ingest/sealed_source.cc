#include "ingest/sealed_source.h"

#include <mutex>

#include "base/error.h"
#include "crypto/symmetric.h"

namespace blindfetch {
namespace {

constexpr uint64_t kPlainChunkBytes = 16 * kKiB;
constexpr uint64_t kSealedChunkBytes = kPlainChunkBytes + kSivOverheadBytes;

Bytes chunk_of(const ByteSource& source, uint64_t chunk_bytes, uint64_t index) {
  const uint64_t start = index * chunk_bytes;
  return source.slice(start, std::min(chunk_bytes, source.size - start)).all();
}

// It keeps the last chunk that it made, since most reads are short and follow each other.
ByteSource from_chunks(uint64_t size, uint64_t chunk_bytes, std::function<Bytes(uint64_t)> make) {
  struct Last {
    std::mutex mutex;
    uint64_t index = UINT64_MAX;
    Bytes chunk;
  };
  return {size, [chunk_bytes, make = std::move(make), last = std::make_shared<Last>()](
                    uint64_t offset, ByteSpan into) {
            const std::scoped_lock lock(last->mutex);
            while (!into.empty()) {
              if (const uint64_t index = offset / chunk_bytes; index != last->index) {
                last->chunk = make(index);
                last->index = index;
              }
              const size_t count = std::min(into.size(), chunk_bytes - (offset % chunk_bytes));
              std::copy_n(&last->chunk[offset % chunk_bytes], count, into.begin());
              offset += count;
              into = into.subspan(count);
            }
          }};
}

}  // namespace

ByteSource seal_source(ByteSource plain, Secret<uint8_t> key) {
  const uint64_t size = plain.size + (divide_up(plain.size, kPlainChunkBytes) * kSivOverheadBytes);
  return from_chunks(size, kSealedChunkBytes,
                     [plain = std::move(plain), key = std::move(key)](uint64_t index) {
                       return siv_seal(key, bytes_of(std::array{index, plain.size}),
                                       chunk_of(plain, kPlainChunkBytes, index));
                     });
}

ByteSource open_source(ByteSource sealed, Secret<uint8_t> key, const std::string& file_name) {
  const auto damaged = [file_name] {
    return Error(ErrorKind::kVerification,
                 file_name + " is damaged in its data for updates; copy or build it again");
  };
  const uint64_t overhead = divide_up(sealed.size, kSealedChunkBytes) * kSivOverheadBytes;
  if (sealed.size <= overhead) throw damaged();
  const uint64_t size = sealed.size - overhead;
  return from_chunks(
      size, kPlainChunkBytes,
      [sealed = std::move(sealed), key = std::move(key), size, damaged](uint64_t index) {
        std::optional<Bytes> chunk = siv_open(key, bytes_of(std::array{index, size}),
                                              chunk_of(sealed, kSealedChunkBytes, index));
        if (!chunk) throw damaged();
        return std::move(*chunk);
      });
}

}  // namespace blindfetch
