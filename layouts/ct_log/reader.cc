#include "layouts/ct_log/reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch::ct_log {
namespace {

std::vector<Digest> digests_of(ByteView bytes) {
  std::vector<Digest> digests(bytes.size() / kHashBytes);
  std::ranges::copy(bytes, writable_bytes_of(digests).begin());
  return digests;
}

class CtLog final : public Layout {
 public:
  explicit CtLog(const v1::Manifest& manifest)
      : manifest_(manifest), shape_(manifest.record_count()), contents_(contents_bytes(manifest)) {
    if (manifest.key_hash() != kKeyHash) refuse_unknown("key hash", manifest.key_hash());
    if (manifest.key_format() != kKeyFormat) refuse_unknown("key format", manifest.key_format());
    const v1::CtLogLayout& log = manifest.ct_log();
    if (shape_.leaves > kMaxDatabaseBytes || contents_ < shape_.entry_bytes() ||
        lookup_bytes(manifest) > kMostLookupBytes || log.root_hash().size() != kHashBytes ||
        manifest.catalog_bytes() != shape_.catalog_nodes() * kHashBytes) {
      refuse_inconsistent("its tree does not fit its slots and its catalog");
    }
    root_ = digests_of(bytes_of(log.root_hash()))[0];
    block_height_ = shape_.block_height(contents_);
    if (log.home_slots() == 0 || log.home_slots() > log.hash_slots() ||
        log.hash_slots() > manifest.slot_count() ||
        manifest.slot_count() - log.hash_slots() != divide_up(shape_.leaves, block_leaves())) {
      refuse_inconsistent("its leaves do not fill its slots");
    }
  }

  void set_catalog(Bytes&& catalog) override {
    const bool hashed = is_catalog_of(manifest_, catalog);
    if (hashed) top_ = merkle::Tree(digests_of(catalog));
    if (!hashed || top_.root() != root_) {
      fail(ErrorKind::kVerification,
           "the database's catalog is invalid: it does not match the manifest");
    }
  }

  // An index takes as long as a hash, since the server sees when the query comes.
  uint64_t locate(std::string_view key) const override {
    const std::optional<Digest> leaf = merkle::parse_hash(key);
    const uint64_t home =
        home_slot(placement_hash(root_, leaf.value_or(Digest{})), manifest_.ct_log().home_slots());
    const uint64_t block = block_slot(from_decimal(trim_ascii(key)).value_or(0));
    return std::min(leaf ? home : block, manifest_.slot_count() - manifest_.slots_per_lookup());
  }

  std::string key_fault(std::string_view key) const override {
    if (merkle::parse_hash(key) || from_decimal(trim_ascii(key))) return "";
    return quote(key) + " is neither a leaf's index from 0 nor its 32-byte hash in hex or base64";
  }

  void check_slots(uint64_t first_slot, const ByteSource& contents) const override {
    const auto require_root = [&](const merkle::Proof& proof) {
      if (merkle::root_of(proof) == root_) return;
      fail(ErrorKind::kVerification,
           "a proof does not lead to the server's own root; do not retry, and do not trust it");
    };
    const uint64_t hash_slots = manifest_.ct_log().hash_slots();
    for (uint64_t slot = first_slot; slot < first_slot + (contents.size / contents_); ++slot) {
      const ByteSource own = contents.slice((slot - first_slot) * contents_, contents_);
      if (slot >= hash_slots) {
        // The proof of one leaf of a block rests on all the block's hashes.
        require_root(by_index((slot - hash_slots) << block_height_, own));
        continue;
      }
      for_each_entry(own, [&](uint64_t index, std::span<const Digest> hashes) {
        require_root(completed(index, hashes[0], hashes.subspan(1)));
      });
    }
  }

