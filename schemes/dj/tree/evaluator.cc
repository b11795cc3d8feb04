#include "schemes/dj/tree/evaluator.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace blindfetch::tree {
namespace {

using damgard_jurik::power;
using damgard_jurik::read_integer;
using damgard_jurik::reduced;

void require_size(ByteView message, uint64_t size) {
  if (message.size() != size)
    fail(ErrorKind::kInput, "malformed query: a message has ", message.size(), " bytes, not ",
         size);
}

}  // namespace

Integer read_modulus(const Params& params, ByteView message) {
  require_size(message, params.modulus_bytes());
  if (message.front() % 2 == 0 || message.back() < 0x80) {
    fail(ErrorKind::kInput, "malformed query: the modulus is not an odd number of ",
         params.shape().modulus_bits, " bits");
  }
  return read_integer(message);
}

Selections read_query(const Params& params, const Integer& modulus, ByteView message) {
  require_size(message, params.query_bytes());
  Selections selections(params.levels());
  for (size_t level = 0; level < params.levels(); ++level) {
    const Integer bound = power(modulus, params.nesting(level) + 1);
    while (selections[level].size() + 1 < params.shape().children[level]) {
      const Integer& value = selections[level].emplace_back(
          read_integer(message.first(params.ciphertext_bytes(level))));
      if (value == 0 || value >= bound)
        fail(ErrorKind::kInput, "malformed query: a ciphertext is out of range");
      message = message.subspan(params.ciphertext_bytes(level));
    }
  }
  return selections;
}

// No table depends on the data, so all levels' are made at once, the slowest first.
Answer::Answer(const Params& params, const ByteSource& slots, const Integer& modulus,
               const Selections& selections, ThreadPool& pool,
               const damgard_jurik::Comb::Poll& poll)
    : params_(params), slots_(slots), modulus_(modulus) {
  levels_.reserve(params.levels());
  for (size_t level = 0; level < params.levels(); ++level) {
    const Integer plain = power(modulus, params.nesting(level));
    levels_.push_back({plain, plain * modulus, {plain * modulus, params.comb_plan(level), poll}});
  }
  std::vector<std::pair<size_t, size_t>> bases;
  std::vector<std::pair<size_t, size_t>> tables;
  for (size_t level = levels_.size(); level-- > 0;) {
    for (size_t i = 0; i < selections[level].size(); ++i) bases.emplace_back(level, i);
    for (size_t i = 0; i < levels_[level].comb.plan().tables(); ++i) tables.emplace_back(level, i);
  }
  pool.run(bases.size(), [&](size_t task, size_t /*worker*/) {
    const auto [level, i] = bases[task];
    levels_[level].comb.set_base(i, selections[level][i]);
  });
  pool.run(tables.size(), [&](size_t task, size_t /*worker*/) {
    levels_[tables[task].first].comb.fill_table(tables[task].second);
  });
}

Answer::Node Answer::leaf(uint64_t index, uint64_t tree) const {
  const uint64_t start = index * params_.leaf_stride();
  const uint64_t end = std::min(start + params_.leaf_bytes(), slots_.size);
  const uint64_t begin = std::min(start + (tree * params_.plaintext_bytes()), end);
  return {read_integer(
      slots_.slice(begin, std::min<uint64_t>(params_.plaintext_bytes(), end - begin)).all())};
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
Answer::Node Answer::subtree(size_t level, uint64_t index, uint64_t tree) const {
  return parent(level, index, [&](uint64_t child) {
    return level == 0 ? leaf(child, tree) : subtree(level - 1, child, tree);
  });
}

// With children f and selections c, it is (1 + N)^f[0] times each c[i]^(f[i] - f[0]). A child that
// is missing is taken for the first, and costs nothing.
Answer::Node Answer::parent(size_t level, uint64_t index,
                            const std::function<Node(uint64_t)>& child) const {
  const Level& own = levels_[level];
  const uint64_t each = params_.shape().children[level];
  const uint64_t count =
      std::min(each, (level == 0 ? params_.leaves() : params_.nodes(level - 1)) - (index * each));
  std::vector<Node> children(count);
  for (uint64_t i = 0; i < count; ++i) {
    children[i] = child((index * each) + i);
    if (level == 0 || params_.variant().nests) continue;
    for (const Integer& ciphertext : std::exchange(children[i], {})) {
      children[i].emplace_back(ciphertext % modulus_);
      children[i].emplace_back(ciphertext / modulus_);
    }
  }
  Node node(children[0].size());
  std::vector<Integer> exponents(each - 1);
  for (size_t part = 0; part < node.size(); ++part) {
    const Integer& first = children[0][part];
    for (uint64_t i = 1; i < count; ++i)
      exponents[i - 1] = reduced(children[i][part] - first, own.plain_modulus);
    node[part] = reduced(own.comb.raise(exponents) *
                             damgard_jurik::power_near_one(modulus_, first, params_.nesting(level),
                                                           own.cipher_modulus),
                         own.cipher_modulus);
  }
  return node;
}

// Threads take whole subtrees, from the highest level that has enough of them, and then share out
// each level above.
Bytes Answer::roots(uint64_t first_tree, uint64_t count, ThreadPool& pool) const {
  size_t level = levels_.size() - 1;
  while (level > 0 && params_.nodes(level) * count < 16 * pool.size()) --level;
  std::vector<Node> nodes(params_.nodes(level) * count);
  pool.run(nodes.size(), [&](size_t task, size_t /*worker*/) {
    nodes[task] = subtree(level, task / count, first_tree + (task % count));
  });
  while (++level < levels_.size()) {
    std::vector<Node> below = std::exchange(nodes, std::vector<Node>(params_.nodes(level) * count));
    pool.run(nodes.size(), [&](size_t task, size_t /*worker*/) {
      nodes[task] = parent(level, task / count, [&](uint64_t child) {
        return std::move(below[(child * count) + (task % count)]);
      });
    });
  }
  Bytes bytes(count * params_.root_bytes());
  const size_t size = params_.ciphertext_bytes(levels_.size() - 1);
  size_t at = 0;
  for (const Node& root : nodes) {
    for (const Integer& ciphertext : root) {
      damgard_jurik::write_integer(ciphertext, ByteSpan(bytes).subspan(at, size));
      at += size;
    }
  }
  return bytes;
}

}  // namespace blindfetch::tree
