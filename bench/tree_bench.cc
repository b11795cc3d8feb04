#include "bench/tree_bench.h"

#include "base/error.h"
#include "base/stopwatch.h"
#include "bench/figures.h"
#include "bench/generated.h"
#include "bench/median.h"
#include "schemes/api/elements.h"
#include "schemes/dj/tree/client.h"
#include "schemes/dj/tree/evaluator.h"
#include "schemes/dj/tree/params.h"

namespace blindfetch::bench {
namespace {

using damgard_jurik::Integer;

// The paper's algorithms 1 and 5: every node encrypts its first child afresh, and then raises each
// selection, all by plain exponentiation.
Bytes answer_as_in_the_paper(const tree::Params& params, ByteView items, const Integer& modulus,
                             const tree::Selections& selections) {
  gmp_randclass random(gmp_randinit_default);
  std::vector<Integer> nodes(params.leaves());
  for (size_t i = 0; i < nodes.size(); ++i) {
    nodes[i] =
        damgard_jurik::read_integer(items.subspan(i * params.leaf_bytes(), params.leaf_bytes()));
  }
  for (size_t level = 0; level < params.levels(); ++level) {
    const Integer plain = damgard_jurik::power(modulus, level + 1);
    const Integer cipher = plain * modulus;
    const auto raised = [&](const Integer& base, const Integer& exponent) {
      Integer result;
      mpz_powm(result.get_mpz_t(), base.get_mpz_t(), exponent.get_mpz_t(), cipher.get_mpz_t());
      return result;
    };
    const size_t each = params.shape().children[level];
    for (size_t first = 0; first < nodes.size(); first += each) {
      Integer node =
          raised(1 + modulus, nodes[first]) * raised(random.get_z_range(cipher), plain) % cipher;
      for (size_t i = 1; i < each && first + i < nodes.size(); ++i) {
        node = node * raised(selections[level][i - 1], nodes[first + i] - nodes[first]) % cipher;
      }
      nodes[first / each] = node;
    }
    nodes.resize(params.nodes(level));
  }
  Bytes root(params.root_bytes());
  damgard_jurik::write_integer(nodes[0], root);
  return root;
}

}  // namespace

void run_tree_bench(const TreeBench& options, bool json, std::ostream& out) {
  v1::Manifest manifest;
  manifest.set_slot_size((options.modulus_bits / 8) - 1);
  manifest.set_slot_count(options.items);
  manifest.set_slots_per_lookup(1);
  const auto params =
      tree::Params::choose(tree::kDj, manifest,
                           {.given = {{kAggregationOption, 1},
                                      {tree::kChildrenOption, options.children},
                                      {tree::kSubtreesOption, 1},
                                      {tree::kModulusBitsOption, options.modulus_bits}}});
  const Bytes items = generated(0, database_bytes(manifest));
  const ByteSource slots = ByteSource::viewing(items);
  const auto key = damgard_jurik::PrivateKey::generate(options.modulus_bits, params.levels());
  const uint64_t wanted = options.items * 2 / 3;
  const tree::Selections selections =
      tree::read_query(params, key.modulus(), tree::make_query(params, key, wanted));

  const auto checked_seconds = [&](const std::function<Bytes()>& answer) {
    const Stopwatch watch;
    const Bytes root = answer();
    const double seconds = watch.seconds();
    Bytes item(manifest.slot_size());
    tree::open_root(params, key, root, item);
    if (item != slots.slice(wanted * item.size(), item.size()).all())
      fail(ErrorKind::kVerification, "item ", wanted, " came back wrong");
    return seconds;
  };
  const auto ours = [&](size_t threads) {
    return checked_seconds([&] {
      ThreadPool pool(threads);
      return tree::Answer(params, slots, key.modulus(), selections, pool, [] {}).roots(0, 1, pool);
    });
  };
  std::vector<double> paper(options.rounds);
  std::vector<double> one(options.rounds);
  std::vector<double> two(options.rounds);
  for (size_t round = 0; round < options.rounds; ++round) {
    paper[round] = checked_seconds(
        [&] { return answer_as_in_the_paper(params, items, key.modulus(), selections); });
    one[round] = ours(1);
    two[round] = ours(2);
  }
  print_figures({{"items", options.items},
                 {"children", options.children},
                 {"modulus_bits", options.modulus_bits},
                 {"ciphertext_bits", 8 * (params.query_bytes() + params.reply_bytes())},
                 {"paper_s", median(paper)},
                 {"one_thread_s", median(one)},
                 {"two_threads_s", median(two)},
                 {"over_paper", median(paper) / median(one)},
                 {"two_over_one", median(one) / median(two)}},
                json, out);
}

}  // namespace blindfetch::bench
