// Several servers in the test's own process, as the numbered parties of one table.
#pragma once

#include <deque>

#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {

struct LocalParties {
  // They are named "0", "1" and so on.
  void start(size_t count, const std::vector<std::string>& schemes, SchemeOptions offered = {});
  // Its replies become seeded noise.
  void lie(size_t party, uint64_t seed);
  void fail_streams(size_t party);
  // Looks keys up, and checks the answers.
  LookupStats expect_right(size_t keys = 3);

  Retention retention;
  Snapshot database = build("t.csv", numbered_csv(3000));
  std::deque<LocalServer> servers;
  Connections connections;
  LookupOptions options{.wait = std::chrono::minutes(1)};
};

}  // namespace blindfetch::testing
