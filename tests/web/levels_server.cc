// Serves a small table under `lwe` with three levels, which `serve` would choose only for about a
// gigabyte. It logs as `serve` does, and ends with its standard input.
#include <iostream>

#include "schemes/lwe/choose.h"
#include "server/network_server.h"
#include "tests/support/local_server.h"

int main() try {
  using namespace blindfetch;
  namespace support = blindfetch::testing;
  const SchemeOptions options{
      .given = {{lwe::kColumnsOption, 12 * lwe::kDegree}, {lwe::kLevelsOption, 3}}};
  support::LocalServer local;
  local.publish(support::build("t.csv", support::numbered_csv(30000), {.slot_size = 200}), {"lwe"},
                options);
  const Address any_port{"127.0.0.1", 0};
  NetworkServer server(any_port, local.registry, {.http = {.address = any_port}});
  server.start_serving();
  std::cout << "listening on http://" << server.http_address().value_or(any_port).to_string()
            << '\n'
            << std::flush;
  std::cin.get();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
