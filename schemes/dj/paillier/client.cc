// The `paillier` scheme: XPIR's selection vectors and recursion, under Paillier's cryptosystem.
#include "schemes/dj/tree/client.h"

namespace blindfetch::paillier {

ClientScheme client_scheme() { return tree::client_scheme_of<tree::kPaillier>(); }

}  // namespace blindfetch::paillier
