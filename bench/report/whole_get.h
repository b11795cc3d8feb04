// What a user waits for: the client program from start to exit, against the server's own time.
#pragma once

#include "bench/figures.h"
#include "bench/scheme_bench.h"
#include "host/storage/database.h"

namespace blindfetch::bench {

// Returns the median times of `blindfetch get` and of the server alone, under `lwe` on loopback.
// `client` is the path of `blindfetch`. Throws kVerification if a record comes back wrong.
Json time_whole_get(const std::string& client, SchemeBench options,
                    const std::shared_ptr<const Database>& database);

}  // namespace blindfetch::bench