  Answer resolve(std::string_view key, const ByteSource& contents) const override {
    const uint64_t first_slot = locate(key);
    Answer answer;
    if (const std::optional<Digest> leaf = merkle::parse_hash(key)) {
      const uint64_t slots =
          std::min(manifest_.slots_per_lookup(), manifest_.ct_log().hash_slots() - first_slot);
      for_each_entry(contents.slice(0, slots * contents_),
                     [&](uint64_t index, std::span<const Digest> hashes) {
                       if (hashes[0] != *leaf || answer.proof) return;
                       answer.proof = completed(index, *leaf, hashes.subspan(1));
                     });
    } else if (const uint64_t index = from_decimal(trim_ascii(key)).value_or(UINT64_MAX);
               index < shape_.leaves) {
      answer.proof =
          by_index(index, contents.slice((block_slot(index) - first_slot) * contents_, contents_));
    }
    answer.found = answer.proof.has_value();
    return answer;
  }

 private:
  uint64_t block_leaves() const { return uint64_t{1} << block_height_; }
  uint64_t block_slot(uint64_t index) const {
    return manifest_.ct_log().hash_slots() + (std::min(index, shape_.leaves) >> block_height_);
  }

  // Calls visit(the leaf's index, its hash and then its siblings) for each entry in some slots of
  // the hash table.
  template <class Visit>
  void for_each_entry(const ByteSource& contents, Visit visit) const {
    const size_t size = shape_.entry_bytes();
    const auto read_slot = [&](ByteView slot) {
      for (; slot.size() >= size; slot = slot.subspan(size)) {
        const auto number = load_le<uint64_t>(slot.data());
        if (number != 0) visit(number - 1, digests_of(slot.first(size).subspan(sizeof number)));
      }
    };
    contents.for_each_piece(read_slot, contents_);
  }

  // `slot` is the one that holds the leaf's block.
  merkle::Proof by_index(uint64_t index, const ByteSource& slot) const {
    const auto hashes = [&](uint64_t first, uint64_t count) {
      return digests_of(slot.slice(first * kHashBytes, count * kHashBytes).all());
    };
    const uint64_t within = index % block_leaves();
    const merkle::Tree block(hashes(0, std::min(block_leaves(), shape_.leaves - index + within)));
    std::vector<Digest> siblings(block_height_);
    for (size_t level = 0; level < block_height_; ++level) {
      siblings[level] = block.sibling(within, level);
    }
    std::ranges::copy(hashes(block_leaves(), shape_.height - block_height_),
                      std::back_inserter(siblings));
    return completed(index, block.nodes()[within], siblings);
  }

  merkle::Proof completed(uint64_t index, const Digest& leaf,
                          std::span<const Digest> siblings) const {
    merkle::Proof proof{index, shape_.leaves, leaf};
    for (size_t level = 0; level < merkle::depth_of(shape_.leaves); ++level) {
      if (!merkle::has_sibling(index, shape_.leaves, level)) continue;
      proof.path.push_back(level < shape_.height
                               ? siblings[level]
                               : top_.sibling(index >> shape_.height, level - shape_.height));
    }
    return proof;
  }

  v1::Manifest manifest_;
  Shape shape_;
  uint64_t contents_;  // of a slot
  Digest root_{};
  size_t block_height_ = 0;
  merkle::Tree top_{{}};
};

}  // namespace

// The catalog has the upper half of the levels, and at most 1,024 nodes.
Shape::Shape(uint64_t size) : leaves(size) {
  const size_t depth = merkle::depth_of(size);
  height = depth - std::min<size_t>(depth / 2, 10);
}

size_t Shape::block_height(uint64_t slot_contents) const {
  size_t levels = 0;
  while (levels < height &&
         (uint64_t{2} << levels) + height - levels - 1 <= slot_contents / kHashBytes) {
    ++levels;
  }
  return levels;
}

uint64_t placement_hash(const Digest& root, const Digest& leaf) {
  return load_le<uint64_t>(sha256({root, leaf}).data());
}

std::unique_ptr<Layout> open(const v1::Manifest& manifest) {
  return std::make_unique<CtLog>(manifest);
}

}  // namespace blindfetch::ct_log
