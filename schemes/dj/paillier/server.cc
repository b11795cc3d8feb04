// The `paillier` scheme: XPIR's selection vectors and recursion, under Paillier's cryptosystem.
#include "schemes/dj/tree/server.h"

namespace blindfetch::paillier {

ServerScheme server_scheme() { return tree::server_scheme_of<tree::kPaillier>(); }

}  // namespace blindfetch::paillier
