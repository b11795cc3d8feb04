// The `dj` scheme: Lipmaa's tree, whose levels nest under Damgard and Jurik's cryptosystem.
#include "schemes/dj/tree/server.h"

namespace blindfetch::dj {

ServerScheme server_scheme() { return tree::server_scheme_of<tree::kDj>(); }

}  // namespace blindfetch::dj
