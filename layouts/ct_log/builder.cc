#include "layouts/ct_log/builder.h"

#include <algorithm>

#include "base/error.h"
#include "base/progress.h"
#include "layouts/ct_log/reader.h"
#include "layouts/entry_sorter.h"

namespace blindfetch::ct_log {
namespace {

constexpr size_t kUsualEntries = 16;
constexpr uint64_t kMostSlotBytes = kMiB;

// The subtree under one node of the catalog.
merkle::Tree subtree(const Spool& hashes, const Shape& shape, uint64_t node) {
  const uint64_t first = node << shape.height;
  std::vector<Digest> leaves(std::min(uint64_t{1} << shape.height, shape.leaves - first));
  hashes.read_at(first * kHashBytes, writable_bytes_of(leaves));
  return merkle::Tree(std::move(leaves));
}

std::vector<Digest> subtree_roots(const Spool& hashes, const Shape& shape) {
  std::vector<Digest> nodes(shape.catalog_nodes());
  Progress progress("hashing", nodes.size());
  for (uint64_t node = 0; node < nodes.size(); ++node, progress.advance(1)) {
    nodes[node] = subtree(hashes, shape, node).root();
  }
  return nodes;
}

void append_siblings(Bytes& to, const merkle::Tree& tree, uint64_t index, size_t first_level,
                     const Shape& shape) {
  for (size_t level = first_level; level < shape.height; ++level) {
    append(to, tree.sibling(index, level));
  }
}

// Fills slots with entries that come in order of their homes. One whose home is full takes the next
// slot with room.
class HashTable {
 public:
  HashTable(const Shape& shape, uint64_t contents, const SlotSink& sink)
      : sink_(sink),
        contents_(contents),
        capacity_(contents / shape.entry_bytes() * shape.entry_bytes()),
        // Seven eighths full, so that few overflow far.
        homes_(std::max<uint64_t>(
            1, divide_up(8 * shape.leaves * shape.entry_bytes(), 7 * capacity_))) {}

  void add(const Entry& entry) {
    if (entry.key == last_leaf_) return;  // a repeated leaf has the proof of its first index
    last_leaf_ = entry.key;
    const uint64_t home = home_slot(entry.hash, homes_);
    while (slots_ < home || slot_.size() == capacity_) end_slot();
    farthest_ = std::max(farthest_, slots_ - home);
    append_le(slot_, entry.line + 1);
    append(slot_, bytes_of(entry.key));
    append(slot_, entry.value);
  }

  void finish(v1::Manifest& manifest) {
    while (slots_ < homes_ || !slot_.empty()) end_slot();
    manifest.set_slots_per_lookup(farthest_ + 1);
    manifest.mutable_ct_log()->set_home_slots(homes_);
    manifest.mutable_ct_log()->set_hash_slots(slots_);
  }

 private:
  void end_slot() {
    sink_(slot_, false);
    pad_slot(sink_, contents_ - slot_.size());
    slot_.clear();
    ++slots_;
  }

  const SlotSink& sink_;
  uint64_t contents_;
  uint64_t capacity_;
  uint64_t homes_;
  Bytes slot_;
  uint64_t slots_ = 0;
  uint64_t farthest_ = 0;
  std::string last_leaf_;
};

void write_hash_table(const Spool& hashes, const Shape& shape, const Digest& root,
                      EntrySorter sorter, HashTable& table) {
  Progress progress("placing", 2 * shape.leaves);
  Bytes siblings;
  for (uint64_t node = 0; node < shape.catalog_nodes(); ++node) {
    const merkle::Tree tree = subtree(hashes, shape, node);
    for (uint64_t i = 0; i < tree.nodes().size(); ++i) {
      const Digest& leaf = tree.nodes()[i];
      siblings.clear();
      append_siblings(siblings, tree, i, 0, shape);
      sorter.add({placement_hash(root, leaf), (node << shape.height) + i, text_of(leaf), siblings});
    }
    progress.advance(tree.nodes().size());
  }
  sorter.drain([&](const Entry& entry) {
    table.add(entry);
    progress.advance(1);
  });
}

void write_blocks(const Spool& hashes, const Shape& shape, uint64_t contents,
                  const SlotSink& sink) {
  const size_t height = shape.block_height(contents);
  const uint64_t each = uint64_t{1} << height;
  for (uint64_t node = 0; node < shape.catalog_nodes(); ++node) {
    const merkle::Tree tree = subtree(hashes, shape, node);
    const std::span leaves(tree.nodes());
    for (uint64_t first = 0; first < leaves.size(); first += each) {
      Bytes slot(each * kHashBytes);
      std::ranges::copy(bytes_of(leaves.subspan(first, std::min(each, leaves.size() - first))),
                        slot.begin());
      append_siblings(slot, tree, first, height, shape);
      sink(slot, false);
      pad_slot(sink, contents - slot.size());
    }
  }
}

}  // namespace

Digest Builder::root() const {
  return merkle::Tree(subtree_roots(hashes_, Shape(hashes_.size() / kHashBytes))).root();
}

Built Builder::finish(uint64_t slot_size, const SlotSink& sink, uint64_t check_bytes) const {
  const Shape shape(hashes_.size() / kHashBytes);
  if (slot_size == 0) {
    const uint64_t usual = (kUsualEntries * shape.entry_bytes()) + check_bytes;
    const uint64_t room = least_chosen_slot(usual, check_bytes) - check_bytes;
    slot_size = (room / shape.entry_bytes() * shape.entry_bytes()) + check_bytes;
  }
  if (slot_size < shape.entry_bytes() + check_bytes || slot_size > kMostSlotBytes) {
    fail(ErrorKind::kInput, "--slot-size must be from ", shape.entry_bytes() + check_bytes,
         " (a proof and ", check_bytes, " check bytes) to ", format_size(kMostSlotBytes));
  }
  const std::vector<Digest> nodes = subtree_roots(hashes_, shape);
  const Digest root = merkle::Tree(nodes).root();

  Built built;
  append(built.catalog, bytes_of(nodes));
  v1::Manifest& manifest = built.manifest;
  manifest.set_layout(std::string(kName));
  manifest.set_layout_revision(kRevision);
  manifest.set_key_hash(std::string(kKeyHash));
  manifest.set_key_format(std::string(kKeyFormat));
  manifest.set_record_count(shape.leaves);
  manifest.mutable_ct_log()->set_root_hash(std::string(text_of(root)));

  HashTable table(shape, slot_size - check_bytes, sink);
  write_hash_table(hashes_, shape, root, {32 * kMiB, scratch_folder_}, table);
  table.finish(manifest);
  write_blocks(hashes_, shape, slot_size - check_bytes, sink);
  return built;
}

}  // namespace blindfetch::ct_log
