#include "filter/matches.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/error.h"
#include "crypto/rlwe/cipher.h"
#include "filter/chunk.h"
#include "filter/files.h"
#include "filter/records.h"

namespace blindfetch::filter {
namespace {

using Cell = std::array<uint16_t, kRlweParams.degree>;

// A cell with one chunk passes that chunk's check, and taking the chunk out of its other cells
// leaves more such. False if some cells stay mixed.
bool peel(std::vector<Cell>& cells, uint64_t seed, std::vector<Chunk>& chunks) {
  std::vector<size_t> to_try(cells.size());
  std::iota(to_try.begin(), to_try.end(), 0);
  while (!to_try.empty() && chunks.size() < cells.size()) {
    const Cell alone = cells[to_try.back()];
    to_try.pop_back();
    const auto chunk = std::bit_cast<Chunk>(alone);
    if (chunk.used == 0 || chunk.used > Chunk::kRoom || chunk.check != chunk.checksum(seed))
      continue;
    chunks.push_back(chunk);
    for (size_t copy = 0; copy < kCopies; ++copy) {
      Cell& cell = cells[to_try.emplace_back(chunk.cell(copy, cells.size()))];
      for (size_t i = 0; i < cell.size(); ++i) cell[i] = static_cast<uint16_t>(cell[i] - alone[i]);
    }
  }
  return std::ranges::all_of(cells, [](const Cell& cell) { return cell == Cell{}; });
}

// Joins one bucket's chunks into records. After a lost chunk, it goes on from the next record that
// starts.
class Stream {
 public:
  template <class Take>
  void add(const Chunk& chunk, Take take) {
    ByteView bytes = ByteView(chunk.bytes).first(chunk.used);
    if (chunk.offset != next_) {
      held_.clear();
      if (chunk.first >= chunk.used) return;
      bytes = bytes.subspan(chunk.first);
    }
    next_ = chunk.offset + chunk.used;
    append(held_, bytes);
    ByteView rest = held_;
    while (rest.size() >= kRecordHeaderBytes) {
      const size_t size = load_le<uint32_t>(&rest[sizeof(uint64_t)]);
      if (size > rest.size() - kRecordHeaderBytes) break;
      take(load_le<uint64_t>(rest.data()), rest.subspan(kRecordHeaderBytes, size));
      rest = rest.subspan(kRecordHeaderBytes + size);
    }
    held_.erase(held_.begin(), held_.end() - std::ssize(rest));
  }

 private:
  uint64_t next_ = 0;
  Bytes held_;
};

rlwe::SecretKey secret_of(v1::FilterKey& key, const rlwe::Cipher& cipher, const File& file) {
  const Secret<int8_t> ternary(key.secret().begin(), key.secret().end());
  wipe(key.mutable_secret()->data(), key.secret().size());
  if (ternary.size() != kRlweParams.degree) damaged(file);
  return cipher.key_of(ternary);
}

}  // namespace

Matches open_buffers(File& key_file, File& buffers) {
  v1::FilterKey key;
  read_first(key_file, kKeyFile, key);
  const rlwe::Cipher cipher(kRlweParams.chain());
  const rlwe::SecretKey secret = secret_of(key, cipher, key_file);
  std::set<std::string> wanted;
  for (const std::string& one : key.keys()) wanted.insert(normal_key(one));

  Matches matches;
  const v1::FilterHeader& header = matches.header;
  read_first(buffers, kBufferFile, matches.header);
  if (header.selector_hash() != key.selector_hash()) {
    fail(ErrorKind::kInput, buffers.name(), " was made with another selector than ",
         key_file.name(), "'s");
  }
  if (header.cells() == 0 || header.cells() % kCopies != 0) damaged(buffers);
  KeyFinder finder(header);
  const auto take = [&](uint64_t number, ByteView record) {
    if (std::ranges::any_of(finder.keys_of(record),
                            [&](const auto& one) { return wanted.contains(one); })) {
      matches.records.try_emplace(number, record.begin(), record.end());
    }
  };
  const size_t each = kPrecision.bytes(kRlweParams.degree);
  std::map<uint32_t, Stream> streams;
  for (v1::FilterBuffer buffer; !buffer.last(); ++matches.buffers) {
    matches.truncated = !read_message(buffers, buffer);
    if (matches.truncated) break;
    if (buffer.cells().size() != header.cells() * each) damaged(buffers);
    matches.passed_over = buffer.passed_over();
    matches.ended_early = buffer.ended_early();
    std::vector<Cell> cells(header.cells());
    for (size_t i = 0; i < cells.size(); ++i) {
      cipher.decrypt(secret, bytes_of(buffer.cells()).subspan(i * each, each), kPrecision,
                     kPlainBits, writable_bytes_of(cells[i]).data());
    }
    std::vector<Chunk> chunks;
    if (!peel(cells, header.seed(), chunks)) ++matches.overflowed;
    std::ranges::sort(chunks, {}, &Chunk::offset);
    for (const Chunk& chunk : chunks) streams[chunk.bucket].add(chunk, take);
  }
  if (std::array<uint8_t, 1> more{}; buffers.read(more) > 0) {
    fail(ErrorKind::kInput, buffers.name(),
         " goes on after its last buffer; open one file at a time");
  }
  return matches;
}

}  // namespace blindfetch::filter
