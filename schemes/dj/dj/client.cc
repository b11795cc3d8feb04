// The `dj` scheme: Lipmaa's tree, whose levels nest under Damgard and Jurik's cryptosystem.
#include "schemes/dj/tree/client.h"

namespace blindfetch::dj {

ClientScheme client_scheme() { return tree::client_scheme_of<tree::kDj>(); }

}  // namespace blindfetch::dj
