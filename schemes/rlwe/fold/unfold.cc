#include "schemes/rlwe/fold/unfold.h"

namespace blindfetch::fold {

Unfolder::Unfolder(Device& device, const Params& params, Transfers* transfers)
    : params_(params),
      evaluator_(device, params.chain(), transfers),
      rotator_(device, evaluator_, {kRotation}, 1) {
  for (size_t index = params.top_level(); index <= params.shape().depth; ++index) {
    levels_.emplace_back(device, params.chain_at(index), transfers);
  }
}

// Every level keeps the scratch of its own switching.
size_t Unfolder::scratch_bytes() const {
  const Tree& tree = params_.tree();
  size_t words = (3 * rotator_.key_words()) + evaluator_.client_words(2 * kRun);
  size_t bytes = rlwe::KeySwitcher::scratch_bytes(evaluator_.chain());
  for (size_t index = params_.top_level(); index <= tree.depth(); ++index) {
    const rlwe::Evaluator& evaluator = levels_[index - params_.top_level()].evaluator();
    const size_t longest = index > 1 ? tree.level(index)[0].length() : 0;
    words += evaluator.client_words(tree.length(index) + (5 * longest) + kRun);
    bytes += longest * rlwe::KeySwitcher::scratch_bytes(evaluator.chain());
  }
  return bytes + (words * sizeof(uint32_t)) + params_.sizes().keys;
}

Polys Unfolder::string_at(size_t index, size_t clients) {
  return level(index).evaluator().reserve(strings_.at(index % 2), clients,
                                          params_.tree().length(index));
}

Polys Unfolder::unfold(std::span<const Query> queries) {
  load_keys(queries);
  Polys string = string_at(params_.shape().depth, queries.size());
  rotate(queries, string);
  for (size_t index = params_.shape().depth; index > 1; --index) {
    const Polys below = std::exchange(string, string_at(index - 1, queries.size()));
    unfold_level(index, string, below);
  }
  return string;
}

void Unfolder::load_keys(std::span<const Query> queries) {
  const size_t first_bytes = params_.rotation_key_bytes();
  if (first_bytes == 0) return;
  std::vector<ByteView> rotation_keys;
  for (const Query& query : queries) {
    rotation_keys.push_back(ByteView(query.keys).first(first_bytes));
  }
  rotator_.load_keys(rotation_keys);
  if (params_.square_key_bytes() == 0) return;
  rlwe::KeySwitcher& switcher = levels_.back().switcher();
  keys_ = switcher.reserve_keys(whole_keys_, queries.size(), 1);
  for (size_t i = 0; i < queries.size(); ++i) {
    switcher.load(rlwe::client_rows(keys_, i), ByteView(queries[i].keys).subspan(first_bytes));
  }
}

// Each rotation is made from the last, so one key serves. A run ends with the next one's first, and
// runs go to and fro so that it is already in place.
void Unfolder::rotate(std::span<const Query> queries, const Polys& to) {
  Polys run = evaluator_.reserve(work_, queries.size(), kRun + 1);
  for (size_t i = 0; i < queries.size(); ++i) {
    evaluator_.load(rlwe::client_rows(run, i).some_columns(0, 1), queries[i].bytes);
  }
  for (size_t first = 0; first < to.columns; first += kRun) {
    const size_t count = std::min(kRun, to.columns - first);
    for (size_t i = 1; i <= count && first + i < to.columns; ++i) {
      rotator_.apply(0, run.some_columns(i, 1), run.some_columns(i - 1, 1));
    }
    levels_.back().enter(to.some_columns(first, count), run.some_columns(0, count));
    run.data = run.at(0, kRun);
    run.column_stride = -run.column_stride;
  }
}

void Unfolder::unfold_level(size_t index, const Polys& to, const Polys& from) {
  Level& below = level(index);
  Level& above = level(index - 1);
  const size_t clients = to.rows / 2;
  const std::span<const Tree::Node> children = params_.tree().level(index);
  const auto string_of = [&](size_t child) {
    return from.some_columns(children[child].offset, children[child].length());
  };
  Polys keys = keys_;
  if (index < params_.shape().depth) {
    keys = below.switcher().reserve_keys(short_keys_, clients, 1);
    copy_keys(below, keys);
  }
  const size_t half = 2 * children[0].length();
  const Polys work = below.evaluator().reserve(work_, clients, 2 * half);
  for (const Tree::Node& node : params_.tree().level(index - 1)) {
    const Polys left = string_of(node.first_child);
    if (!node.splits) {
      above.enter(to.some_columns(node.offset, left.columns), left);
      continue;
    }
    const Polys right = string_of(node.first_child + 1);
    const Polys multipliers = below.make_multipliers(work.some_columns(0, 2 * left.columns), left);
    const Products products = Level::products_in(work.some_columns(half, 2 * right.columns));
    for (size_t a = 0; a < left.columns; ++a) {
      below.multiply(products, right, multipliers, a, Output::kAssign);
      below.relinearize(products, keys);
      above.enter(to.some_columns(node.offset + (a * right.columns), right.columns),
                  products.pairs);
    }
  }
}

}  // namespace blindfetch::fold
