#include "tests/support/local_parties.h"

#include <gtest/gtest.h>

namespace blindfetch::testing {

void LocalParties::start(size_t count, const std::vector<std::string>& schemes,
                         SchemeOptions offered) {
  connections.clear();
  servers.clear();
  offered.parties = static_cast<uint32_t>(count);
  for (offered.party = 1; offered.party <= count; ++offered.party) {
    LocalServer& server = servers.emplace_back();
    server.label = concat(connections.size());
    server.registry.set_retention(retention);
    server.publish(database, schemes, offered);
    connections.push_back(borrowed(server));
  }
}

void LocalParties::lie(size_t party, uint64_t seed) {
  servers[party].on_response = [seed](v1::Frame& frame) {
    frame.set_data(random_bytes(frame.data().size(), seed));
  };
}

void LocalParties::fail_streams(size_t party) {
  servers[party].before_read = [] { fail(ErrorKind::kUnavailable, "gone"); };
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the servers
LookupStats LocalParties::expect_right(size_t keys) {
  std::vector<std::string> names(keys);
  for (size_t i = 0; i < keys; ++i) names[i] = concat("key", i * 19);
  const Fetched fetched = get(connections, names, options);
  for (size_t i = 0; i < keys; ++i) {
    EXPECT_EQ(fetched.answers[i].records,
              (std::vector<Record>{{names[i], concat("value", i * 19)}}));
  }
  return fetched.stats;
}

}  // namespace blindfetch::testing
