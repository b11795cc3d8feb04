#include "schemes/rlwe/hypercube/server.h"

#include "schemes/rlwe/xpir/params.h"

namespace blindfetch::xpir {
namespace {

class Loader final : public hypercube::Selector {
 public:
  Loader(const MemoryManager& /*memory_manager*/, const hypercube::Params& /*params*/,
         rlwe::Evaluator& evaluator)
      : evaluator_(evaluator) {}

  void select(std::span<const Query> queries, const Polys& selections) override {
    for (size_t i = 0; i < queries.size(); ++i) {
      evaluator_.load(rlwe::client_rows(selections, i), queries[i].bytes);
    }
  }

 private:
  rlwe::Evaluator& evaluator_;
};

}  // namespace

ServerScheme server_scheme() { return hypercube::server_scheme_of<kVariant, Loader>(); }

}  // namespace blindfetch::xpir
